package io.rdmo.it.bench;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.Pointer;
import io.rdmo.Requests;
import java.util.Map;

/**
 * Appends through one pointer.
 *
 * @param batchRecords how many go in a batch, or 0 for no batches
 * @param waiting whether each batch has a flush, whose answer the next waits for
 */
record Appends(Pointer tail, int count, int batchRecords, boolean waiting) implements Load {
    private static final int UNBATCHED_STEP = 2048;

    @Override
    public Map<String, Double> send(Endpoint out, Payloads payloads) {
        int step = batchRecords > 0 ? batchRecords : UNBATCHED_STEP;
        long start = System.nanoTime();
        for (int first = 0; first < count; first += step) {
            if (batchRecords > 0) {
                sendBatch(out, payloads, first, Math.min(count, first + step));
            } else {
                append(out, payloads, first, Math.min(count, first + step));
            }
        }
        out.flush(PATIENCE);
        return Map.of(Trial.MAIN, Trial.rate(count, start));
    }

    private void sendBatch(Endpoint out, Payloads payloads, int first, int end) {
        try (Batch batch = out.batch()) {
            append(batch, payloads, first, end);
            if (waiting) {
                batch.flush(PATIENCE);
            } else {
                batch.commit();
            }
        }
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
