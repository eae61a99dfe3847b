package io.rdmo.bench;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.Map;

/** One thread that copies the payloads into touched memory, which is the least that applying them takes. */
final class CopyTrial implements Trial {
    private final int recordBytes;
    private final Laps laps;
    private final MemorySegment memory;

    CopyTrial(Path directory, int recordBytes, long bytes) throws IOException {
        this.recordBytes = recordBytes;
        laps = Laps.over(bytes, recordBytes);
        memory = MappedFile.touched(directory.resolve("memory"), bytes);
    }

    @Override
    public Map<String, Double> round(int number) {
        Payloads payloads = new Payloads(recordBytes, number);
        long start = System.nanoTime();
        laps.inStretches(Calls.SINGLE.recordsAtATime(recordBytes), (lap, first, end) -> {
            for (int record = first; record < end; record++) {
                long offset = (long) (record - laps.start(lap)) * recordBytes;
                MemorySegment.copy(payloads.pool, payloads.start(record), memory, JAVA_BYTE, offset, recordBytes);
            }
        });
        double rate = Trial.rate(laps.total(), start);
        laps.check(payloads, memory);
        return Map.of(MAIN, rate);
    }

    @Override
    public void close() {}
}
