package io.rdmo.it.api;

import static io.rdmo.it.Sandbox.PATIENCE;
import static io.rdmo.it.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Region;
import io.rdmo.RingReader;
import io.rdmo.Status;
import io.rdmo.internal.os.LockFile;
import io.rdmo.internal.store.UnfinishedDrop;
import java.io.IOException;
import java.nio.file.Files;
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

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void theWorkerEndsADropWhoseCallerDied(boolean workerRuns) throws IOException {
        Region ring = target.createRing("events", 512);
        RingReader reader = ring.reader();
        sandbox.startWorker();
        out.push(ring, bytes("last"));
        out.flush(PATIENCE);
        if (!workerRuns) {
            sandbox.stopWorker();
        }

        UnfinishedDrop.leave(sandbox.store().target("collector"), "events");
        if (!workerRuns) {
            sandbox.startWorker();
        }

        eventually().until(() -> !Files.exists(ring.path().orElseThrow()));
        assertThat(RingFixture.next(reader)).isEqualTo("last");
        assertRejected(
                reader::next, Status.UNKNOWN_REGION, "read rejected: UNKNOWN_REGION: ring events has been dropped");
        assertThat(table.path().orElseThrow()).exists();
    }
}
