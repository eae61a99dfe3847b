package io.rdmo.it.network;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.FabricOptions;
import io.rdmo.NamedReader;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.RingReader;
import io.rdmo.Target;
import io.rdmo.UnavailableException;
import io.rdmo.internal.backend.RingFeed;
import io.rdmo.internal.backend.UnknownOutcome;
import io.rdmo.internal.link.Address;
import io.rdmo.internal.link.Credentials;
import io.rdmo.internal.link.LinkSettings;
import io.rdmo.internal.memory.RingLayout;
import io.rdmo.internal.remote.RemoteBackend;
import io.rdmo.internal.remote.RemoteTarget;
import io.rdmo.internal.store.ExposedLocation;
import io.rdmo.internal.store.Hold;
import io.rdmo.internal.store.ReaderStatus;
import io.rdmo.internal.store.StoredRegion;
import io.rdmo.testing.Jvm;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A third host consumes a ring that another host exposes, while the reader, the links, the worker and the host fail. */
@Tag("slow")
class ExposedConsumerTest extends RingFixture {
    private Worker worker;
    private AutoCloseable host;
    private Region owned;
    private RemoteTarget far;
    private StoredRegion farRing;

    @AfterEach
    void leave() throws Exception {
        sandbox.expectError("is not exposed");
        host.close();
        eventually().until(() -> !sandbox.logged("is not exposed").isEmpty());
    }

    private void begin() throws IOException {
        worker = startWorker(LONG_LEASE);
        expose(connect());
        reach(address, Credentials.NONE, "t", "events");
    }

    private void expose(Rdmo rdmo) {
        host = rdmo;
        owned = rdmo.target("t").exposeRing("events", Arena.ofAuto().allocate(4096, Long.BYTES));
    }

    /** On one machine a client could map the ring, so this one is told of other memory, as if it were elsewhere. */
    private void reach(String at, Credentials credentials, String target, String name) throws IOException {
        far = sandbox.own(
                        new RemoteBackend(Address.parse(at), new LinkSettings(credentials, null, null, null, PATIENCE)))
                .target(target);
        farRing = new StoredRegion(
                name,
                far.find(name).orElseThrow().shape(),
                StoredRegion.NO_FILE,
                true,
                new ExposedLocation(2, 0, "elsewhere"));
        Target local = sandbox.open().target(target);
        events = local.region(name);
        out = local.endpoint();
    }

    private static void expect(RingFeed reader, long number) throws IOException {
        assertThat(reader.next(PATIENCE.toNanos())).isTrue();
        assertThat(reader.payload().get(JAVA_LONG, 0)).isEqualTo(number);
    }

    private RingReader awaitPlace() {
        return eventually().ignoreException(UnavailableException.class).until(owned::reader, _ -> true);
    }

    private Jvm startHost(String at) throws IOException {
        Jvm process = Jvm.brief(sandbox, HostMain.class, at, Long.toString(PATIENCE.toMillis()), HostMain.RING);
        host = process;
        process.await("ready");
        return process;
    }

    @ParameterizedTest(name = "over libfabric: {0}")
    @ValueSource(booleans = {false, true})
    void aReaderSeesEachRecordOnceWhileItsLinkTheHostsLinkTheWorkerAndTheHostFail(boolean overFabric) throws Exception {
        if (overFabric) {
            useLibfabric();
        }
        worker = startWorker(LONG_LEASE);
        Relay readers = relay();
        Relay hosts = relay();
        regionFile(HostMain.RING, 1 << 18);
        Jvm process = startHost(hosts.address());
        reach(readers.address(), Credentials.NONE, Party.MAIN_TARGET, HostMain.RING);
        int stage = 6_000;
        push(5 * stage);
        Random random = new Random(16);
        try (RingFeed reader = far.consume(farRing, null)) {
            for (int number = 0; number < 5 * stage; number++) {
                expect(reader, number);
                if (random.nextInt(100) == 0) {
                    reader.release(reader.position());
                }
                if (number == stage || number == 2 * stage) {
                    Relay relay = number == stage ? readers : hosts;
                    relay.cut();
                    relay.heal();
                } else if (number == 3 * stage) {
                    worker.close();
                    worker = startWorker(LONG_LEASE);
                } else if (number == 4 * stage) {
                    process.kill();
                    startHost(hosts.address());
                }
            }
            reader.release(reader.position());
        }
        try (RingReader next = events.reader()) {
            assertThat(next.position()).isEqualTo(5L * stage * RECORD_BYTES);
            assertThat(next.next()).isFalse();
        }
    }

    @Test
    void eachReaderIsOpenOnOneHostAtATimeAndKeepsItsOwnPosition() throws IOException {
        begin();
        pushAndFlush(3);
        try (RingFeed remote = far.consume(farRing, null)) {
            assertThatThrownBy(owned::reader).hasMessageContaining("already has a reader");
            assertThatThrownBy(() -> far.consume(farRing, null)).hasMessageContaining("(the client at");
            assertThatThrownBy(() -> far.createReader(farRing, "a", false)).hasMessageContaining("with no name");
            expect(remote, 0);
            remote.release(remote.position());
        }
        try (RingReader local = owned.reader()) {
            assertThatThrownBy(() -> far.consume(farRing, null)).hasMessageContaining("already has a reader");
            assertThatThrownBy(owned::reader).hasMessageContaining("already has a reader");
            expect(local, 1);
        }

        assertThat(far.createReader(farRing, "a", false)).isTrue();
        assertThat(far.createReader(farRing, "b", true)).isTrue();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> far.consume(farRing, null))
                .withMessageContaining("(a, b)");
        try (RingFeed a = far.consume(farRing, "a");
                RingReader b = owned.reader("b")) {
            assertThatThrownBy(() -> owned.reader("a")).hasMessageContaining("is in use");
            assertThatThrownBy(() -> far.consume(farRing, "b")).hasMessageContaining("is in use");
            assertThatThrownBy(() -> far.dropReader(farRing, "a")).hasMessageContaining("is in use");
            assertThat(b.next()).isFalse();
            expect(a, 1);
            a.release(a.position());
        }
        assertThat(far.readers(farRing))
                .containsExactly(new ReaderStatus("a", 128, 64, false), new ReaderStatus("b", 192, 0, false));
        assertThat(far.dropReader(farRing, "a")).isTrue();
        assertThat(owned.readers()).containsExactly(new NamedReader("b", 192, 0, false));
    }

    @Test
    void aRecordThatIsFlushedJustBeforeAReleaseIsThereWithoutAWait() throws IOException {
        begin();
        pushAndFlush(1);
        try (RingFeed reader = far.consume(farRing, null)) {
            for (int number = 0; number < 100; number++) {
                assertThat(reader.next()).isTrue();
                assertThat(reader.payload().get(JAVA_LONG, 0)).isEqualTo(number);
                assertThat(reader.next()).isFalse();
                pushAndFlush(1);
                reader.release(reader.position());
            }
        }
    }

    @Test
    void aKilledReaderFreesItsPlaceAtOnceAndLosesNoUnreleasedRecord() throws Exception {
        begin();
        pushAndFlush(10);
        try (Jvm reader = Jvm.brief(sandbox, ReaderMain.class, address)) {
            reader.await("ready");
            eventually().until(() -> owned.bytes().get(JAVA_LONG, RingLayout.HEAD) == 3 * RECORD_BYTES);
            reader.kill();
        }

        expect(awaitPlace(), 3);
    }

    @Test
    void theHostFreesThePlaceOfALostWorkerAndTheReaderLearnsThatItWasUsed() throws IOException {
        begin();
        pushAndFlush(2);
        RingFeed away = far.consume(farRing, null);
        worker.close();
        try (RingReader rival = awaitPlace()) {
            expect(rival, 0);
            rival.release();
        }
        startWorker(LONG_LEASE);

        assertThatThrownBy(() -> away.next(PATIENCE.toNanos())).hasMessageContaining("another reader has released");
        away.close();
        try (RingFeed next = far.consume(farRing, null)) {
            expect(next, 1);
        }
    }

    @Test
    void aStoredPositionAHoldAndADropAreAsOnOneHost() throws Exception {
        begin();
        pushAndFlush(4);
        try (RingFeed reader = far.consume(farRing, null)) {
            expect(reader, 0);
            expect(reader, 1);
        }
        try (RingFeed reader = far.consume(farRing, null)) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> reader.release(3 * RECORD_BYTES))
                    .withMessageContaining("restored from a backup");
            reader.release(2 * RECORD_BYTES);
            expect(reader, 2);
            expect(reader, 3);
            assertThat(reader.next()).isFalse();

            sandbox.store().target("t").hold(Hold.FAILED_FORCE);
            assertThatThrownBy(() -> reader.next(PATIENCE.toNanos())).hasMessageContaining("is held");
            sandbox.store().target("t").resumeAsOperator();
            pushAndFlush(1);
            expect(reader, 4);

            far.dropRegion("events", PATIENCE);
            assertThatThrownBy(() -> reader.next(PATIENCE.toNanos())).isInstanceOf(RingFeed.Dropped.class);
        }
        expose(connect());
    }

    @Test
    void aReleaseThatTheHostNeverGotIsNotCalledDone() throws Exception {
        begin();
        pushAndFlush(1);
        LinkSettings impatient = new LinkSettings(Credentials.NONE, null, null, null, SHORT_LEASE);
        RingFeed reader = sandbox.own(new RemoteBackend(Address.parse(address), impatient))
                .target("t")
                .consume(farRing, null);
        expect(reader, 0);
        host.close();
        reader.release(reader.position());

        assertThatThrownBy(reader::close)
                .isInstanceOf(UnknownOutcome.class)
                .hasMessageContaining("may see the records after position 0 again");
    }

    @Test
    void aSilentHostLeavesACreateUnknownAndKeepsNoPlaceForAReaderThatWasRefused() throws Exception {
        startWorker(SHORT_LEASE);
        regionFile(HostMain.RING, 4096);
        Jvm process = startHost(address);
        reach(address, Credentials.NONE, Party.MAIN_TARGET, HostMain.RING);
        far.createReader(farRing, "a", false);
        stop(process);
        FutureTask<RingFeed> opening = new FutureTask<>(() -> far.consume(farRing, "a"));
        Thread opener = Thread.ofPlatform().start(opening);

        assertThatThrownBy(() -> far.createReader(farRing, "b", false))
                .isInstanceOf(UnknownOutcome.class)
                .hasMessageContaining("safe to ask again");
        opener.join();
        assertThatThrownBy(opening::get).hasMessageContaining("is not exposed");
        process.signal("CONT");
        eventually()
                .ignoreExceptionsInstanceOf(IOException.class)
                .untilAsserted(() -> far.consume(farRing, "a").close());
    }

    @Test
    void aGrantToReadConsumesOnlyAsANamedReaderThatExists() throws IOException {
        Path token = Files.writeString(sandbox.file("owner.token"), "the token of the owner");
        Path readToken = Files.writeString(sandbox.file("reader.token"), "the token of the reader");
        Path grants = Files.writeString(sandbox.file("grants"), "dashboard read t reader.token");
        FabricOptions options = FabricOptions.defaults().withTokenFile(token);
        address = sandbox.own(
                        Worker.builder().grants(grants).listen(address, options).start(sandbox.directory()))
                .address()
                .orElseThrow();
        expose(sandbox.own(Rdmo.connect(address, options)));
        reach(address, Credentials.read(readToken), "t", "events");
        pushAndFlush(1);

        assertThatThrownBy(() -> far.consume(farRing, null)).hasMessageContaining("limited to read");
        assertThatThrownBy(() -> far.createReader(farRing, "a", false)).hasMessageContaining("limited to read");
        assertThat(owned.createReader("a")).isTrue();
        assertThatThrownBy(() -> far.dropReader(farRing, "a")).hasMessageContaining("limited to read");
        try (RingFeed reader = far.consume(farRing, "a")) {
            expect(reader, 0);
        }
    }
}
