package io.rdmo.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The one benchmark that needs the launcher. */
@Tag("slow")
class StartupTrialTest {
    /** {@code DistributionTest} builds and unpacks the archive, which takes far longer than this test. */
    @Test
    void theStartOfACommandIsTimedToItsRecordInMemory(@TempDir Path directory) throws Exception {
        Path launcher = Path.of(System.getProperty("rdmo.checkout"), "rdmo");
        try (Trial trial = new StartupTrial(directory, launcher, false)) {
            assertThat(trial.round(0).get(Trial.MAIN)).isPositive();
            assertThat(trial.round(1).get(Trial.MAIN)).isPositive();
        }
    }
}
