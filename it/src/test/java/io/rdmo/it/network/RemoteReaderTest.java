package io.rdmo.it.network;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.FabricOptions;
import io.rdmo.Pointer;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.RejectedException;
import io.rdmo.RingReader;
import io.rdmo.Target;
import io.rdmo.UnavailableException;
import io.rdmo.UnknownOutcomeException;
import io.rdmo.internal.backend.RingFeed;
import io.rdmo.internal.link.Address;
import io.rdmo.internal.link.Credentials;
import io.rdmo.internal.link.LinkSettings;
import io.rdmo.internal.memory.RingLayout;
import io.rdmo.internal.remote.RemoteBackend;
import io.rdmo.internal.remote.RemoteTarget;
import io.rdmo.internal.store.Hold;
import io.rdmo.testing.Cells;
import io.rdmo.testing.Jvm;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Readers that reach the worker's regions only through its port, while connections, workers and readers fail. */
@Tag("slow")
class RemoteReaderTest extends RingFixture {
    private Worker worker;
    private Target local;

    private void begin(Duration lease, long ringBytes) throws IOException {
        worker = startWorker(lease);
        local = sandbox.open().target("t");
        events = local.createRing("events", ringBytes);
        out = local.endpoint("out");
    }

    private RingReader readerAt(String at) {
        return connect(at).target("t").region("events").reader();
    }

    private RingReader awaitPlace() {
        return eventually().ignoreException(UnavailableException.class).until(events::reader, _ -> true);
    }

    private Jvm startReader() throws IOException {
        pushAndFlush(10);
        Jvm reader = Jvm.brief(sandbox, ReaderMain.class, address);
        reader.await("ready");
        eventually().until(() -> events.bytes().get(JAVA_LONG, RingLayout.HEAD) == 3 * RECORD_BYTES);
        return reader;
    }

    @Test
    void aKilledReaderFreesItsPlaceAtOnceAndLosesNoUnreleasedRecord() throws Exception {
        begin(LONG_LEASE, 4096);
        try (Jvm reader = startReader()) {
            assertThatThrownBy(() -> readerAt(address)).hasMessageContaining("already has a reader (the client at");
            reader.kill();
        }

        expect(awaitPlace(), 3);
    }

    @Test
    void aSilentReaderLosesItsPlaceAfterTheLeaseAndOneThatIsOnlySlowKeepsIt() throws Exception {
        begin(SHORT_LEASE, 4096);
        Region other = connect().target("t").createRing("other", 4096);
        try (RingReader slow = other.reader();
                Jvm silent = startReader()) {
            stop(silent);

            expect(awaitPlace(), 3);
            assertThatThrownBy(local.region("other")::reader).hasMessageContaining("already has a reader");
            assertThat(slow.next()).isFalse();
            silent.kill();
        }
    }

    @Test
    void aReaderSeesEachRecordOnceAcrossCutsAndRestarts() throws Exception {
        begin(LONG_LEASE, 1 << 20);
        Relay relay = relay();
        int records = 200_000;
        push(records);
        Random random = new Random(16);
        try (RingReader reader = readerAt(relay.address())) {
            for (int number = 0; number < records; number++) {
                expect(reader, number);
                if (random.nextInt(100) == 0) {
                    reader.release();
                }
                if (number % 70_000 == 69_999) {
                    worker.close();
                    worker = startWorker(LONG_LEASE);
                } else if (random.nextInt(10_000) == 0) {
                    relay.cut();
                    relay.heal();
                }
            }
            relay.cut();
            reader.release();
            relay.heal();
        }
        try (RingReader next = events.reader()) {
            assertThat(next.next()).isFalse();
        }
    }

    @Test
    void aReaderThatReleasesFarAheadOfItsCursorGoesOnFromThere() throws Exception {
        begin(LONG_LEASE, 8 << 20);
        Random random = new Random(16);
        for (int number = 0; number < 1300; number++) {
            long[] record = new long[1 + random.nextInt(1000)];
            Arrays.fill(record, -1);
            record[0] = number;
            out.push(events, MemorySegment.ofArray(record));
        }
        out.flush(PATIENCE);
        List<Long> positions = new ArrayList<>();
        try (RingReader earlier = events.reader()) {
            while (earlier.next()) {
                positions.add(earlier.position());
            }
        }

        try (RingReader reader = readerAt(address)) {
            expect(reader, 0);
            // A run follows the worker's answer to each release, so later runs reuse the buffers of unread runs.
            for (int number = 100; number <= 1200; number += 100) {
                reader.release(positions.get(number));
            }
            expect(reader, 1201);
        }
    }

    @Test
    void aReaderWhosePlaceWasUsedMeanwhileSaysSoAndSkipsNothingInSilence() throws Exception {
        begin(LONG_LEASE, 4096);
        Relay relay = relay();
        RingReader away = readerAt(relay.address());
        relay.cut();
        pushAndFlush(2);
        try (RingReader rival = awaitPlace()) {
            expect(rival, 0);
            rival.release();
        }
        relay.heal();

        assertThatThrownBy(() -> away.next(PATIENCE))
                .isInstanceOf(UnavailableException.class)
                .hasMessageContaining("another reader has released");
        away.close();
        expect(readerAt(address), 1);
    }

    @Test
    void withoutItsWorkerAReaderWaitsButNeitherCallsTheRingEmptyNorAReleaseDone() throws Exception {
        begin(LONG_LEASE, 4096);
        pushAndFlush(1);
        Rdmo impatient =
                sandbox.own(Rdmo.connect(address, FabricOptions.defaults().withTimeout(SHORT_LEASE)));
        RingReader reader = impatient.target("t").region("events").reader();
        expect(reader, 0);
        worker.close();
        reader.release();

        assertThat(reader.next(BRIEF)).isFalse();
        assertThatThrownBy(reader::next)
                .isInstanceOf(UnavailableException.class)
                .hasMessageContaining("cannot reach");
        assertThatThrownBy(reader::close)
                .isInstanceOf(UnknownOutcomeException.class)
                .hasMessageContaining("may see the records after position 0 again");
        expect(events.reader(), 0);
    }

    @Test
    void aRingThatWasDroppedDuringACutIsReportedAsDropped() throws Exception {
        begin(LONG_LEASE, 4096);
        Relay relay = relay();
        RingReader reader = readerAt(relay.address());
        relay.cut();
        local.dropRegion("events", PATIENCE);
        relay.heal();

        assertThatThrownBy(() -> reader.next(PATIENCE)).isInstanceOf(RejectedException.class);
    }

    @Test
    void aHoldStopsAReaderUntilItIsLifted() throws Exception {
        begin(LONG_LEASE, 4096);
        RingReader reader = readerAt(address);
        assertThat(reader.next()).isFalse();

        sandbox.store().target("t").hold(Hold.REBOOT);
        assertThatThrownBy(() -> reader.next(PATIENCE))
                .isInstanceOf(UnavailableException.class)
                .hasMessageContaining("is held");

        sandbox.store().target("t").resumeAsOperator();
        pushAndFlush(1);
        expect(reader, 0);
    }

    @Test
    void aWaitForAPointerOutlastsARestartOfTheWorker() throws Exception {
        begin(LONG_LEASE, 4096);
        Region log = local.create("log", 4096);
        Region far = connect().target("t").region("log");
        Pointer pointer = far.pointer(0, far);
        CompletableFuture<Long> moved =
                CompletableFuture.supplyAsync(() -> pointer.await(0, PATIENCE), Thread.ofPlatform()::start);
        assertThat(pointer.await(0, BRIEF)).isZero();

        worker.close();
        out.append(log.pointer(0, log).slice(8, 64), new byte[5]);
        startWorker(LONG_LEASE);

        assertThat(moved).succeedsWithin(PATIENCE).isEqualTo(5L);
    }

    private RemoteTarget backendAt(String at) throws IOException {
        return sandbox.own(new RemoteBackend(
                        Address.parse(at), new LinkSettings(Credentials.NONE, null, null, null, PATIENCE)))
                .target("t");
    }

    @Test
    void aRangeGoesOnFromWhereItsConnectionWasCut() throws Exception {
        begin(LONG_LEASE, 4096);
        byte[] bytes = noise(48 << 20);
        local.create("big", bytes.length).bytes().copyFrom(MemorySegment.ofArray(bytes));
        Relay relay = relay();
        RemoteTarget far = backendAt(relay.address());
        long[] seen = {0};

        far.stream(far.find("big").orElseThrow(), 0, bytes.length, (at, part) -> {
            assertThat(at).isEqualTo(seen[0]);
            assertThat(part.mismatch(MemorySegment.ofArray(bytes).asSlice(at, part.byteSize())))
                    .isEqualTo(-1);
            if (at == 0) {
                relay.cut();
                relay.heal();
            }
            seen[0] += part.byteSize();
            return true;
        });

        assertThat(seen[0]).isEqualTo(bytes.length);
        assertThat(relay.connections()).isOne();
    }

    @Test
    void aWatcherHoldsNothingUpAndIsToldWhatItMissed() throws Exception {
        begin(LONG_LEASE, 4096);
        Relay relay = relay();
        RemoteTarget far = backendAt(relay.address());
        List<Long> gaps = new ArrayList<>();
        pushAndFlush(2);
        try (RingFeed watcher =
                        far.watch(far.find("events").orElseThrow(), (from, to) -> gaps.addAll(List.of(from, to)));
                RingReader reader = events.reader()) {
            assertThat(List.of(watcher.next(), watcher.next())).containsOnly(true);
            relay.cut();
            push(200);
            for (int number = 0; number < 201; number++) {
                expect(reader, number);
                reader.release();
            }
            out.flush(PATIENCE);
            relay.heal();

            assertThat(watcher.next(PATIENCE.toNanos())).isTrue();
            assertThat(watcher.payload().get(JAVA_LONG, 0)).isEqualTo(201);
            assertThat(gaps).containsExactly(2L * RECORD_BYTES, 201L * RECORD_BYTES);
        }
    }

    @Test
    void afterPowerLossAWatcherGoesOnOnlyOnceTheRedoHasStoredTheClaim() throws Exception {
        begin(LONG_LEASE, 4096);
        Path other = local.create("other", 8).path().orElseThrow();
        Relay relay = relay();
        RemoteTarget far = backendAt(relay.address());
        pushAndFlush(1);
        try (RingFeed watcher = far.watch(far.find("events").orElseThrow(), (_, _) -> {})) {
            assertThat(watcher.next()).isTrue();
            worker.close();
            try (Worker _ = Worker.builder().sync(true).start(sandbox.directory())) {
                pushAndFlush(1);
            }
            Path control = sandbox.directory().resolve("targets/t/control");
            Cells.set(control, Cells.CONTROL_FIRST_DEFERRED, Cells.get(control, Cells.CONTROL_NEWEST_ENTRY));
            Cells.set(control, Cells.CONTROL_DEFERRED_BOOT, Cells.ANOTHER_BOOT);
            Cells.set(control, Cells.CONTROL_DEFERRED_SHARED_BOOT, Cells.ANOTHER_BOOT);
            // A missing file keeps the redo from starting.
            Path aside = Files.move(other, sandbox.file("aside"));
            sandbox.expectError("is missing");
            startWorker(LONG_LEASE);

            int before = relay.connections();
            eventually().alias("the watcher is turned away").until(() -> relay.connections() >= before + 2);

            Files.move(aside, other);
            assertThat(watcher.next(PATIENCE.toNanos())).isTrue();
            assertThat(watcher.payload().get(JAVA_LONG, 0)).isEqualTo(1);
        }
    }
}
