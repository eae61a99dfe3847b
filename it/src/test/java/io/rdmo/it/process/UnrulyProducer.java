package io.rdmo.it.process;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.Pointer;
import io.rdmo.Rdmo;
import io.rdmo.Target;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;

/** Sends producer 0's {@link Records} through a mishap, and prints how often it met that. It never flushes. */
final class UnrulyProducer {
    /** More than a queue file holds. */
    static final long TOTAL = 300_000;

    enum Mishap {
        /** Another thread interrupts it at random, from before it opens the directory. */
        INTERRUPTS,
        /** An append throws halfway through one batch in three. */
        EXCEPTIONS
    }

    private final Mishap mishap;
    private final Random random;
    private final MemorySegment record = MemorySegment.ofArray(new byte[Records.LONGEST_BYTES]);
    private final MemorySegment freed;
    private long mishaps;

    private UnrulyProducer(Mishap mishap, long seed) {
        this.mishap = mishap;
        random = new Random(seed);
        try (Arena arena = Arena.ofConfined()) {
            freed = arena.allocate(Records.LONGEST_BYTES);
        }
    }

    public static void main(String[] arguments) {
        long seed = Long.parseLong(arguments[2]);
        UnrulyProducer producer = new UnrulyProducer(Mishap.valueOf(arguments[1]), seed);
        if (producer.mishap == Mishap.INTERRUPTS) {
            Thread victim = Thread.currentThread();
            Thread.ofPlatform().daemon().start(() -> pester(victim, new Random(seed)));
        }
        try (Rdmo rdmo = Rdmo.open(Path.of(arguments[0]))) {
            producer.send(rdmo.target("collector"));
        }
        IO.println("mishaps " + producer.mishaps);
    }

    private static void pester(Thread victim, Random random) {
        while (victim.isAlive()) {
            victim.interrupt();
            LockSupport.parkNanos(random.nextInt(2_000_000));
        }
    }

    private void send(Target target) {
        Pointer tail = Records.tail(target);
        Endpoint out = target.endpoint("producer-0");
        for (long sent = 0; sent < TOTAL; sent = out.checkpoint().orElse(0)) {
            long end = Math.min(TOTAL, sent + random.nextInt(2, 2000));
            boolean fails = mishap == Mishap.EXCEPTIONS && random.nextInt(3) == 0;
            try (Batch batch = out.batch()) {
                batch.checkpoint(end);
                for (long number = sent; number < end; number++) {
                    MemorySegment payload = fails && number == (sent + end) / 2 ? freed : record;
                    batch.append(tail, payload.asSlice(0, Records.write(record, 0, number)));
                }
                batch.commit();
            } catch (IllegalStateException e) {
                if (!fails) {
                    throw e;
                }
                mishaps++;
            }
            mishaps += Thread.interrupted() ? 1 : 0;
        }
    }
}
