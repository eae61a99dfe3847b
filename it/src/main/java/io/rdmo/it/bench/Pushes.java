package io.rdmo.it.bench;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.Region;
import java.io.IOException;
import java.util.Map;

/** Pushes to a ring, timed until its reader, in a third process, has read and released the last. */
final class Pushes implements Load {
    static final int RING_BYTES = 16 << 20;

    private final Region ring;
    private final int count;
    private final Child reader;
    private Map<String, Double> seen = Map.of();

    Pushes(Region ring, int count, Child reader) {
        this.ring = ring;
        this.count = count;
        this.reader = reader;
    }

    @Override
    public Map<String, Double> send(Endpoint out, Payloads payloads) throws IOException {
        int step = BATCH_BYTES / payloads.size;
        reader.begin(0);
        long start = System.nanoTime();
        for (int first = 0; first < count; first += step) {
            sendBatch(out, payloads, first, Math.min(count, first + step));
        }
        out.flush(PATIENCE);
        seen = reader.answer();
        return Map.of(Trial.MAIN, Trial.rate(count, start));
    }

    private void sendBatch(Endpoint out, Payloads payloads, int first, int end) {
        try (Batch batch = out.batch()) {
            push(batch, payloads, first, end);
            batch.commit();
        }
    }

    private void push(Batch batch, Payloads payloads, int first, int end) {
        for (int record = first; record < end; record++) {
            batch.push(ring, payloads.pool, payloads.start(record), payloads.size);
        }
    }

    @Override
    public void check(Payloads payloads) {
        ReaderProcess.check(seen, payloads, count);
    }

    @Override
    public void close() throws IOException {
        reader.close();
    }
}
