package io.rdmo.worker;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Region;
import io.rdmo.RingReader;
import io.rdmo.Status;
import io.rdmo.internal.store.UnfinishedDrop;
import java.io.IOException;
import java.nio.file.Files;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What can happen while the drop of a ring waits for the worker. */
class RingDropTest extends Fixture {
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
