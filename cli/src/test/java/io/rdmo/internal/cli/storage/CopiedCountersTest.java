package io.rdmo.internal.cli.storage;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Endpoint;
import io.rdmo.testing.Cells;
import io.rdmo.testing.StorageFixture;
import io.rdmo.testing.Stored;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** A copy of a directory has an endpoint's counters as of one moment, and its queue as of another. */
class CopiedCountersTest extends StorageFixture {
    private Path copyCounters() throws IOException {
        return Files.copy(countersFile(), sandbox.file("copy"));
    }

    private void assertResumesAfter(int kept) {
        sandbox.startWorker();
        try (Endpoint out = target.endpoint("sensor")) {
            assertThat(out.checkpoint()).hasValue(kept);
            send(out, kept + 1, 9);
            out.flush(PATIENCE);
        }
        assertThat(logged()).isEqualTo(numbers(1, 9));
    }

    @Test
    void batchesThatCameAfterTheCountersWereCopiedAreKept() throws IOException {
        sendAndClose(1, 2);
        Path copy = copyCounters();
        sendAndClose(3, 4);
        sendAndClose(5, 6);
        Files.move(copy, countersFile(), REPLACE_EXISTING);

        assertResumesAfter(6);
    }

    @Test
    void theCheckpointGoesBackToWhereTheCopyOfALiveWritersQueueEnds() throws IOException {
        Path copy;
        try (Endpoint out = target.endpoint("sensor")) {
            send(out, 1, 4);
            copy = copyCounters();
        }
        Stored.Place lost = Stored.batches(queue()).getLast();
        Stored.write(lost.file(), lost.offset(), new byte[lost.length()]);
        Files.move(copy, countersFile(), REPLACE_EXISTING);

        assertResumesAfter(3);
        assertThat(rdmo("status")).contains("requests 4 to 4 are not in this copy of the queue");
    }

    @Test
    void aBreakInTheCopyOfAClosedEndpointsQueueIsDamageAndCutsNothing() throws IOException {
        sendAndClose(1, 4);
        Stored.Place damaged = Stored.batches(queue()).get(1);
        Cells.flip(damaged.file(), damaged.offset() + 500L, 1);
        Files.move(copyCounters(), countersFile(), REPLACE_EXISTING);
        sandbox.expectError("the batch fails its checksum");

        sandbox.startWorker();
        awaitStatus("requests 2 to 4 cannot run");
        sandbox.stopWorker();
        Cells.flip(damaged.file(), damaged.offset() + 500L, 1);

        assertResumesAfter(4);
    }
}
