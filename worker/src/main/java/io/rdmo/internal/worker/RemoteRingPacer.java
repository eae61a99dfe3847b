package io.rdmo.internal.worker;

import java.util.concurrent.TimeUnit;

/** Paces the looks at full rings on other hosts, each of which costs a round trip: the longer the wait, the rarer. */
final class RemoteRingPacer {
    private static final long LONGEST_GAP_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    private long writtenAt;
    private long lookedAt;

    /** Follows a group that wrote something. */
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
