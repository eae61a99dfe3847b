package io.rdmo.bench;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.rdmo.internal.memory.Atomics;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * The least that a paced round trip takes: a record in a shared slot, which another process copies into
 * touched memory. Both spin, with no queue and no system call, so its tail is the machine's own.
 */
final class PingPongTrial implements Trial {
    private static final int RECORD_BYTES = Case.ROUNDTRIP_STEADY.recordBytes;

    private final Shared shared;
    private final Latencies latencies;
    private final Child copier;

    /** What both processes map. Each counter is one more than its side's records, so 1 means that the copier is up. */
    private record Shared(MemorySegment memory, MemorySegment mailbox, int count) {
        static final long SENT = 0;
        static final long SLOT = 8;
        static final long COPIED = 128;

        static Shared map(Path directory, Latencies.Pace pace, long bytes) throws IOException {
            return new Shared(
                    MappedFile.touched(directory.resolve("memory"), bytes),
                    MappedFile.map(directory.resolve("mailbox"), COPIED + Long.BYTES, Arena.global()),
                    pace.count(bytes));
        }

        void await(long counter, long value) {
            for (int spins = 1; Atomics.acquireLong(mailbox, counter) < value; spins++) {
                Thread.onSpinWait();
                if (spins == 1 << 30) {
                    throw new IllegalStateException("the other process has stopped");
                }
            }
        }
    }

    PingPongTrial(Path directory, Latencies.Pace pace, long bytes) throws IOException {
        latencies = new Latencies(pace);
        shared = Shared.map(directory, pace, bytes);
        copier = new Child(Copier.class, List.of(), directory, pace, bytes);
    }

    @Override
    public Map<String, Double> round(int number) throws IOException {
        Payloads payloads = new Payloads(RECORD_BYTES, number);

        shared.mailbox.fill((byte) 0);
        copier.begin(number);
        shared.await(Shared.COPIED, 1);
        Map<String, Double> figures = latencies.measure(shared.count, record -> {
            MemorySegment.copy(
                    payloads.pool, payloads.start(record), shared.mailbox, JAVA_BYTE, Shared.SLOT, RECORD_BYTES);
            Atomics.releaseLong(shared.mailbox, Shared.SENT, record + 2L);
            shared.await(Shared.COPIED, record + 2L);
        });
        copier.answer();
        payloads.checkInOrder(shared.count, shared.memory);
        return figures;
    }

    @Override
    public void close() throws IOException {
        copier.close();
    }

    /** The other process. */
    record Copier(Shared shared) implements Trial {
        public static void main(String[] arguments) throws IOException, InterruptedException {
            Child.serve(new Copier(Shared.map(
                    Path.of(arguments[0]), Latencies.Pace.valueOf(arguments[1]), Long.parseLong(arguments[2]))));
        }

        @Override
        public Map<String, Double> round(int number) {
            Atomics.releaseLong(shared.mailbox, Shared.COPIED, 1);
            for (long record = 0; record < shared.count; record++) {
                copy(record);
            }
            return Map.of();
        }

        private void copy(long record) {
            shared.await(Shared.SENT, record + 2);
            MemorySegment.copy(shared.mailbox, Shared.SLOT, shared.memory, record * RECORD_BYTES, RECORD_BYTES);
            Atomics.releaseLong(shared.mailbox, Shared.COPIED, record + 2);
        }

        @Override
        public void close() {}
    }
}
