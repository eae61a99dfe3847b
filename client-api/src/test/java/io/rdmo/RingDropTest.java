package io.rdmo;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.os.LockFile;
import java.nio.file.Path;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What can happen while the drop of a ring waits for the worker. */
class RingDropTest extends Fixture {
    @ParameterizedTest
    @ValueSource(strings = {"collector", "other"})
    void aRingThatAdoptsTheFileMeanwhileIsNotTakenForDropped(String adopter) throws Exception {
        Path file = sandbox.file("kept.region");
        target.createRing("kept", 512, file);
        FutureTask<Boolean> drop;
        Region adopted;
        try (LockFile _ = sandbox.store().lockAsWorker()) {
            drop = onAnotherThread(() -> {
                target.dropRegion("kept", PATIENCE);
                return true;
            });
            eventually().until(() -> target.regions().stream().noneMatch(Region::isRing));
            adopted = rdmo.target(adopter).createRing("adopted", 512, file);
        }
        drop.get();

        assertThat(adopted.reader().next()).isFalse();
    }
}
