package io.rdmo.it.bench;

import io.rdmo.internal.store.Disk;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.Map;

/** Times Chronicle's appender alone. Nothing reads the queue until the clock has stopped, which favours it. */
record ChronicleAppends(Path directory, int recordBytes, int count) implements Trial {
    @Override
    public Map<String, Double> round(int number) throws IOException {
        Payloads payloads = new Payloads(recordBytes, number);
        Path files = directory.resolve("queue-" + number);
        try (BareQueue queue = new BareQueue(files, payloads)) {
            long start = System.nanoTime();
            queue.writeAll(count);
            double rate = Trial.rate(count, start);
            MemorySegment excerpt = MemorySegment.ofArray(new byte[recordBytes]);
            for (int record = 0; record < count; record++) {
                if (!queue.read(excerpt, 0)) {
                    throw new IllegalStateException("the queue ends at record " + record);
                }
                payloads.check(record, excerpt, 0);
            }
            return Map.of(MAIN, rate);
        } finally {
            Disk.deleteTree(files);
        }
    }

    @Override
    public void close() {}
}
