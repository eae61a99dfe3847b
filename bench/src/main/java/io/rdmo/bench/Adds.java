package io.rdmo.bench;

import io.rdmo.Region;
import io.rdmo.Requests;

/** Adds to 1,024 counters, a call each, in an order that looks random. */
final class Adds extends StreamLoad {
    private static final int COUNTER_BITS = 10;
    static final int COUNTERS = 1 << COUNTER_BITS;

    private final Region counters;

    Adds(Region counters, Laps laps) {
        super(laps, Calls.SINGLE);
        this.counters = counters;
    }

    @Override
    void enqueue(Requests out, Payloads payloads, int lap, int first, int end) {
        for (int value = first; value < end; value++) {
            out.add(counters, (long) counterOf(value) * Long.BYTES, value);
        }
    }

    static int counterOf(int value) {
        return (value * 0x9E3779B9) >>> (Integer.SIZE - COUNTER_BITS);
    }

    @Override
    public void check(Payloads payloads) {
        long[] sums = new long[COUNTERS];
        for (int value = 0; value < laps.total(); value++) {
            sums[counterOf(value)] += value;
        }
        for (int counter = 0; counter < sums.length; counter++) {
            if (counters.counter((long) counter * Long.BYTES) != sums[counter]) {
                throw new IllegalStateException("counter " + counter + " is not " + sums[counter]);
            }
        }
    }
}
