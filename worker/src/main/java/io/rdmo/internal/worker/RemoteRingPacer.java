package io.rdmo.internal.worker;

import java.util.concurrent.TimeUnit;

/** Paces the polling of full rings on other hosts. Each poll costs a round trip, so polls back off over time. */
final class RemoteRingPacer {
    private static final long LONGEST_GAP_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    private long writtenAt;
    private long lookedAt;

    /** Call after each group that wrote something. */
    void reset() {
        writtenAt = System.nanoTime();
    }

    boolean isDue() {
        long now = System.nanoTime();
        if (now - lookedAt < Math.min((now - writtenAt) / 4, LONGEST_GAP_NANOS)) {
            return false;
        }
        lookedAt = now;
        return true;
    }
}
