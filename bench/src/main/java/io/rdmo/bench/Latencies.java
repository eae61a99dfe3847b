package io.rdmo.bench;

import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.IntConsumer;
import java.util.function.LongSupplier;
import org.HdrHistogram.Histogram;

/** Times each of many calls. */
final class Latencies {
    private static final long STALL_NANOS = 100_000;

    enum Pace {
        /** Each follows the last with no pause. */
        BACK_TO_BACK(0, 512),

        /**
         * 100,000 a second. Each is timed from when it was due, so a pause counts against all that it has held up. With
         * 256 MiB a round takes 14 s.
         */
        FROM_WHEN_DUE(10_000, 192),

        /** Two million a second, until memory is full. Each is timed alone, and the main figure is the slowest. */
        STREAM(500, 64);

        final long periodNanos;
        private final int memoryPerCall;

        Pace(long periodNanos, int memoryPerCall) {
            this.periodNanos = periodNanos;
            this.memoryPerCall = memoryPerCall;
        }

        /** How many calls a round makes, for a region of that size. */
        int count(long bytes) {
            return (int) (bytes / memoryPerCall);
        }
    }

    private final Histogram nanos = new Histogram(TimeUnit.HOURS.toNanos(1), 3);
    private final Pace pace;
    private final LongSupplier clock;

    Latencies(Pace pace) {
        this(pace, System::nanoTime);
    }

    Latencies(Pace pace, LongSupplier clock) {
        this.pace = pace;
        this.clock = clock;
    }

    Map<String, Double> measure(int count, IntConsumer call) {
        nanos.reset();
        long first = clock.getAsLong();
        for (int record = 0; record < count; record++) {
            time(call, record, first + record * pace.periodNanos);
        }
        if (pace == Pace.STREAM) {
            double stalls = (double) nanos.getCountBetweenValues(STALL_NANOS, nanos.getHighestTrackableValue());
            return Map.of(
                    Trial.MAIN,
                    percentile(100),
                    "p99.99",
                    percentile(99.99),
                    "p99.999",
                    percentile(99.999),
                    "calls_over_100_us",
                    stalls);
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

    private void time(IntConsumer call, int record, long due) {
        long now = clock.getAsLong();
        for (; now - due < 0; now = clock.getAsLong()) {
            Thread.onSpinWait();
        }
        call.accept(record);
        nanos.recordValue(clock.getAsLong() - (pace == Pace.FROM_WHEN_DUE ? due : now));
    }

    private double percentile(double percent) {
        return (double) nanos.getValueAtPercentile(percent);
    }
}
