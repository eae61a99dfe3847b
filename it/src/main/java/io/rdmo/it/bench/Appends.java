package io.rdmo.it.bench;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.Pointer;
import io.rdmo.Requests;
import java.util.Map;

/** Appends through one pointer, in batches or one by one. */
record Appends(Pointer tail, int count, boolean batched) implements Load {
    @Override
    public Map<String, Double> send(Endpoint out, Payloads payloads) {
        int step = Math.max(1, BATCH_BYTES / payloads.size);
        long start = System.nanoTime();
        for (int first = 0; first < count; first += step) {
            int end = Math.min(count, first + step);
            if (batched) {
                try (Batch batch = out.batch()) {
                    append(batch, payloads, first, end);
                    batch.commit();
                }
            } else {
                append(out, payloads, first, end);
            }
        }
        out.flush(PATIENCE);
        return Map.of(Trial.MAIN, Trial.rate(count, start));
    }

    private void append(Requests out, Payloads payloads, int first, int end) {
        for (int record = first; record < end; record++) {
            out.append(tail, payloads.pool, payloads.start(record), payloads.size);
        }
    }

    @Override
    public void check(Payloads payloads) {
        checkInOrder(tail, count, payloads);
    }

    static void checkInOrder(Pointer tail, int count, Payloads payloads) {
        if (tail.value() != (long) count * payloads.size) {
            throw new IllegalStateException(tail + " is " + tail.value() + " after " + count + " appends");
        }
        payloads.checkInOrder(count, tail.bytes());
    }
}
