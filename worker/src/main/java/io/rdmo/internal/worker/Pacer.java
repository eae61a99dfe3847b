package io.rdmo.internal.worker;

import java.util.concurrent.TimeUnit;

/**
 * Keeps an engine a little behind an initiator that streams. Reading each call as it lands would steal the cache line
 * that the initiator is writing, and commit a group for every request. A flush ends the pacing at once.
 */
final class Pacer {
    private static final int GROUPS_BEFORE_PACING = 16;
    private static final long PAUSE_NANOS = TimeUnit.MICROSECONDS.toNanos(10);

    /** A stream is heavy if most of its groups have this many bytes. */
    private static final long HEAVY_GROUP_BYTES = 1 << 10;

    /** How much of a heavy stream goes by with no flush before the engine sleeps through its pauses. */
    private static final long BYTES_BEFORE_SLEEPING = 4 << 20;

    /** A light group takes this fraction off the count. Any stream has some, as when its writer starts a batch. */
    private static final int LIGHT_GROUP_DECAY = 32;

    private int unhurriedGroups;
    private long heavyBytes;
    private boolean hasPaused;
    private long pausedAt;

    boolean isPausing() {
        hasPaused = hasPaused && System.nanoTime() - pausedAt < PAUSE_NANOS;
        return hasPaused;
    }

    /** Whether the pause is worth a sleep, which leaves the core to the threads that prepare and expire files. */
    boolean wantsSleep() {
        return hasPaused && isHeavy();
    }

    /** Whether much has gone by that nobody waited for. */
    boolean isHeavy() {
        return heavyBytes >= BYTES_BEFORE_SLEEPING;
    }

    /** Whether the last group began a pause. */
    boolean hasPaused() {
        return hasPaused;
    }

    /** Ends the pacing, as a flush does. */
    void hurry() {
        committed(0, false);
    }

    /** Call after each group. Unhurried bytes are those that nobody waited for. A full group leaves more waiting. */
    void committed(long unhurriedBytes, boolean wasFull) {
        unhurriedGroups = unhurriedBytes > 0 ? Math.min(unhurriedGroups + 1, GROUPS_BEFORE_PACING) : 0;
        if (unhurriedBytes >= HEAVY_GROUP_BYTES) {
            heavyBytes = Math.min(heavyBytes + unhurriedBytes, 4 * BYTES_BEFORE_SLEEPING);
        } else {
            heavyBytes = unhurriedBytes > 0 ? heavyBytes - heavyBytes / LIGHT_GROUP_DECAY : 0;
        }
        hasPaused = unhurriedGroups == GROUPS_BEFORE_PACING && !wasFull;
        if (hasPaused) {
            pausedAt = System.nanoTime();
        }
    }
}
