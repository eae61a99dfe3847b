package io.rdmo.it.process;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.Pointer;
import io.rdmo.Rdmo;
import io.rdmo.Target;
import io.rdmo.it.tickets.TicketTaker;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;

/**
 * Resumes from its checkpoint, and sends {@link Records} up to each total on its input. At the end it flushes. After the
 * argument {@code mixed} it sends the {@link OtherOps} too, and is a {@link TicketTaker}.
 */
final class Producer {
    private Producer() {}

    public static void main(String[] arguments) {
        int producer = Integer.parseInt(arguments[1]);
        try (Rdmo rdmo = Rdmo.open(Path.of(arguments[0]))) {
            Target target = rdmo.target("collector");
            Pointer tail = Records.tail(target);
            OtherOps others = List.of(arguments).contains("mixed") ? new OtherOps(target) : null;
            Endpoint out = target.endpoint("producer-" + producer);
            TicketTaker tickets = others != null ? new TicketTaker(target, producer) : null;
            long sent = out.checkpoint().orElse(0);
            IO.println("from " + sent);
            Random random = new Random(sent + producer);
            byte[] record = new byte[Records.LONGEST_BYTES];
            for (String line = IO.readln(); line != null; line = IO.readln()) {
                long total = Long.parseLong(line);
                while (sent < total) {
                    try (Batch batch = out.batch()) {
                        for (long end = Math.min(total, sent + (1L << random.nextInt(12))); sent < end; sent++) {
                            batch.append(tail, record, 0, Records.write(MemorySegment.ofArray(record), producer, sent));
                            if (others != null) {
                                others.follow(batch, producer, sent);
                            }
                        }
                        batch.checkpoint(sent);
                        batch.commit();
                    }
                    if (tickets != null) {
                        tickets.take(1 + random.nextInt(64));
                    }
                }
                IO.println("sent " + total + ". " + System.currentTimeMillis());
            }
            out.flush(Duration.ofMinutes(1));
            if (tickets != null) {
                tickets.finish();
            }
        }
    }
}
