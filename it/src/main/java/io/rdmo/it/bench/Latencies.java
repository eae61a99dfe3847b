package io.rdmo.it.bench;

import java.util.Map;
import java.util.function.IntConsumer;
import org.HdrHistogram.Histogram;

/** Times round trips that follow each other with no pause. */
final class Latencies {
    private final Histogram nanos = new Histogram(Load.PATIENCE.toNanos(), 3);

    /** How many a round makes, for a region of that size. */
    static int count(long bytes) {
        return (int) (bytes >> 9);
    }

    Map<String, Double> measure(int count, IntConsumer roundtrip) {
        nanos.reset();
        for (int record = 0; record < count; record++) {
            time(roundtrip, record);
        }
        return Map.of(Trial.MAIN, percentile(50), "p99", percentile(99), "p99.9", percentile(99.9));
    }

    private void time(IntConsumer roundtrip, int record) {
        long start = System.nanoTime();
        roundtrip.accept(record);
        nanos.recordValue(System.nanoTime() - start);
    }

    private double percentile(double percent) {
        return (double) nanos.getValueAtPercentile(percent);
    }
}
