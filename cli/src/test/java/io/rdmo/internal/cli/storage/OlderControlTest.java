package io.rdmo.internal.cli.storage;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Endpoint;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.RingReader;
import io.rdmo.internal.cli.Commands;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Hold;
import io.rdmo.testing.StorageFixture;
import io.rdmo.testing.Stored;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A target's control file goes back in time, and no record of a worker's start or stop shows that. */
class OlderControlTest extends StorageFixture {
    /** Puts the file back from before some regions were made and added to, under a worker that is then killed. */
    private void hide(int regions) throws IOException {
        sandbox.startWorker();
        sendAndClose(1, 1);
        awaitApplied(1);
        byte[] older = Files.readAllBytes(path("control"));
        try (Endpoint out = target.endpoint("sensor")) {
            for (int i = 0; i < regions; i++) {
                out.add(target.create("late" + i, 8), 0, 7);
            }
            out.flush(PATIENCE);
        }
        // The link keeps the very file that a killed worker would leave.
        Path running = Files.createLink(sandbox.file("running"), path("last-run"));
        sandbox.stopWorker();
        Files.delete(path("last-run"));
        Files.move(running, path("last-run"));
        Stored.write(path("control"), 0, older);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3})
    void itHidesNoRegionAndItsTargetIsHeldOnce(int regions) throws IOException {
        hide(regions);

        assertThat(rdmo("region", "list")).contains("late0", "late" + (regions - 1));
        assertThat(rdmo("status")).contains(Hold.COPY.explain());
        rdmo("resume");

        sandbox.startWorker();
        assertServed(target);
        assertThat(sandbox.open().target("default").region("late0").counter(0)).isEqualTo(7);
    }

    @Test
    void aRegionThatIsMadeBeforeAWorkerStartsTakesNoOthersPlace() throws IOException {
        hide(1);

        rdmo("region", "create", "late0", "--size", "8");
        rdmo("region", "create", "new", "--size", "8");

        assertThat(sandbox.open().target("default").region("late0").counter(0)).isEqualTo(7);
        assertThat(store.control().hold()).contains(Hold.COPY);
    }

    @Test
    void aRegionsFileOutlivesAnOlderCatalogueToo() throws IOException {
        byte[] control = Files.readAllBytes(path("control"));
        byte[] catalogue = Files.readAllBytes(path("catalogue"));
        Path file = target.create("late", 8).path().orElseThrow();
        Files.writeString(file, "precious");
        Stored.write(path("control"), 0, control);
        Files.write(path("catalogue"), catalogue);

        rdmo("region", "create", "late", "--size", "8");

        assertThat(file).hasContent("precious");
    }

    private long idOf(String endpoint) throws IOException {
        try (Counters counters = store.endpoint(endpoint).counters()) {
            return counters.id();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void noEndpointGetsTheIdOfAnother(boolean isResumedFirst) throws IOException {
        byte[] older = Files.readAllBytes(path("control"));
        sendAndClose(1, 1);
        Stored.write(path("control"), 0, older);
        if (isResumedFirst) {
            rdmo("resume");
        }

        try (Rdmo next = Rdmo.open(sandbox.directory())) {
            next.target("default").endpoint("other").close();
        }

        assertThat(idOf("other")).isGreaterThan(idOf("sensor"));
        assertThat(store.control().isHeld()).isEqualTo(!isResumedFirst);
    }

    @Test
    void afterARollbackNoNewEndpointGetsTheRecordsOfARingOutside() throws IOException {
        Region ring = target.createRing("events", 4096, sandbox.file("events.region"));
        byte[] snapshot = Files.readAllBytes(path("control"));
        sandbox.startWorker();
        try (Endpoint out = target.endpoint("lost")) {
            out.push(ring, record(1));
            out.flush(PATIENCE);
        }
        Instant lostAt = Instant.now();
        long lostId = idOf("lost");
        sandbox.stopWorker();
        rdmo("endpoint", "drop", "lost");
        // As in a rollback, the control file keeps its inode.
        Stored.write(path("control"), 0, snapshot);
        Files.delete(path("last-run"));
        eventually().until(() -> Duration.between(lostAt, Instant.now()).toMillis() > 50);

        target.endpoint("new").close();

        try (RingReader reader = ring.reader()) {
            assertThat(reader.next()).isTrue();
            assertThat(reader.endpoint()).isEqualTo("#" + lostId);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"control", "catalogue"})
    void aMissingFileIsNamedWithAWayOutThatWorks(String name) throws IOException {
        sendAndClose(1, 1);
        apply(1);
        Files.delete(path(name));

        for (List<String> command : List.of(List.of("region", "list"), List.of("read", "log"))) {
            assertThat(Commands.run(sandbox.directory(), command.toArray(String[]::new))
                            .err())
                    .contains(path(name) + " is missing", "restore the whole target", "rdmo target drop --force");
        }
        rdmo("target", "drop", "--force", "default");
        assertThat(path("")).doesNotExist();
    }

    @Test
    void aClientNeedsNoWorkerToMakeRemovedLocksAgain() throws IOException {
        Files.delete(path("locks"));

        rdmo("region", "create", "late", "--size", "8");

        assertThat(path("locks")).exists();
    }
}
