package io.rdmo.internal.worker;

import io.rdmo.internal.engine.CommitDelay;
import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;
import java.util.function.LongSupplier;

/**
 * Under {@code --sync}, delays a commit for the callers that the last group has just answered. Callers who each wait
 * for a flush otherwise fall into two sets that take turns, and each set pays for its own forces. A lone caller is not
 * delayed. The engine's thread owns it.
 */
final class FlushGatherer implements CommitDelay {
    /** A delay is also no longer than the last commit took, since a commit of its own would then have been quicker. */
    static final long LONGEST_DELAY_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    /** The thread sleeps, since the callers may need its core. The kernel's timer slack adds about 50 µs. */
    private static final long NAP_NANOS = TimeUnit.MICROSECONDS.toNanos(5);

    private static final int MOST_GROUPS_UNDELAYED = 64;

    private final LongSupplier clock;
    private final LongConsumer sleep;
    private int expected;
    private int staged;
    private boolean isInTurn;
    private boolean followsGroup;
    private long deadline;
    private long stagedAt;
    private long commitNanos;

    // After a delay in vain, the next groups have none: twice as many each time, until a delay succeeds.
    private int groupsUndelayed;
    private int backoff;
    private boolean hasDelayed;

    FlushGatherer(LongSupplier clock, LongConsumer sleep) {
        this.clock = clock;
        this.sleep = sleep;
    }

    @Override
    public boolean awaitMore(int stagedFlushes) {
        staged = stagedFlushes;
        stagedAt = clock.getAsLong();
        if (!isInTurn) {
            isInTurn = true;
            deadline = stagedAt + Math.min(commitNanos, LONGEST_DELAY_NANOS);
            // These flushes came while the last group was being forced, so their callers are not among its own.
            expected += followsGroup ? staged : 0;
        }
        if (staged >= expected || groupsUndelayed > 0 || stagedAt - deadline >= 0) {
            return false;
        }
        hasDelayed = true;
        sleep.accept(NAP_NANOS);
        return true;
    }

    /** Whether the last group answered several flushes, whose callers now need the cores. */
    boolean expectsSeveral() {
        return expected > 1;
    }

    /** Call after each turn of the engine. */
    void endTurn() {
        followsGroup = isInTurn;
        if (!isInTurn) {
            return;
        }
        if (hasDelayed) {
            backoff = staged >= expected ? 0 : Math.clamp(2L * backoff, 1, MOST_GROUPS_UNDELAYED);
            groupsUndelayed = backoff;
        } else if (groupsUndelayed > 0) {
            groupsUndelayed--;
        }
        commitNanos = clock.getAsLong() - stagedAt;
        expected = staged;
        isInTurn = false;
        hasDelayed = false;
    }
}
