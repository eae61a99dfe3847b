package io.rdmo.internal.os;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * Tells a caller that cannot afford to read a clock that a few milliseconds have passed, at the cost of one load. A
 * background thread counts the ticks, and ends soon after the last call to {@link #watch}. Thread-safe.
 */
public final class Ticker {
    /** No tick has this number. */
    public static final long NONE = 0;

    private static final long TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(4);
    private static final int IDLE_TICKS = 25;

    private static volatile long current = 1;

    // Guarded by the class's lock.
    private static boolean isRunning;
    private static long lastWatched;

    private Ticker() {}

    /** Returns the current tick, which is sure to end, or {@link #NONE} if the process can have no more threads. */
    public static synchronized long watch() {
        if (!isRunning) {
            try {
                Thread.ofPlatform()
                        .name("rdmo-ticker")
                        .daemon()
                        .inheritInheritableThreadLocals(false)
                        .start(Ticker::run);
            } catch (OutOfMemoryError noThread) {
                return NONE;
            }
            isRunning = true;
        }
        lastWatched = current;
        return lastWatched;
    }

    public static boolean isCurrent(long tick) {
        return tick == current;
    }

    private static void run() {
        do {
            LockSupport.parkNanos(TICK_NANOS);
        } while (tick());
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // Only under the lock.
    private static synchronized boolean tick() {
        isRunning = ++current - lastWatched < IDLE_TICKS;
        return isRunning;
    }
}
