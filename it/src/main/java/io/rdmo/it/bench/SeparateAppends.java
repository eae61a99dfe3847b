package io.rdmo.it.bench;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.Pointer;
import java.util.Map;

/** Appends that form no runs, so that the worker has a write of its own for each. */
record SeparateAppends(Pointer tail, Pointer twin, int count) implements Load {
    @Override
    public Map<String, Double> send(Endpoint out, Payloads payloads) {
        int step = BATCH_BYTES / payloads.size;
        long start = System.nanoTime();
        for (int first = 0; first < count; first += step) {
            try (Batch batch = out.batch()) {
                for (int record = first; record < Math.min(count, first + step); record++) {
                    batch.append(record % 2 == 0 ? tail : twin, payloads.pool, payloads.start(record), payloads.size);
                }
                batch.commit();
            }
        }
        out.flush(PATIENCE);
        return Map.of(Trial.MAIN, Trial.rate(count, start));
    }

    @Override
    public void check(Payloads payloads) {
        Appends.checkInOrder(tail, count, payloads);
    }
}
