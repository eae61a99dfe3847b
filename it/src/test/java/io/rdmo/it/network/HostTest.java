package io.rdmo.it.network;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.InstanceOfAssertFactories.STRING;

import io.rdmo.Endpoint;
import io.rdmo.FabricOptions;
import io.rdmo.PendingException;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.RingReader;
import io.rdmo.Scatter;
import io.rdmo.Target;
import io.rdmo.UnavailableException;
import io.rdmo.internal.link.Address;
import io.rdmo.internal.link.Credentials;
import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.link.Dialer;
import io.rdmo.internal.link.Link;
import io.rdmo.internal.link.LinkSettings;
import io.rdmo.internal.link.LinkSetup;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.link.Role;
import io.rdmo.internal.link.Wire;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.protocol.ExposeFrame;
import io.rdmo.internal.protocol.Purpose;
import io.rdmo.internal.protocol.WriteAccess;
import io.rdmo.internal.store.Control;
import io.rdmo.internal.store.Disk;
import io.rdmo.testing.Jvm;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A target whose memory is on a host that stops, goes away, or is replaced. */
class HostTest extends Fixture {
    private Worker worker;
    private Target target;
    private Endpoint out;

    private void begin(Duration lease) throws IOException {
        worker = startWorker(Worker.builder().threads(1), lease);
        target = connect().target(Party.MAIN_TARGET);
        out = target.endpoint("e");
    }

    private Jvm startHost(String... regions) throws IOException {
        Stream<String> common = Stream.of(address, Long.toString(PATIENCE.toMillis()));
        Jvm host = Jvm.brief(
                sandbox,
                HostMain.class,
                Stream.concat(common, Stream.of(regions)).toArray(String[]::new));
        host.await("ready");
        return host;
    }

    /** Returns once the worker is in the middle of a write that the host cannot answer. */
    private void writeToStopped(Jvm host, Region region, byte[] bytes) throws Exception {
        out.flush(PATIENCE);
        Control control = sandbox.store().target(target.name()).control();
        stop(host);
        out.scatter(new Scatter().put(region, 0, bytes));
        eventually()
                .until(() -> control.isGroupOpen() || control.haltReason().get().isPresent());
    }

    @Tag("slow")
    @Test
    void aStoppedHostHoldsUpNeitherAnotherTargetNorTheWorkersStop() throws Exception {
        begin(LONG_LEASE);
        regionFile("table", 4096);
        Jvm host = startHost("table");
        Region table = target.region("table");
        writeToStopped(host, table, noise(4096));

        Target other = connect().target("other");
        Region words = other.expose("words", Arena.ofAuto().allocate(8, 8));
        try (Endpoint flowing = other.endpoint("e")) {
            for (int i = 0; i < 100; i++) {
                flowing.add(words, 0, 1);
                flowing.flush(PATIENCE);
            }
        }
        assertThat(words.counter(0)).isEqualTo(100);
        other.dropRegion("words", PATIENCE);
        Future<?> stopping = Party.begin(worker::close);
        try {
            assertThat(stopping).succeedsWithin(PATIENCE);
        } finally {
            host.signal("CONT");
        }

        sandbox.expectError("is not exposed");
        startWorker(LONG_LEASE);
        out.flush(PATIENCE);
        requireStart(table, noise(4096));
        host.finish();
        awaitHalt(target);
    }

    @Tag("slow")
    @Test
    void aHostThatWasReplacedWhileSilentIsLockedOutAndChangesNothing() throws Exception {
        begin(SHORT_LEASE);
        sandbox.expectError("is not exposed");
        regionFile(HostMain.RING, 4096);
        regionFile("table", 4096);
        Jvm host = startHost("table", HostMain.RING);
        Region old = target.region("table");
        RingReader oldReader = target.region(HostMain.RING).reader();
        MemorySegment memory = Arena.ofAuto().allocate(4096, 8);
        MemorySegment ringMemory = Arena.ofAuto().allocate(4096, 8);
        assertThatThrownBy(() -> target.expose("table", memory)).hasMessageContaining("is exposed already");
        writeToStopped(host, old, noise(4096));

        eventually()
                .ignoreException(UnavailableException.class)
                .until(() -> target.exposeRing(HostMain.RING, ringMemory), _ -> true);
        Region table = eventually()
                .ignoreException(UnavailableException.class)
                .until(() -> target.expose("table", memory), _ -> true);
        Endpoint heir = target.endpoint("heir");
        heir.add(table, 0, 7);
        heir.flush(PATIENCE);
        host.signal("CONT");

        assertThatThrownBy(() -> oldReader.next(PATIENCE)).hasMessageContaining("has been dropped");
        host.finish();
        heir.add(old, 0, 100);
        heir.add(table, 0, 1);
        assertThatThrownBy(() -> heir.flush(PATIENCE)).hasMessageContaining("STALE_REGION");
        assertThat(target.region("table")).isEqualTo(table).isNotEqualTo(old);
        requireStart(table, Arrays.copyOf(new byte[] {8}, 4096));
    }

    @Tag("slow")
    @Test
    void aPauseIsNotConfirmedWhileAWriteToASilentHostCanStillLand() throws Exception {
        begin(SHORT_LEASE);
        sandbox.expectError("is not exposed");
        regionFile("table", 4096);
        Jvm host = startHost("table");
        Region table = target.region("table");
        writeToStopped(host, table, noise(4096));
        awaitHalt(target);

        assertThatThrownBy(() -> target.pause(Duration.ofMillis(300)))
                .isInstanceOf(PendingException.class)
                .hasMessageContainingAll("the pause of target main", "region table", "is not exposed");

        host.signal("CONT");
        target.pause(PATIENCE);
        requireStart(table, noise(4096));
        host.finish();
    }

    @Test
    void aPauseWhileTheHostIsAwayStandsWhenItComesBack() throws IOException {
        begin(LONG_LEASE);
        sandbox.expectError("is not exposed");
        Path file = regionFile("words", 8);
        Rdmo host = connect();
        host.target(target.name()).expose("words", file);
        Region words = target.region("words");
        out.add(words, 0, 1);
        out.flush(PATIENCE);
        host.close();
        awaitHalt(target);
        out.add(words, 0, 1);

        target.pause(PATIENCE);
        connect().target(target.name()).expose("words", file);

        awaitReason(out, "the target is paused");
        assertThat(words.counter(0)).isEqualTo(1);
        target.resume();
        out.flush(PATIENCE);
        assertThat(words.counter(0)).isEqualTo(2);
    }

    @Test
    void aHostThatLeavesIsLoggedOnceWithTheReason() throws IOException {
        begin(LONG_LEASE);
        sandbox.expectError("is not exposed");
        Path file = regionFile("words", 8);
        Rdmo host = connect();
        host.target(target.name()).expose("words", file);
        out.add(target.region("words"), 0, 1);
        out.flush(PATIENCE);
        host.close();
        awaitHalt(target);
        // Each has the worker try the target again, and the second is confirmed only after the first attempt.
        target.pause(PATIENCE);
        target.pause("e", PATIENCE);

        assertThat(sandbox.logged("is not exposed")).singleElement(STRING).contains("is not exposed (");
    }

    @Test
    void anExposureOutlastsAWorkerThatComesBackWithTheWrongToken() throws IOException {
        FabricOptions right = withToken("the-right-token-of-this-test");
        Worker first = startWorker(right);
        Region words = sandbox.own(Rdmo.connect(address, right))
                .target(Party.MAIN_TARGET)
                .expose("words", Arena.ofAuto().allocate(8, 8));
        first.close();
        sandbox.expectError("is not exposed");
        sandbox.expectError("it has another token");
        Worker wrong = startWorker(withToken("the-wrong-token-of-this-test"));
        eventually().until(() -> !sandbox.logged("it has another token").isEmpty());
        wrong.close();

        startWorker(right);
        Target near = sandbox.open().target(Party.MAIN_TARGET);
        Endpoint writer = near.endpoint("e");
        writer.add(near.region("words"), 0, 1);
        writer.flush(PATIENCE);
        assertThat(words.counter(0)).isOne();
    }

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aHostLetsGoOfItsMemoryWhenItsTargetIsDroppedOrRemoved(boolean byHand) throws IOException {
        startWorker(LONG_LEASE);
        connect().target("doomed").expose("words", Arena.ofAuto().allocate(8, 8));
        BooleanSupplier isExposed = () -> Thread.getAllStackTraces().keySet().stream()
                .anyMatch(thread -> thread.getName().equals("rdmo-expose"));
        assertThat(isExposed.getAsBoolean()).isTrue();

        if (byHand) {
            Disk.removeDirectory(sandbox.directory().resolve("targets/doomed"));
        } else {
            sandbox.open().dropTarget("doomed", PATIENCE);
        }

        eventually().until(() -> !isExposed.getAsBoolean());
    }

    private FabricOptions withToken(String token) throws IOException {
        return FabricOptions.defaults()
                .withTimeout(PATIENCE)
                .withTokenFile(Files.writeString(sandbox.file(token), token));
    }

    private Worker startWorker(FabricOptions options) throws IOException {
        Worker started = sandbox.own(Worker.builder().listen(address, options).start(sandbox.directory()));
        address = started.address().orElseThrow();
        return started;
    }

    @Tag("slow")
    @Test
    void anExposureThatTheWorkerCannotRecordIsToldWhy() throws IOException {
        startWorker(LONG_LEASE);
        Target far = connect().target(Party.MAIN_TARGET);
        long identity = sandbox.store().target(far.name()).control().identity();
        sandbox.own(sandbox.store().target(far.name()).catalogue().edit());

        Deadline deadline = Deadline.after(PATIENCE);
        Wire wire = Dialer.dial(Address.parse(address), Credentials.NONE, WriteAccess::lock, deadline);
        wire.send(new Message().put(List.of(Purpose.values()).indexOf(Purpose.MEMORY)), deadline);
        LinkSettings settings = new LinkSettings(Credentials.NONE, null, null, null, PATIENCE);
        try (Link link = LinkSetup.dial(wire, settings, Role.SERVES_MEMORY, deadline)) {
            Message exposeFrame =
                    new Message().put(far.name()).put(identity).put("words").put(8);
            exposeFrame.put(RegionShape.Kind.PLAIN.code()).put("").put(1).put(1).put("1@here");
            link.send(
                    ExposeFrame.FRAME,
                    0,
                    exposeFrame.put(7).put(0).put(0).put(0).put(""));
            Message answer = link.next(deadline).message();
            assertThat(answer.number()).as("the kind that is tried again").isEqualTo(3);
            assertThat(answer.text()).contains("in the middle of making, growing or dropping a region");
        }
    }
}
