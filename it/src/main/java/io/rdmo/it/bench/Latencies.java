package io.rdmo.it.bench;

import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.IntConsumer;
import java.util.function.LongSupplier;
import org.HdrHistogram.Histogram;

/** Times round trips that follow each other with no pause, or at a steady pace. */
final class Latencies {
    private static final long STEADY_PERIOD_NANOS = 10_000;

    private final Histogram nanos = new Histogram(TimeUnit.HOURS.toNanos(1), 3);
    private final long periodNanos;
    private final LongSupplier clock;

    Latencies() {
        this(0, System::nanoTime);
    }

    Latencies(long periodNanos, LongSupplier clock) {
        this.periodNanos = periodNanos;
        this.clock = clock;
    }

    /** 100,000 a second. Each is timed from when it was due, so a pause counts against all that it has held up. */
    static Latencies steady() {
        return new Latencies(STEADY_PERIOD_NANOS, System::nanoTime);
    }

    /** How many a round makes, for a region of that size. */
    static int count(long bytes) {
        return (int) (bytes >> 9);
    }

    /** Likewise at the steady pace. For 256 MiB that takes 14 s, and reaches a fourth queue file. */
    static int steadyCount(long bytes) {
        return (int) (bytes / 192);
    }

    Map<String, Double> measure(int count, IntConsumer roundtrip) {
        nanos.reset();
        long first = clock.getAsLong();
        for (int record = 0; record < count; record++) {
            time(roundtrip, record, first);
        }
        return Map.of(
                Trial.MAIN,
                percentile(50),
                "p99",
                percentile(99),
                "p99.9",
                percentile(99.9),
                "slowest",
                percentile(100));
    }

    private void time(IntConsumer roundtrip, int record, long first) {
        long start = periodNanos == 0 ? clock.getAsLong() : awaitTime(first + record * periodNanos);
        roundtrip.accept(record);
        nanos.recordValue(clock.getAsLong() - start);
    }

    private long awaitTime(long due) {
        while (clock.getAsLong() - due < 0) {
            Thread.onSpinWait();
        }
        return due;
    }

    private double percentile(double percent) {
        return (double) nanos.getValueAtPercentile(percent);
    }
}
