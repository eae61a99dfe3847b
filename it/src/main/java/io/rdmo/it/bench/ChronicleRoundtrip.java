package io.rdmo.it.bench;

import io.rdmo.internal.memory.Atomics;
import io.rdmo.internal.store.Disk;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** Writes an excerpt, and spins until a tailer in another process has copied it and advanced a shared counter. */
final class ChronicleRoundtrip implements Trial {
    private static final int SPINS_PER_LOOK = 1 << 24;

    private final Shared shared;
    private final Latencies latencies = new Latencies();
    private final Child tailer;

    /** What both processes map. The counter is one more than the records copied, so 1 means that the tailer is up. */
    private record Shared(Path directory, int recordBytes, MemorySegment memory, MemorySegment counter) {
        static Shared map(Path directory, int recordBytes, long bytes) throws IOException {
            return new Shared(
                    directory,
                    recordBytes,
                    MappedFile.map(directory.resolve("memory"), bytes, Arena.global()),
                    MappedFile.map(directory.resolve("counter"), Long.BYTES, Arena.global()));
        }

        int count() {
            return Latencies.count(memory.byteSize());
        }

        Path queue(int round) {
            return directory.resolve("queue-" + round);
        }
    }

    ChronicleRoundtrip(Path directory, int recordBytes, long bytes) throws IOException {
        shared = Shared.map(directory, recordBytes, bytes);
        tailer = new Child(Tailer.class, List.of(), directory, recordBytes, bytes);
    }

    @Override
    public Map<String, Double> round(int number) throws IOException {
        Payloads payloads = new Payloads(shared.recordBytes, number);
        shared.memory.fill((byte) 0);
        shared.counter.fill((byte) 0);
        try (BareQueue queue = new BareQueue(shared.queue(number), payloads)) {
            tailer.begin(number);
            awaitCounter(1);
            Map<String, Double> figures = latencies.measure(shared.count(), record -> {
                queue.write(record);
                awaitCounter(record + 2L);
            });
            tailer.answer();
            payloads.checkInOrder(shared.count(), shared.memory);
            return figures;
        } finally {
            Disk.deleteTree(shared.queue(number));
        }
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
                    Shared.map(Path.of(arguments[0]), Integer.parseInt(arguments[1]), Long.parseLong(arguments[2]))));
        }

        @Override
        public Map<String, Double> round(int number) throws IOException {
            try (BareQueue queue = new BareQueue(shared.queue(number), new Payloads(shared.recordBytes, number))) {
                Atomics.releaseLong(shared.counter, 0, 1);
                for (int record = 0; record < shared.count(); record++) {
                    copy(queue, record);
                }
            }
            return Map.of();
        }

        private void copy(BareQueue queue, int record) throws IOException {
            for (int spins = 1; !queue.read(shared.memory, (long) record * shared.recordBytes); spins++) {
                if (spins == 16 * SPINS_PER_LOOK) {
                    throw new IOException("the appender has stopped");
                }
            }
            Atomics.releaseLong(shared.counter, 0, record + 2L);
        }

        @Override
        public void close() {}
    }
}
