package io.rdmo.it.mishap;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.PendingException;
import io.rdmo.Pointer;
import io.rdmo.Region;
import io.rdmo.Scatter;
import io.rdmo.Target;
import io.rdmo.it.mishap.Model.Item;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/**
 * Sends its items up to each goal, from its endpoint's checkpoint. It prints {@code from} and the checkpoint when it
 * opens, and {@code at} and the checkpoint after each batch.
 */
final class ProducerMain extends Client {
    /** Spreads a round's batches over some time, for a mishap to fall among them. */
    private static final Duration PAUSE = Duration.ofMillis(1);

    private static final Duration FLUSH = Duration.ofMillis(100);

    private final int producer;
    private Region words;
    private Region ring;
    private Pointer tail;
    private Endpoint out;
    private int sent;

    private ProducerMain(int producer) {
        this.producer = producer;
    }

    public static void main(String[] arguments) throws IOException {
        new ProducerMain(Integer.parseInt(arguments[1])).serve();
    }

    @Override
    void open(Target target) {
        words = target.region("words");
        ring = target.region("ring");
        tail = words.pointer(Model.TAIL, target.region("log"));
        out = target.endpoint("p" + producer);
        sent = (int) out.checkpoint().orElse(0);
        IO.println("from " + sent);
    }

    @Override
    String obey(String verb, int goal) {
        while (sent < goal) {
            send(Math.min(goal, sent + 1 + sent % 23));
            LockSupport.parkNanos(PAUSE.toNanos());
        }
        try {
            if (verb.equals("flush")) {
                out.flush(FLUSH);
            }
            return "ok";
        } catch (PendingException e) {
            return "pending " + e.getMessage();
        }
    }

    private void send(int end) {
        try (Batch batch = out.batch()) {
            for (int number = sent; number < end; number++) {
                Item item = new Item(producer, number);
                batch.append(tail, item.record());
                batch.push(ring, item.record());
                batch.add(words, Model.SUM, item.weight());
                batch.scatter(new Scatter().put(words, Model.SLOTS + (long) producer * Long.BYTES, item.slot()));
            }
            batch.checkpoint(end);
            batch.commit();
        }
        sent = end;
        IO.println("at " + sent);
    }
}
