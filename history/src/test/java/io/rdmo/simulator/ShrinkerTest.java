package io.rdmo.simulator;

import static io.rdmo.internal.harness.Call.FLUSH;
import static io.rdmo.internal.harness.Call.put;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.harness.Call;
import io.rdmo.simulator.Action.Fate;
import io.rdmo.simulator.Action.Send;
import io.rdmo.simulator.Action.Work;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ShrinkerTest {
    private static final Program HUNDRED_ACTIONS = Generator.program(1)
            .with(IntStream.range(0, 100).<Action>mapToObj(Work::new).toList());

    @Test
    void onlyTheActionsThatAFailureNeedsAreLeftInTheirOrder() {
        List<Action> needed = List.of(new Work(0), new Work(41), new Work(42), new Work(99));

        Program shrunk =
                Shrinker.shrink(HUNDRED_ACTIONS, program -> program.actions().containsAll(needed));

        assertThat(shrunk).isEqualTo(HUNDRED_ACTIONS.with(needed));
    }

    @Test
    void anActionThatWasNeededOnlyForAnotherGoesOnceThatHasGone() {
        Program shrunk = Shrinker.shrink(HUNDRED_ACTIONS, program -> {
            List<Action> actions = program.actions();
            boolean fiftyLacksSixty = actions.contains(new Work(50)) && !actions.contains(new Work(60));
            return actions.contains(new Work(51)) && !fiftyLacksSixty;
        });

        assertThat(shrunk.actions()).containsExactly(new Work(51));
    }

    @Test
    void aBatchKeepsOnlyTheCallsThatAFailureNeeds() {
        List<Call> calls = List.of(put(1, 0, "a"), FLUSH, put(1, 1, "b"));
        Program failing = HUNDRED_ACTIONS.with(List.of(new Work(1), new Send(1, calls, Fate.LIVES)));

        Program shrunk = Shrinker.shrink(
                failing,
                program -> program.actions().stream()
                        .anyMatch(action ->
                                action instanceof Send send && send.calls().contains(FLUSH)));

        assertThat(shrunk.actions()).containsExactly(new Send(1, List.of(FLUSH), Fate.LIVES));
    }
}
