package io.rdmo.internal.worker;

/**
 * Keeps an engine off the heels of an initiator that streams small batches. Reading each as it lands takes the cache
 * line that the initiator is writing, and commits a group for every request. A flush ends the pacing at once.
 */
final class Pacer {
    private static final int GROUPS_BEFORE_PACING = 16;
    private static final long SMALL_GROUP_BYTES = 32 << 10;
    private static final long PAUSE_NANOS = 10_000;

    private int smallGroups;
    private long pausedAt;

    boolean isPausing() {
        return smallGroups == GROUPS_BEFORE_PACING && System.nanoTime() - pausedAt < PAUSE_NANOS;
    }

    /** Follows a group, which nobody waited for if it was unhurried. */
    void committed(long unhurriedBytes) {
        boolean isSmall = unhurriedBytes > 0 && unhurriedBytes < SMALL_GROUP_BYTES;
        smallGroups = isSmall ? Math.min(smallGroups + 1, GROUPS_BEFORE_PACING) : 0;
        if (smallGroups == GROUPS_BEFORE_PACING) {
            pausedAt = System.nanoTime();
        }
    }
}
