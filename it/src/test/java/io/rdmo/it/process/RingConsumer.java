package io.rdmo.it.process;

import static io.rdmo.internal.memory.Layouts.I64;
import static io.rdmo.internal.memory.Layouts.I8;

import io.rdmo.Rdmo;
import io.rdmo.RingReader;
import io.rdmo.Target;
import io.rdmo.internal.memory.Atomics;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Random;

/**
 * Consumes a ring of {@link OtherOps} as the reader that its argument names, and dies unless each record is whole and the
 * next of its producer. It ends when its input has ended and the ring is empty.
 */
final class RingConsumer {
    /** Stands for the reader of the ring that has no named readers. */
    static final String SOLE = "sole";

    private static final Duration LULL = Duration.ofMillis(50);

    private RingConsumer() {}

    /** A position and each producer's count, saved together: the first word says which of two copies holds. */
    static final class Saved {
        private static final int COPY_BYTES = (1 + OtherOps.PRODUCERS) * Long.BYTES;

        private final MemorySegment bytes;

        Saved(Target target, String reader) {
            bytes = target.create("consumed-" + reader, Long.BYTES + 2 * COPY_BYTES)
                    .bytes();
        }

        private MemorySegment copy(long turn) {
            return bytes.asSlice(Long.BYTES + turn % 2 * COPY_BYTES, COPY_BYTES);
        }

        long position() {
            return copy(Atomics.acquireLong(bytes, 0)).get(I64, 0);
        }

        long[] counts() {
            return copy(Atomics.acquireLong(bytes, 0)).asSlice(Long.BYTES).toArray(I64);
        }

        private void save(long position, long[] counts) {
            long turn = Atomics.acquireLong(bytes, 0) + 1;
            copy(turn).set(I64, 0, position);
            MemorySegment.copy(counts, 0, copy(turn), I64, Long.BYTES, counts.length);
            Atomics.releaseLong(bytes, 0, turn);
        }
    }

    public static void main(String[] arguments) {
        Thread input = Thread.ofPlatform().daemon().start(IO::readln);
        try (Rdmo rdmo = Rdmo.open(Path.of(arguments[0]))) {
            Target target = rdmo.target("collector");
            OtherOps others = new OtherOps(target);
            Saved saved = new Saved(target, arguments[1]);
            RingReader reader =
                    arguments[1].equals(SOLE) ? others.ring.reader() : others.broadcast.reader(arguments[1]);
            reader.release(saved.position());
            IO.println("from " + reader.position());
            long[] counts = saved.counts();
            Random random = new Random(reader.position());
            for (boolean isLast = false; !isLast; ) {
                isLast = !input.isAlive();
                while (reader.next(LULL)) {
                    check(reader, others, counts);
                    saved.save(reader.position(), counts);
                    // So most kills leave records that are saved and not released.
                    if (random.nextInt(16) == 0) {
                        reader.release();
                    }
                }
                reader.release();
            }
        }
    }

    private static void check(RingReader reader, OtherOps others, long[] counts) {
        int producer = reader.payload().get(I8, 0);
        long number = counts[producer]++;
        if (reader.payload().mismatch(others.pushed(producer, number)) != -1
                || !reader.endpoint().equals("producer-" + producer)) {
            throw new AssertionError("position %d holds a record from %s, and not push %d of producer %d"
                    .formatted(reader.position(), reader.endpoint(), number, producer));
        }
    }
}
