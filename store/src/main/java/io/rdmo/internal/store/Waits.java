package io.rdmo.internal.store;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** The timing and the messages that every wait of a client shares. */
public final class Waits {
    /** Longer than most answers take, and about twice the cost of a sleep and a wake-up. */
    public static final long SPIN_NANOS = TimeUnit.MICROSECONDS.toNanos(100);

    private Waits() {}

    /** The timeout in nanoseconds. Never negative, so subtracting the time spent cannot wrap to an endless wait. */
    public static long nanos(Duration timeout) {
        return Math.max(0, TimeUnit.NANOSECONDS.convert(timeout));
    }

    /** Yields during a spin, since the other party may be waiting for this same core. */
    @SuppressWarnings("ThreadPriorityCheck")
    public static void giveWay() {
        Thread.yield();
    }

    /** The start of the message for a wait that has just ended without its answer. */
    public static String gaveUp(Duration timeout) {
        if (Thread.currentThread().isInterrupted()) {
            return "interrupted while waiting";
        }
        long millis = Math.max(0, TimeUnit.MILLISECONDS.convert(timeout));
        return "timed out after " + (millis % 1000 == 0 ? millis / 1000 + "s" : millis + "ms") + " waiting";
    }
}
