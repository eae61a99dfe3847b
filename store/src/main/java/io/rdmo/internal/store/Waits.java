package io.rdmo.internal.store;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** What every wait of a client has in common. */
public final class Waits {
    /** Longer than most answers take, and about what a sleep and a wake-up would cost twice over. */
    public static final long SPIN_NANOS = TimeUnit.MICROSECONDS.toNanos(100);

    private Waits() {}

    /** Never negative, so that taking the time spent from it cannot wrap round to a wait without end. */
    public static long nanos(Duration timeout) {
        return Math.max(0, TimeUnit.NANOSECONDS.convert(timeout));
    }

    /** One turn of a spin whose other party may be waiting for this very core. */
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
