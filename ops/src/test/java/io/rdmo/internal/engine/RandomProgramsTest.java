package io.rdmo.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.harness.MemoryKind;
import io.rdmo.internal.harness.OnBothMemories;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** The property {@code rdmo.seed} moves these tests on to other seeds. */
@OnBothMemories
class RandomProgramsTest {
    private static final long FIRST_SEED = Long.getLong("rdmo.seed", 1);

    private final MemoryKind kind;

    RandomProgramsTest(MemoryKind kind) {
        this.kind = kind;
        System.out.println("random programs on " + kind + " memory: seeds from " + FIRST_SEED);
    }

    @Test
    void everyGroupLeavesTheMemoryAndStatusesOfTheModel() {
        for (long seed = FIRST_SEED; seed < FIRST_SEED + 100; seed++) {
            assertThat(crashesIn(seed, 200)).isZero();
        }
    }

    @Test
    void crashesAtRandomLoseNothingAndRepeatNothing() {
        for (long seed = FIRST_SEED; seed < FIRST_SEED + 100; seed++) {
            assertThat(crashesIn(seed, 200, new Random(seed).ints(40, 0, 60).toArray()))
                    .isPositive();
        }
    }

    @Test
    void aCrashAtEveryStepLosesNothingAndRepeatsNothing() {
        int crashes = 0;
        for (long seed = FIRST_SEED; seed < FIRST_SEED + 6; seed++) {
            for (int step = 0; crashesIn(seed, 20, step) == 1; step++) {
                crashes++;
            }
        }
        assertThat(crashes).isGreaterThan(200);
    }

    @Test
    void aSecondCrashAtEveryStepOfRecoveryLosesNothingAndRepeatsNothing() {
        int pairs = 0;
        for (long seed = FIRST_SEED; pairs < 1000; seed++) {
            for (int first = 0; crashesIn(seed, 6, first) == 1; first++) {
                for (int second = 0; crashesIn(seed, 6, first, second) == 2; second++) {
                    pairs++;
                }
            }
            assertThat(seed).as("seeds needed for 1,000 pairs of crashes").isLessThan(FIRST_SEED + 100);
        }
    }

    /** Runs a program under its referee, and returns how many of the planned crashes it met. */
    private int crashesIn(long seed, int actions, int... stepsBetweenCrashes) {
        RandomProgram program = new RandomProgram(kind, seed);
        program.fuse().blowAfter(stepsBetweenCrashes);
        try {
            program.run(actions);
        } catch (AssertionError | RuntimeException failure) {
            throw new AssertionError(
                    "seed " + seed + ", crashes after " + Arrays.toString(stepsBetweenCrashes), failure);
        }
        return program.fuse().crashes();
    }
}
