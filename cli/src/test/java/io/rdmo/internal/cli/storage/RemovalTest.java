package io.rdmo.internal.cli.storage;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.Endpoint;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.Target;
import io.rdmo.UnavailableException;
import io.rdmo.UnknownOutcomeException;
import io.rdmo.internal.store.Disk;
import io.rdmo.testing.StorageFixture;
import io.rdmo.testing.Stored;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A directory, or part of one, is removed, moved or replaced under those who have it open. */
class RemovalTest extends StorageFixture {
    private static final String GONE = "has been removed, moved or replaced since it was opened";

    private void moveAway(Path path) throws IOException {
        Files.move(path, sandbox.file("moved"));
    }

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(strings = {"", "locks", "bells"})
    void aWorkerStopsAndSaysWhyAndTheNextOneServesAlone(String removed) throws IOException {
        sandbox.expectError(GONE + ", so the worker stops");
        Worker first = sandbox.own(Worker.start(sandbox.directory()));
        assertServed(target);

        // In one step, since a worker that stops meanwhile would write its record of that into a folder being emptied.
        Disk.removeDirectory(sandbox.directory().resolve(removed));
        if (removed.equals("bells")) {
            // The first worker still has its lock, so the second would be refused.
            assertThat(first.onExit()).failsWithin(PATIENCE);
        }
        sandbox.startWorker();
        Target fresh = sandbox.open().target("default");
        Region count = fresh.create("count", 8);
        try (Endpoint out = fresh.endpoint("adder")) {
            for (int i = 0; i < 300; i++) {
                out.add(count, 0, 1);
                out.flush(PATIENCE);
            }
        }

        assertThat(first.onExit()).failsWithin(PATIENCE).withThrowableThat().withMessageEndingWith(GONE);
        assertThat(count.counter(0)).isEqualTo(300);
    }

    @Test
    void aWorkerThatIsClosedExitsNormally() throws IOException {
        Worker worker = sandbox.own(Worker.start(sandbox.directory()));
        assertThat(worker.onExit()).isNotDone();

        worker.close();

        assertThat(worker.onExit()).succeedsWithin(PATIENCE);
    }

    @Test
    void aDirectoryThatIsMovedUnderItsWorkerCarriesOnAtItsNewPath() throws IOException {
        sandbox.expectError(GONE + ", so the worker stops");
        Worker first = sandbox.own(Worker.start(sandbox.directory()));
        sendAndClose(1, 20);

        moveAway(sandbox.directory());
        assertThat(first.onExit()).failsWithin(PATIENCE);
        sandbox.own(Worker.start(sandbox.file("moved")));
        try (Endpoint out =
                sandbox.own(Rdmo.open(sandbox.file("moved"))).target("default").endpoint("sensor")) {
            out.flush(PATIENCE);
        }

        assertThat(Files.readAllBytes(sandbox.file("moved/targets/default/regions/log.2")))
                .startsWith(concatenated(1, 20));
    }

    private static byte[] concatenated(int first, int last) {
        ByteBuffer all = ByteBuffer.allocate((last - first + 2) * RECORD_BYTES);
        numbers(first, last).forEach(number -> all.put(record(number)));
        return all.array();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "targets/default", "targets/default/endpoints/sensor"})
    void aWriterIsNotToldThatRequestsInRemovedFilesAreEnqueued(String removed) throws IOException {
        Endpoint out = target.endpoint("sensor");
        send(out, 1, 1);

        Disk.deleteTree(sandbox.directory().resolve(removed));
        // Its successor's files, at the same paths, must be left alone too.
        Target successor = sandbox.open().target("default");
        Region count = successor.create("count", 8);

        for (int attempt = 0; attempt < 2; attempt++) {
            assertThatThrownBy(() -> send(out, 2, 2))
                    .isInstanceOf(UnavailableException.class)
                    .hasMessageContaining("moved or replaced since it was opened");
        }
        out.close();
        sandbox.startWorker();
        try (Endpoint next = successor.endpoint("sensor")) {
            assertThat(next.add(count, 0, 7)).isEqualTo(1);
            next.flush(PATIENCE);
        }
        assertThat(count.counter(0)).isEqualTo(7);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "targets/default"})
    void theLastBytesOfRemovedRegionsAreNotReadAsCurrent(String removed) throws IOException {
        Region chosen = target.create("chosen", 8, sandbox.file("chosen.region"));
        assertThat(tail.value() + chosen.counter(0)).isZero();

        Disk.deleteTree(sandbox.directory().resolve(removed));

        eventually().untilAsserted(() -> {
            assertThatThrownBy(tail::value).isInstanceOf(UnavailableException.class);
            assertThatThrownBy(() -> chosen.counter(0)).isInstanceOf(UnavailableException.class);
        });
    }

    @Test
    void aWorkerMakesATargetsRemovedLocksAgainAndAnEndpointStillHasOneWriter() throws IOException {
        Endpoint first = target.endpoint("sensor");
        send(first, 1, 2);

        Files.delete(path("locks"));
        sandbox.startWorker();
        Endpoint second = target.endpoint("sensor");

        assertThatThrownBy(() -> send(first, 9, 9))
                .isInstanceOf(UnavailableException.class)
                .hasMessageEndingWith("locks was removed: open it again");
        first.close();
        send(second, 3, 4);
        second.flush(PATIENCE);
        assertThat(logged()).containsExactly(1, 2, 3, 4);
    }

    @Test
    void aWriterWhoseLockHasBeenRemovedFindsOutByItself() throws IOException {
        Endpoint out = target.endpoint("sensor");
        send(out, 1, 1);

        Files.delete(path("locks"));

        eventually()
                .untilAsserted(() -> assertThatThrownBy(() -> out.add(tails, 8, 1))
                        .isInstanceOf(UnavailableException.class)
                        .hasMessageEndingWith("locks was removed: open it again"));
    }

    @Test
    void aFlushThatWaitsOnRemovedFilesEndsWithAnUnknownOutcome() throws IOException {
        Endpoint out = target.endpoint("sensor");
        send(out, 1, 1);
        long flush = out.startFlush();

        moveAway(sandbox.directory());

        assertThatThrownBy(() -> out.awaitFlush(flush, PATIENCE.multipliedBy(100)))
                .isInstanceOf(UnknownOutcomeException.class)
                .hasMessageContaining(GONE);
    }

    @Test
    void aTargetThatIsRemovedAndMadeAgainIsServedAndItsOldObjectsThrow() throws IOException {
        sandbox.startWorker();
        assertServed(target);

        moveAway(path(""));
        assertServed(sandbox.open().target("default"));

        assertThatThrownBy(() -> target.create("other", 8))
                .isInstanceOf(UnavailableException.class)
                .hasMessageContaining("target default has been dropped, moved or replaced");
        assertThatThrownBy(() -> target.endpoint("sensor")).isInstanceOf(UnavailableException.class);
        assertThatThrownBy(() -> target.pause(PATIENCE)).isInstanceOf(UnavailableException.class);
        assertThat(rdmo("region", "list")).contains("probe").doesNotContain("tails");
    }

    @Tag("slow")
    @Test
    void aControlFileThatIsWipedUnderTheWorkerHaltsOnlyItsTarget() throws IOException {
        sandbox.expectError("target default is halted");
        sandbox.startWorker();
        assertServed(target);

        Stored.write(path("control"), 16, new byte[1000]);

        eventually().until(() -> !sandbox.logged("target default is halted").isEmpty());
        assertServed(sandbox.open().target("neighbour"));
        assertThat(rdmo("target", "drop", "default", "--force")).contains("dropped target default");
        assertServed(sandbox.open().target("default"));
    }
}
