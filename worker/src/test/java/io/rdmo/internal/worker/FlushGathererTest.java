package io.rdmo.internal.worker;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class FlushGathererTest {
    private static final long NAP_NANOS = 50_000;
    private static final long COMMIT_NANOS = 600_000;

    private long now;
    private long commitNanos = COMMIT_NANOS;
    private final FlushGatherer gatherer = new FlushGatherer(() -> now, _ -> now += NAP_NANOS);

    /** Runs a group that has that many flushes at each look, and gets no more after the last. Returns its delay. */
    private long group(int... flushesAtEachLook) {
        long start = now;
        int look = 0;
        while (gatherer.awaitMore(flushesAtEachLook[look])) {
            look = Math.min(look + 1, flushesAtEachLook.length - 1);
        }
        long delay = now - start;
        now += commitNanos;
        gatherer.endTurn();
        return delay;
    }

    /** The engine finds nothing to do, since all the callers are still reading their answers. */
    private void idle() {
        gatherer.endTurn();
    }

    @Test
    void aLoneCallerIsNotDelayed() {
        for (int i = 0; i < 10; i++) {
            assertThat(group(1)).isZero();
            idle();
        }
        assertThat(gatherer.expectsSeveral()).isFalse();
    }

    @Test
    void twoSetsOfCallersThatTakeTurnsBecomeOneAndAreAwaitedNoLongerThanTheyNeed() {
        assertThat(group(2)).isZero();
        assertThat(group(2, 3, 4)).isEqualTo(2 * NAP_NANOS);
        idle();

        assertThat(group(1, 2, 3, 4)).isEqualTo(3 * NAP_NANOS);
        assertThat(gatherer.expectsSeveral()).isTrue();
    }

    @Test
    void callersThatHaveLeftAreAwaitedOnceForAsLongAsACommitTakes() {
        group(4);
        idle();
        assertThat(group(1)).isEqualTo(COMMIT_NANOS);
        for (int i = 0; i < 10; i++) {
            idle();
            assertThat(group(1)).isZero();
        }
    }

    @Test
    void aSlowDiskDoesNotLengthenTheDelayPastItsLimit() {
        commitNanos = 100 * FlushGatherer.LONGEST_DELAY_NANOS;
        group(4);
        assertThat(group(1)).isEqualTo(FlushGatherer.LONGEST_DELAY_NANOS);
    }

    @Test
    void delaysInVainBecomeRare() {
        // A caller who is back before the engine looks again seems to be two callers.
        assertThat(IntStream.range(0, 1000).filter(_ -> group(1) > 0).count()).isBetween(1L, 25L);
    }
}
