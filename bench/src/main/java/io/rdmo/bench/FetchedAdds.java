package io.rdmo.bench;

import io.rdmo.Endpoint;
import io.rdmo.Region;
import io.rdmo.Result;
import io.rdmo.ResultRequests;
import java.util.Arrays;
import java.util.Map;

/** The requests of {@link Adds}, each with its result, which is collected and checked a window later. */
final class FetchedAdds implements Load {
    static final int WINDOW = 8192;

    private final Region counters;
    private final Laps laps;
    private final Result[] outstanding = new Result[WINDOW];
    private final long[] sums = new long[Adds.COUNTERS];

    FetchedAdds(Region counters, Laps laps) {
        this.counters = counters;
        this.laps = laps;
    }

    @Override
    public Map<String, Double> send(Endpoint out, Payloads payloads) {
        ResultRequests asking = out.withResult();
        Arrays.fill(sums, 0);
        long start = System.nanoTime();
        laps.inStretches(WINDOW, (_, first, end) -> enqueue(asking, first, end));
        for (int value = Math.max(0, laps.total() - WINDOW); value < laps.total(); value++) {
            collect(value);
        }
        double rate = Trial.rate(laps.total(), start);
        out.flush(PATIENCE);
        return Map.of(Trial.MAIN, rate);
    }

    private void enqueue(ResultRequests asking, int first, int end) {
        for (int value = first; value < end; value++) {
            if (value >= WINDOW) {
                collect(value - WINDOW);
            }
            outstanding[value % WINDOW] = asking.add(counters, (long) Adds.counterOf(value) * Long.BYTES, value);
        }
    }

    private void collect(int value) {
        int counter = Adds.counterOf(value);
        if (outstanding[value % WINDOW].await(PATIENCE).value() != sums[counter]) {
            throw new IllegalStateException("the result of add " + value + " is not " + sums[counter]);
        }
        sums[counter] += value;
    }

    @Override
    public void check(Payloads payloads) {
        new Adds(counters, laps).check(payloads);
    }
}
