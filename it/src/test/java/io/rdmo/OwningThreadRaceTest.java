package io.rdmo;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.it.race.Race;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Two threads fight over an endpoint, whose plain fields are these. */
class OwningThreadRaceTest {
    private final OwningThread owner = new OwningThread("endpoint");
    private long turns;
    private long handOvers;
    private Thread last;

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void eachThreadThatTakesAnEndpointSeesWhatTheLastOneWrote(boolean inBatch) throws Exception {
        Contender rival = new Contender(inBatch);
        Contender judge = new Contender(inBatch);
        Race.run(
                race -> {
                    while (race.isOn()) {
                        rival.tryTurn();
                    }
                },
                race -> {
                    while (Math.min(judge.handOversSeen, judge.refusals) < Race.scaled(500) && race.isOn()) {
                        judge.tryTurn();
                    }
                });
        assertThat(turns).isEqualTo(rival.ownTurns + judge.ownTurns);
    }

    private final class Contender {
        private final boolean inBatch;
        private long ownTurns;
        private long refusals;
        private long handOversSeen;

        Contender(boolean inBatch) {
            this.inBatch = inBatch;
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
