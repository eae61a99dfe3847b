package io.rdmo.internal.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.os.Boot;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ChosenFileTest {
    @Test
    void oneThatIsBeingGivenToARegionKeepsNobodyFromLearningTheBoot(@TempDir Path scratch) throws IOException {
        try (Directory maker = Directory.open(scratch.resolve("rdmo"));
                Directory newcomer = Directory.open(maker.path());
                ChosenFile file = new ChosenFile(maker, Files.createFile(scratch.resolve("table")))) {
            file.lock();

            assertThat(newcomer.boot().id()).isEqualTo(Boot.id());
        }
    }
}
