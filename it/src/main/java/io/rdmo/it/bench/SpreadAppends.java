package io.rdmo.it.bench;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.Pointer;
import io.rdmo.Region;
import java.util.Arrays;
import java.util.Map;

/** Appends that fill 4,096 slices, each through a pointer drawn at random. */
final class SpreadAppends implements Load {
    static final int POINTERS = 4096;

    private final Region data;
    private final Pointer[] tails = new Pointer[POINTERS];
    private final int[] choices;
    private final long capacity;

    SpreadAppends(Region words, Region data, int count) {
        this.data = data;
        capacity = data.size() / POINTERS;
        Arrays.setAll(tails, i -> words.pointer((long) i * Long.BYTES, data).slice(i * capacity, capacity));
        choices = Arrays.stream(Payloads.shuffled(count)).map(i -> i % POINTERS).toArray();
    }

    @Override
    public Map<String, Double> send(Endpoint out, Payloads payloads) {
        int step = BATCH_BYTES / payloads.size;
        long start = System.nanoTime();
        for (int first = 0; first < choices.length; first += step) {
            sendBatch(out, payloads, first, Math.min(choices.length, first + step));
        }
        out.flush(PATIENCE);
        return Map.of(Trial.MAIN, Trial.rate(choices.length, start));
    }

    private void sendBatch(Endpoint out, Payloads payloads, int first, int end) {
        try (Batch batch = out.batch()) {
            for (int record = first; record < end; record++) {
                batch.append(tails[choices[record]], payloads.pool, payloads.start(record), payloads.size);
            }
            batch.commit();
        }
    }

    @Override
    public void check(Payloads payloads) {
        long[] lengths = new long[POINTERS];
        for (int record = 0; record < choices.length; record++) {
            int slice = choices[record];
            payloads.check(record, data.bytes(), slice * capacity + lengths[slice]);
            lengths[slice] += payloads.size;
        }
        if (!Arrays.equals(
                lengths, Arrays.stream(tails).mapToLong(Pointer::value).toArray())) {
            throw new IllegalStateException("the pointers do not add up to what was appended");
        }
    }
}
