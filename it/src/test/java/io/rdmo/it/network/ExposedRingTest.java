package io.rdmo.it.network;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.Endpoint;
import io.rdmo.FabricOptions;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.RingReader;
import io.rdmo.Target;
import io.rdmo.UnavailableException;
import io.rdmo.internal.cli.Commands;
import io.rdmo.internal.memory.Layouts;
import io.rdmo.internal.memory.RingLayout;
import io.rdmo.internal.os.Boot;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Hold;
import io.rdmo.internal.store.TargetStore;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A ring on another host than its worker tells its readers all that one on the worker's host does. */
@Tag("slow")
class ExposedRingTest extends Fixture {
    private Path file;
    private Rdmo host;
    private Target target;
    private Region ring;

    @BeforeEach
    void makeFile() throws IOException {
        file = regionFile("events", 4096);
    }

    /** The worker misses the region whenever its host leaves, but says so only if it looks in time. */
    @AfterEach
    void leave() {
        sandbox.expectError("target default is");
        host.close();
        eventually().until(() -> !sandbox.logged("is not exposed").isEmpty());
    }

    private void expose() {
        host = connect();
        target = host.target("default");
        ring = target.exposeRing("events", file);
    }

    private void push(String endpoint) {
        try (Endpoint out = target.endpoint(endpoint)) {
            out.push(ring, endpoint.getBytes(UTF_8));
            out.flush(PATIENCE);
        }
    }

    private List<String> authors() {
        List<String> authors = new ArrayList<>();
        try (RingReader reader = ring.reader()) {
            while (reader.next()) {
                authors.add(reader.endpoint());
            }
        }
        return authors;
    }

    private void assertHeldUntilResumed() {
        eventually()
                .untilAsserted(() -> assertThatThrownBy(this::authors)
                        .isInstanceOf(UnavailableException.class)
                        .hasMessageContaining("is held"));
        assertThat(Commands.run(sandbox.directory(), "resume").status()).isZero();
        eventually()
                .ignoreException(UnavailableException.class)
                .until(() -> authors().equals(List.of("first")));
    }

    @Test
    void aReplacementWorkerGivesOldRecordsNoNameAndTheSameWorkerKeepsThem() throws IOException {
        Worker lost = startWorker(LONG_LEASE);
        expose();
        push("first");
        host.close();
        expose();
        assertThat(authors()).containsExactly("first");
        long id;
        try (Counters counters =
                sandbox.store().target("default").endpoint("first").counters()) {
            id = counters.id();
        }
        host.close();
        lost.close();

        address = sandbox.own(Worker.builder()
                        .listen("127.0.0.1:0", FabricOptions.defaults())
                        .start(sandbox.file("replacement")))
                .address()
                .orElseThrow();
        expose();
        push("second");

        assertThat(authors()).containsExactly("#" + (id + (1L << 39)), "second");
    }

    @Test
    void aFileThatIsRenamedWhileExposedIsExposedAgainToTheNextWorker() throws IOException {
        Worker first = startWorker(LONG_LEASE);
        expose();
        Path renamed = Files.move(file, sandbox.file("renamed.region"));
        first.close();

        startWorker(LONG_LEASE);
        push("first");

        Files.move(renamed, file);
        assertThat(authors()).containsExactly("first");
    }

    @Test
    void aRingThatPowerLossHasTornHoldsItsTargetAndResumeMendsIt() throws IOException {
        startWorker(LONG_LEASE);
        expose();
        push("first");
        host.close();
        try (RandomAccessFile header = new RandomAccessFile(file.toFile(), "rw")) {
            header.seek(RingLayout.UNFORCED_BOOT);
            header.writeLong(0x0b007);
            // The page of its record never reached the disk.
            header.seek(RingLayout.DATA);
            header.writeLong(0);
        }

        expose();

        assertThat(sandbox.store().target("default").control().hold()).contains(Hold.REBOOT);
        assertHeldUntilResumed();
    }

    @Test
    void aHoldOfTheTargetReachesTheRingsHost() throws IOException {
        startWorker(LONG_LEASE);
        expose();
        push("first");
        TargetStore store = sandbox.store().target("default");

        store.hold(Hold.FAILED_FORCE);

        assertHeldUntilResumed();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theFileIsStampedForAsLongAsItIsWrittenWithoutForcing(boolean sync) throws IOException {
        startWorker(Worker.builder().sync(sync), LONG_LEASE);
        expose();

        assertThat(word(RingLayout.UNFORCED_BOOT)).isEqualTo(sync ? 0 : Boot.id());
        assertThat(word(RingLayout.WRITTEN_INODE)).isEqualTo(Files.getAttribute(file, "unix:ino"));
        host.close();
        assertThat(List.of(word(RingLayout.UNFORCED_BOOT), word(RingLayout.WRITTEN_INODE)))
                .containsOnly(0L);
    }

    private long word(int offset) throws IOException {
        return MemorySegment.ofArray(Files.readAllBytes(file)).get(Layouts.I64, offset);
    }

    @Test
    void theLinkBesideAnExposedFileSaysDroppedUntilTheFileIsExposedAgain() throws IOException {
        startWorker(LONG_LEASE);
        Path table = regionFile("table", 64);
        Path link = table.resolveSibling(".table.region.rdmo");
        host = connect();
        target = host.target("default");
        target.expose("table", table);

        target.dropRegion("table", PATIENCE);
        assertThat(Files.readSymbolicLink(link)).hasToString("dropped");

        target.expose("table", table);
        assertThat(Files.isSymbolicLink(link)).isFalse();
    }
}
