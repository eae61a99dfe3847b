package io.rdmo.bench;

import io.rdmo.internal.memory.Atomics;
import io.rdmo.internal.store.Disk;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * Chronicle doing rdmo's job: a tailer in another process copies each excerpt into memory, and advances a shared
 * counter. A round trip spins on that after each record; a stream does so once, and the tailer stores it only then.
 * Chronicle has no retention, so each round's queue is deleted once the clock has stopped.
 */
final class ChronicleTrial implements Trial {
    private static final int SPINS_PER_LOOK = 1 << 24;

    private final Shared shared;
    private final Latencies latencies = new Latencies(Latencies.Pace.BACK_TO_BACK);
    private final Child tailer;

    /** What both processes map. The counter is one more than the records copied, so 1 means that the tailer is up. */
    private record Shared(Path directory, Case measured, MemorySegment memory, MemorySegment counter) {
        static Shared map(Path directory, Case measured, long bytes) throws IOException {
            return new Shared(
                    directory,
                    measured,
                    MappedFile.touched(directory.resolve("memory"), bytes),
                    MappedFile.map(directory.resolve("counter"), Long.BYTES, Arena.global()));
        }

        Laps laps() {
            long bytes = memory.byteSize();
            return measured.isRate()
                    ? Laps.over(bytes, recordBytes())
                    : Laps.one(measured.pace().count(bytes));
        }

        int count() {
            return laps().total();
        }

        int recordBytes() {
            return measured.recordBytes;
        }

        Path queue(int round) {
            return directory.resolve("queue-" + round);
        }
    }

    ChronicleTrial(Path directory, Case measured, long bytes) throws IOException {
        shared = Shared.map(directory, measured, bytes);
        tailer = new Child(Tailer.class, List.of(), directory, measured.name(), bytes);
    }

    @Override
    public Map<String, Double> round(int number) throws IOException {
        Payloads payloads = new Payloads(shared.recordBytes(), number);

        shared.counter.fill((byte) 0);
        try (BareQueue queue = new BareQueue(shared.queue(number), payloads)) {
            tailer.begin(number);
            awaitCounter(1);
            Map<String, Double> figures = shared.measured.isRate() ? stream(queue) : roundtrips(queue);
            tailer.answer();
            shared.laps().check(payloads, shared.memory);
            return figures;
        } finally {
            Disk.deleteTree(shared.queue(number));
        }
    }

    private Map<String, Double> stream(BareQueue queue) {
        long start = System.nanoTime();
        queue.writeAll(shared.laps());
        awaitCounter(shared.count() + 1L);
        return Map.of(MAIN, Trial.rate(shared.count(), start));
    }

    private Map<String, Double> roundtrips(BareQueue queue) {
        return latencies.measure(shared.count(), record -> {
            queue.write(record);
            awaitCounter(record + 2L);
        });
    }

    private void awaitCounter(long value) {
        for (int spins = 1; Atomics.acquireLong(shared.counter, 0) < value; spins++) {
            Thread.onSpinWait();
            if (spins % SPINS_PER_LOOK == 0 && !tailer.process().isAlive()) {
                throw new IllegalStateException("the tailer has died");
            }
        }
    }

    @Override
    public void close() throws IOException {
        tailer.close();
    }

    /** The other process. */
    record Tailer(Shared shared) implements Trial {
        public static void main(String[] arguments) throws IOException, InterruptedException {
            Child.serve(new Tailer(
                    Shared.map(Path.of(arguments[0]), Case.valueOf(arguments[1]), Long.parseLong(arguments[2]))));
        }

        @Override
        public Map<String, Double> round(int number) throws IOException {
            try (BareQueue queue = new BareQueue(shared.queue(number), new Payloads(shared.recordBytes(), number))) {
                Atomics.releaseLong(shared.counter, 0, 1);
                Laps laps = shared.laps();
                boolean streams = shared.measured.isRate();
                laps.inStretches(Calls.SINGLE.recordsAtATime(shared.recordBytes()), (lap, first, end) -> {
                    for (int record = first; record < end; record++) {
                        copy(queue, record - laps.start(lap));
                        if (!streams || record == laps.total() - 1) {
                            Atomics.releaseLong(shared.counter, 0, record + 2L);
                        }
                    }
                });
            }
            return Map.of();
        }

        private void copy(BareQueue queue, int place) {
            for (int spins = 1; !queue.read(shared.memory, (long) place * shared.recordBytes()); spins++) {
                if (spins == 16 * SPINS_PER_LOOK) {
                    throw new IllegalStateException("the appender has stopped");
                }
            }
        }

        @Override
        public void close() {}
    }
}
