package io.rdmo.simulator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

import io.rdmo.Status;
import io.rdmo.internal.engine.Durability;
import io.rdmo.internal.harness.Tap;
import io.rdmo.internal.harness.Wiring;
import io.rdmo.simulator.Action.FailLater;
import io.rdmo.simulator.Action.Failure;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The property {@code rdmo.seed} gives the first seed, and {@code rdmo.seeds} how many to run. */
class SimulatorTest {
    private static final long FIRST_SEED = Long.getLong("rdmo.seed", 1);
    private static final long END_SEED = FIRST_SEED + Long.getLong("rdmo.seeds", 5000);

    /** So that a run of any length keeps the time limit of one test. */
    private static final long SEEDS_A_TEST = 20_000;

    static LongStream firstSeeds() {
        return LongStream.iterate(FIRST_SEED, seed -> seed < END_SEED, seed -> seed + SEEDS_A_TEST);
    }

    @Tag("slow")
    @ParameterizedTest(name = "from seed {0}")
    @MethodSource("firstSeeds")
    void everySeedKeepsEveryPromise(long firstSeed) {
        long seeds = Math.min(SEEDS_A_TEST, END_SEED - firstSeed);
        Finding.search(firstSeed, seeds, Wiring.DIRECT).ifPresent(found -> fail(found.toString(), found.violation()));
        System.out.println("simulated seeds " + firstSeed + " to " + (firstSeed + seeds - 1));
    }

    @Test
    void fiveHundredSeedsMeetEveryTroubleOftenAndEveryRefusal() {
        Map<Event, Integer> runsThatMet = new EnumMap<>(Event.class);
        Set<Status> causes = EnumSet.noneOf(Status.class);
        for (long seed = 1; seed <= 500; seed++) {
            Simulation simulation = passing(Generator.program(seed));
            simulation.events().forEach(event -> runsThatMet.merge(event, 1, Integer::sum));
            causes.addAll(simulation.causesOfRefusals());
        }
        assertThat(runsThatMet)
                .containsOnlyKeys(Event.values())
                .allSatisfy((_, runs) -> assertThat(runs).isGreaterThan(10));
        assertThat(causes).isEqualTo(EnumSet.allOf(Status.class));
    }

    @Test
    void aSeedAlwaysRunsTheSameWay() {
        for (long seed = 1; seed <= 100; seed++) {
            assertThat(Generator.program(seed)).isEqualTo(Generator.program(seed));
            assertThat(portCalls(Generator.program(seed))).isNotEmpty().isEqualTo(portCalls(Generator.program(seed)));
        }
    }

    @Tag("slow")
    @Test
    void aKillAtAnyStepAndASecondFailureAtAnyLaterStepBreakNoPromise() {
        int pairs = 0;
        for (long seed = 1; seed <= 12; seed++) {
            Program program = Generator.program(seed);
            Failure last = program.durability() == Durability.POWER_LOSS ? Failure.POWER_CUT : Failure.KILL;
            for (int first = 0; strike(program, new FailLater(Failure.KILL, first)); first++) {
                FailLater kill = new FailLater(Failure.KILL, first);
                for (int second = 0; strike(program, kill, new FailLater(last, second)); second++) {
                    pairs++;
                }
            }
        }
        assertThat(pairs).isGreaterThan(2000);
    }

    /** Runs a program's first two batches under those failures, and returns whether it lasted until all had struck. */
    private static boolean strike(Program program, FailLater... failures) {
        List<Action> actions = new ArrayList<>(List.of(failures));
        program.actions().stream()
                .filter(Action.Send.class::isInstance)
                .limit(2)
                .forEach(actions::add);
        return passing(program.with(actions)).plannedFailuresStruck() == failures.length;
    }

    private static Simulation passing(Program program) {
        Simulation simulation = new Simulation(program, Wiring.DIRECT);
        Violation violation = simulation.run();
        if (violation != null) {
            fail(program.toString(), violation);
        }
        return simulation;
    }

    private static List<String> portCalls(Program program) {
        List<String> calls = new ArrayList<>();
        var _ = new Simulation(program, new Tap((name, call) -> {
                    calls.add(name);
                    return call.call();
                }))
                .run();
        return calls;
    }
}
