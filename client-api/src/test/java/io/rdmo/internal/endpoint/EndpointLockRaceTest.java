package io.rdmo.internal.endpoint;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.testing.Race;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Two threads fight over an endpoint, whose plain fields are these. */
class EndpointLockRaceTest {
    private EndpointLock owner;
    private long turns;
    private long handOvers;
    private Thread last;

    @Tag("slow")
    @ParameterizedTest
    @CsvSource({"false, 1000000000", "true, 1000000000", "false, 1", "true, 1"})
    void eachThreadThatTakesAnEndpointSeesWhatTheLastOneWrote(boolean inBatch, int streak) throws Exception {
        // With a streak of 1, every hand-over revokes a bias.
        owner = new EndpointLock("endpoint", streak, streak);
        Contender rival = new Contender(inBatch);
        Contender judge = new Contender(inBatch);
        Race.run(
                race -> {
                    while (race.isOn()) {
                        rival.tryTurn();
                        rival.restNowAndThen();
                    }
                },
                race -> {
                    while (Math.min(judge.handOversSeen, judge.refusals) < Race.scaled(500) && race.isOn()) {
                        judge.tryTurn();
                        judge.restNowAndThen();
                    }
                });
        assertThat(turns).isEqualTo(rival.ownTurns + judge.ownTurns);
    }

    @Test
    void eachRevocationLengthensTheStreakThatEarnsABiasUpToALimit() throws Exception {
        owner = new EndpointLock("endpoint", 4, 256);
        Contender contender = new Contender(false);
        List<Integer> streaks = new ArrayList<>();
        while (streaks.size() < 4) {
            int calls = 0;
            for (; !owner.isBiased(); calls++) {
                contender.tryTurn();
            }
            streaks.add(calls);
            Thread.ofPlatform().start(contender::tryTurn).join();
        }
        assertThat(streaks).containsExactly(4, 64, 256, 256);
        assertThat(contender.refusals).isZero();
    }

    private final class Contender {
        private final boolean inBatch;
        private long ownTurns;
        private long tries;
        private long refusals;
        private long handOversSeen;

        Contender(boolean inBatch) {
            this.inBatch = inBatch;
        }

        /** A thread that never rested would have a new bias before the other had revoked its last. */
        void restNowAndThen() {
            if (++tries % 1024 == 0) {
                LockSupport.parkNanos(1);
            }
        }

        @SuppressWarnings("ReferenceEquality")
        void tryTurn() {
            try {
                if (inBatch) {
                    owner.hold();
                }
                if (owner.enter() != inBatch) {
                    throw new AssertionError("a thread took another's batch for its own, or its own for another's");
                }
            } catch (IllegalStateException inUse) {
                refusals++;
                return;
            }
            handOvers += last == Thread.currentThread() ? 0 : 1;
            handOversSeen = handOvers;
            last = Thread.currentThread();
            turns++;
            ownTurns++;
            owner.exit();
            if (inBatch) {
                owner.release();
            }
        }
    }
}
