package io.rdmo.it.bench;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/**
 * Copies the payloads into a mapped file. A fresh one is the least that keeping a record of them takes.
 *
 * @param touched whether each page is written before the clock starts, which leaves the least that applying them takes
 */
record LimitTrial(Path directory, int recordBytes, int count, boolean touched) implements Trial {
    private static final int STEP = 1024;

    @Override
    public Map<String, Double> round(int number) throws IOException {
        Payloads payloads = new Payloads(recordBytes, number);
        Path file = directory.resolve("copy");
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment memory = MappedFile.map(file, (long) count * recordBytes, arena);
            if (touched) {
                memory.fill((byte) 0);
            }
            long start = System.nanoTime();
            for (int first = 0; first < count; first += STEP) {
                copy(payloads, first, Math.min(count, first + STEP), memory);
            }
            double rate = Trial.rate(count, start);
            payloads.checkInOrder(count, memory);
            return Map.of(MAIN, rate);
        } finally {
            Files.deleteIfExists(file);
        }
    }

    private void copy(Payloads payloads, int first, int end, MemorySegment memory) {
        for (int record = first; record < end; record++) {
            long offset = (long) record * recordBytes;
            MemorySegment.copy(
                    payloads.pool, payloads.start(record), memory, ValueLayout.JAVA_BYTE, offset, recordBytes);
        }
    }

    @Override
    public void close() {}
}
