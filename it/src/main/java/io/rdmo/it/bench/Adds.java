package io.rdmo.it.bench;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.Region;
import java.util.Map;

/** Adds to 1,024 counters, in an order that looks random. */
record Adds(Region counters, int count) implements Load {
    private static final int COUNTER_BITS = 10;

    @Override
    public Map<String, Double> send(Endpoint out, Payloads payloads) {
        int step = BATCH_BYTES / payloads.size;
        long start = System.nanoTime();
        for (int first = 0; first < count; first += step) {
            sendBatch(out, first, Math.min(count, first + step));
        }
        out.flush(PATIENCE);
        return Map.of(Trial.MAIN, Trial.rate(count, start));
    }

    private void sendBatch(Endpoint out, int first, int end) {
        try (Batch batch = out.batch()) {
            add(batch, first, end);
            batch.commit();
        }
    }

    private void add(Batch batch, int first, int end) {
        for (int value = first; value < end; value++) {
            batch.add(counters, (long) counterOf(value) * Long.BYTES, value);
        }
    }

    private static int counterOf(int value) {
        return (value * 0x9E3779B9) >>> (Integer.SIZE - COUNTER_BITS);
    }

    @Override
    public void check(Payloads payloads) {
        long[] sums = new long[1 << COUNTER_BITS];
        for (int value = 0; value < count; value++) {
            sums[counterOf(value)] += value;
        }
        for (int counter = 0; counter < sums.length; counter++) {
            if (counters.counter((long) counter * Long.BYTES) != sums[counter]) {
                throw new IllegalStateException("counter " + counter + " is not " + sums[counter]);
            }
        }
    }
}
