package io.rdmo.internal.link;

import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;

/** The pauses between attempts to connect: from 10 ms, doubling to 1 s, with jitter to spread clients out. */
public final class Backoff {
    private static final long FIRST_NANOS = TimeUnit.MILLISECONDS.toNanos(10);
    private static final long LONGEST_NANOS = TimeUnit.SECONDS.toNanos(1);

    private long nanos = FIRST_NANOS;

    public long nextNanos() {
        long pause = ThreadLocalRandom.current().nextLong(nanos / 2, nanos + 1);
        nanos = Math.min(2 * nanos, LONGEST_NANOS);
        return pause;
    }

    public void reset() {
        nanos = FIRST_NANOS;
    }
}
