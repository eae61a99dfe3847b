package io.rdmo.simulator.queue;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.EndpointStore;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The property {@code rdmo.seed} gives the first seed, and {@code rdmo.queue.seeds} how many to run. */
@Tag("slow")
class QueueSimulatorTest {
    private static final long FIRST_SEED = Long.getLong("rdmo.seed", 1);
    private static final int ROUNDS = 4;

    @TempDir
    Path scratch;

    private enum Fault {
        NONE,
        NO_SALT,
        NO_FORCED_COMMIT
    }

    static LongStream seeds() {
        return LongStream.range(FIRST_SEED, FIRST_SEED + Long.getLong("rdmo.queue.seeds", 1));
    }

    private List<Crash> simulate(long seed, int rounds, Fault fault) throws IOException {
        try (Directory directory = Directory.open(scratch.resolve("rdmo"))) {
            EndpointStore endpoint = directory.target("collector").endpoint("sensor");
            QueueSimulation simulation = new QueueSimulation(endpoint, seed, fault != Fault.NO_SALT);
            try (simulation) {
                simulation.run(rounds);
            }
            QueueReferee referee = new QueueReferee(
                    endpoint, simulation.requests, simulation.callEnds, fault != Fault.NO_FORCED_COMMIT);
            for (int i = 0; i < simulation.crashes.size(); i++) {
                Crash crash = simulation.crashes.get(i);
                try {
                    referee.check(crash);
                } catch (AssertionError | IOException | RuntimeException e) {
                    throw new AssertionError("-Drdmo.seed=" + seed + ", crash " + i + ", " + crash + ": " + e, e);
                }
            }
            return simulation.crashes;
        }
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void noCrashBringsOldBytesBackOrLosesWhatWasForced(long seed) throws IOException {
        List<Crash> crashes = simulate(seed, ROUNDS, Fault.NONE);

        IO.println("simulated " + crashes.size() + " crashes of a queue with -Drdmo.seed=" + seed);
        assertThat(crashes).extracting(Crash::kind).contains(Crash.Kind.values());
    }

    @Test
    void checksumsWithoutSaltAreCaught() {
        assertThatThrownBy(() -> simulate(1, 1, Fault.NO_SALT))
                .hasMessageStartingWith("-Drdmo.seed=1, crash ")
                .hasMessageContaining("POWER_LOSS");
    }

    @Test
    void aRecoveryWithoutTheForcedCommitWordsIsCaught() {
        assertThatThrownBy(() -> simulate(1, 2, Fault.NO_FORCED_COMMIT))
                .hasMessageStartingWith("-Drdmo.seed=1, crash ")
                .hasMessageContaining("POWER_LOSS");
    }
}
