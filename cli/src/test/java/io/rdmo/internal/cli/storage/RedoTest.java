package io.rdmo.internal.cli.storage;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.PendingException;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.RingReader;
import io.rdmo.Scatter;
import io.rdmo.Target;
import io.rdmo.UnavailableException;
import io.rdmo.internal.cli.Commands;
import io.rdmo.internal.os.Boot;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Hold;
import io.rdmo.internal.store.Position;
import io.rdmo.testing.Cells;
import io.rdmo.testing.Replays;
import io.rdmo.testing.StorageFixture;
import io.rdmo.testing.Stored;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Under {@code --sync}, power loss may take all that was written to regions and counters since the last sync point. */
class RedoTest extends StorageFixture {
    private static final String OWED = "may lack their latest writes";
    private static final int PROGRESS_BYTES = 4096 - Cells.COUNTERS_APPLIED;

    private byte[] progressAtSyncPoint;
    private long firstDeferred;
    private int offsetOfLastRecord;

    private void startSyncWorker() {
        sandbox.startWorker(Worker.builder().sync(true));
    }

    /** Has records 1 and 2 applied before a sync point, and each further one answered in a deferred group. */
    private void answerUpTo(int last) throws IOException {
        startSyncWorker();
        try (Endpoint out = target.endpoint("sensor")) {
            send(out, 1, 2);
            out.flush(PATIENCE);
            target.pause(PATIENCE);
            progressAtSyncPoint = Stored.read(countersFile(), Cells.COUNTERS_APPLIED, PROGRESS_BYTES);
            int before = Stored.entries(store.journal()).size();
            target.resume();
            for (int number = 3; number <= last; number++) {
                sendNotingItsPlace(out, number);
                out.flush(PATIENCE);
            }
            firstDeferred =
                    Position.of(1, Stored.entries(store.journal()).get(before).offset());
        }
        sandbox.stopWorker();
    }

    private void setDeferredIn(long boot) throws IOException {
        Cells.set(path("control"), Cells.CONTROL_FIRST_DEFERRED, firstDeferred);
        Cells.set(path("control"), Cells.CONTROL_DEFERRED_BOOT, boot);
        Cells.set(path("control"), Cells.CONTROL_DEFERRED_SHARED_BOOT, boot);
    }

    private void loseRegionsSinceSyncPoint() throws IOException {
        Stored.write(log.path().orElseThrow(), 2 * RECORD_BYTES, new byte[16 * RECORD_BYTES]);
        Stored.putLong(tails.path().orElseThrow(), 0, 2 * RECORD_BYTES);
    }

    private void cutPower() throws IOException {
        loseRegionsSinceSyncPoint();
        Stored.write(countersFile(), Cells.COUNTERS_APPLIED, progressAtSyncPoint);
        reboot();
    }

    private void reboot() throws IOException {
        setDeferredIn(Cells.ANOTHER_BOOT);
        Cells.set(countersFile(), Cells.COUNTERS_BOOT, Cells.ANOTHER_BOOT);
        // A process that starts after the reboot has mapped nothing yet.
        tails = target.region("tails");
        log = target.region("log");
        tail = tails.pointer(0, log);
    }

    private void sendNotingItsPlace(Endpoint out, int number) throws IOException {
        try (Counters counters = store.endpoint("sensor").counters()) {
            offsetOfLastRecord = Position.offset(counters.tail().end());
        }
        send(out, number, number);
    }

    private void loseQueueFromLastRecord() throws IOException {
        Stored.write(Stored.queueFiles(queue()).getLast(), offsetOfLastRecord, new byte[2 * RECORD_BYTES]);
    }

    @ParameterizedTest(name = "counters kept: {0}")
    @ValueSource(booleans = {false, true})
    void theNextWorkerWritesEveryAnsweredRequestAgainAndOnlyOnce(boolean countersAreKept) throws IOException {
        answerUpTo(6);
        if (countersAreKept) {
            loseRegionsSinceSyncPoint();
            reboot();
        } else {
            cutPower();
        }

        // Whether or not it forces its own groups. The read waits for it.
        sandbox.startWorker(Worker.builder().sync(countersAreKept));

        assertThat(logged()).isEqualTo(numbers(1, 6));
        Endpoint out = target.endpoint("sensor");
        assertThat(out.checkpoint()).hasValue(6);
        send(out, 7, 7);
        out.flush(PATIENCE);
        assertThat(logged()).isEqualTo(numbers(1, 7));
        assertThat(rdmo("status")).doesNotContain("paused", "gap", "halted");
        Replays.assertMatch(sandbox.directory(), "default");
    }

    @Test
    void aRingsReaderNeedsNoWorkerAndTheRedoPushesNothingTwice() throws IOException {
        Region ring = target.createRing("events", MIB);
        answerUpTo(3);
        startSyncWorker();
        try (Endpoint out = target.endpoint("sensor")) {
            for (int number = 1; number <= 3; number++) {
                out.push(ring, record(number));
                out.flush(PATIENCE);
            }
        }
        sandbox.stopWorker();
        Stored.entries(store.journal()).getLast().put(4, 0);
        cutPower();

        try (RingReader reader = target.region("events").reader()) {
            for (int number = 1; number <= 3; number++) {
                assertThat(reader.next()).isTrue();
                assertThat(reader.payload().toArray(JAVA_BYTE)).isEqualTo(record(number));
            }
            startSyncWorker();
            Endpoint out = target.endpoint("sensor");
            out.push(ring, record(4));
            out.flush(PATIENCE);

            assertThat(reader.next()).isTrue();
            assertThat(reader.payload().toArray(JAVA_BYTE)).isEqualTo(record(4));
            assertThat(reader.next()).isFalse();
        }
        assertThat(logged()).isEqualTo(numbers(1, 3));
        Replays.assertMatch(sandbox.directory(), "default");
    }

    @Test
    void groupsOfTheOldSizeAreWrittenAgainIntoARegionThatHasGrown() throws IOException {
        answerUpTo(6);
        cutPower();
        target.grow("log", 4 * MIB);

        startSyncWorker();

        assertThat(logged()).isEqualTo(numbers(1, 6));
        Endpoint out = target.endpoint("sensor");
        out.add(log, 3 * MIB, 7);
        out.flush(PATIENCE);
        assertThat(log.counter(3 * MIB)).isEqualTo(7);
        Replays.assertMatch(sandbox.directory(), "default");
    }

    @Test
    void untilThenNothingReadsOrRewritesARegionAndAPauseWaits() throws IOException {
        target.create("chosen", 8, sandbox.file("chosen.bin"));
        answerUpTo(4);
        cutPower();

        for (Runnable use : List.<Runnable>of(tail::value, log::bytes, () -> tail.set(0))) {
            assertThatThrownBy(use::run)
                    .isInstanceOf(UnavailableException.class)
                    .hasMessageContaining(OWED)
                    .hasMessageEndingWith("start a worker");
        }
        for (String command : List.of("read log", "replay --verify", "blame log --offset 0")) {
            assertThat(Commands.run(sandbox.directory(), command.split(" ")).err())
                    .as(command)
                    .contains(OWED);
        }
        assertThatThrownBy(() -> target.pause(MOMENT)).isInstanceOf(PendingException.class);
        assertThat(target.region("chosen").counter(0))
                .as("a chosen file never lags")
                .isZero();

        startSyncWorker();
        assertThat(logged()).as("though the target is paused").isEqualTo(numbers(1, 4));
    }

    @ParameterizedTest(name = "held: {0}")
    @ValueSource(booleans = {false, true})
    void anExportNeedsNoWorkerAndHasEveryAnsweredRequest(boolean isHeld) throws IOException {
        answerUpTo(5);
        cutPower();
        if (isHeld) {
            store.hold(Hold.COPY);
            assertThat(rdmo("status")).contains("may first write the last second's requests again");
        }
        Path copy = sandbox.file("export");

        Commands.run(sandbox.directory(), "export", copy.toString());

        if (isHeld) {
            assertThat(Commands.run(copy, "resume").status()).isZero();
        }
        try (Worker _ = Worker.start(copy);
                Rdmo rdmo = Rdmo.open(copy);
                Endpoint out = rdmo.target("default").endpoint("sensor")) {
            out.flush(PATIENCE);
            Target copied = rdmo.target("default");
            assertThat(records(copied.region("tails").pointer(0, copied.region("log"))))
                    .isEqualTo(numbers(1, 5));
        }
    }

    @Test
    void writesThatAreLostWithNoRebootAreWrittenAgainToo() throws IOException {
        answerUpTo(5);
        loseRegionsSinceSyncPoint();
        Stored.write(countersFile(), Cells.COUNTERS_APPLIED, progressAtSyncPoint);
        // The control file as it was last forced.
        setDeferredIn(Boot.id());
        Stored.Place lastSynced = Stored.entries(store.journal()).stream()
                .filter(entry -> entry.offset() < Position.offset(firstDeferred))
                .toList()
                .getLast();
        Cells.set(path("control"), Cells.CONTROL_NEWEST_ENTRY, Position.of(1, lastSynced.offset()));

        startSyncWorker();

        target.endpoint("sensor").flush(PATIENCE);
        assertThat(logged()).isEqualTo(numbers(1, 5));
    }

    @Tag("slow")
    @Test
    void damageBehindTheCountersThatStopsARedoCanBeSkipped() throws IOException {
        answerUpTo(4);
        Stored.batches(queue()).stream()
                .filter(batch -> batch.length() > RECORD_BYTES)
                .toList()
                .get(2)
                .put(200, 0x0bad);
        reboot();
        sandbox.expectError("is damaged");
        startSyncWorker();
        awaitStatus("halted", "--skip-damage");

        assertThat(skipDamage()).contains("the groups since the last sync point cannot be written again");

        target.endpoint("sensor").flush(PATIENCE);
        assertThat(logged()).isEqualTo(numbers(1, 4));
    }

    @Test
    void anOwnersRewriteWaitsForASyncPoint() throws IOException {
        startSyncWorker();
        Endpoint out = target.endpoint("sensor");
        int deferred = 0;
        for (int number = 1; number <= 20; number++) {
            send(out, number, number);
            out.flush(PATIENCE);
            deferred += store.syncPoints().isSynced() ? 0 : 1;

            tail.set(0);

            assertThat(store.syncPoints().isSynced()).isTrue();
        }
        assertThat(deferred).as("answers that came before their sync point").isPositive();
    }

    @Test
    void groupsThatWriteAChosenFileAreNeverDeferred() {
        Region chosen = target.create("chosen", 8, sandbox.file("chosen.bin"));
        startSyncWorker();
        Endpoint out = target.endpoint("sensor");
        for (int adds = 1; adds <= 10; adds++) {
            try (Batch batch = out.batch()) {
                batch.add(chosen, 0, 1);
                batch.commit();
            }
            eventually().until(() -> chosen.counter(0) == out.sequence());

            assertThat(store.syncPoints().isSynced()).isTrue();
        }
    }

    @ParameterizedTest(name = "paused: {0}")
    @ValueSource(booleans = {false, true})
    void afterAKillAnOwnerMakesTheSyncPointItselfAndItsRewriteOutlivesPowerLoss(boolean pauses) throws IOException {
        answerUpTo(4);
        setDeferredIn(Boot.id());

        if (pauses) {
            target.pause(MOMENT);
            Stored.putLong(tails.path().orElseThrow(), 0, RECORD_BYTES);
        } else {
            tail.set(RECORD_BYTES);
        }

        Cells.set(path("control"), Cells.CONTROL_DEFERRED_BOOT, Cells.ANOTHER_BOOT);
        Cells.set(path("control"), Cells.CONTROL_DEFERRED_SHARED_BOOT, Cells.ANOTHER_BOOT);
        startSyncWorker();
        target.resume();
        Endpoint out = target.endpoint("sensor");
        send(out, 9, 9);
        out.flush(PATIENCE);
        assertThat(records(tail)).containsExactly(1, 9);
    }

    @Test
    void afterAKillWithNoRebootNothingIsWrittenAgain() throws IOException {
        answerUpTo(4);
        setDeferredIn(Boot.id());
        Stored.putLong(tails.path().orElseThrow(), 0, RECORD_BYTES);

        startSyncWorker();

        target.endpoint("sensor").flush(PATIENCE);
        assertThat(records(tail)).containsExactly(1);
    }

    @ParameterizedTest(name = "the writer is first: {0}")
    @ValueSource(booleans = {false, true})
    void anEntryThatOutlivedItsBatchesIsErasedAndSwallowsNoNewRequest(boolean writerIsFirst) throws IOException {
        answerUpTo(4);
        long newestForced = Cells.get(path("control"), Cells.CONTROL_NEWEST_ENTRY);
        try (Endpoint lost = target.endpoint("sensor")) {
            send(lost, 5, 5);
            sendNotingItsPlace(lost, 6);
        }
        startSyncWorker();
        awaitApplied(9);
        sandbox.stopWorker();
        Stored.entries(store.journal()).getLast().put(4, 0);
        Cells.set(path("control"), Cells.CONTROL_NEWEST_ENTRY, newestForced);
        loseQueueFromLastRecord();
        cutPower();

        if (!writerIsFirst) {
            startSyncWorker();
            assertThat(tail.value()).isGreaterThanOrEqualTo(4 * RECORD_BYTES);
        }
        Endpoint out = target.endpoint("sensor");
        assertThat(out.checkpoint()).hasValue(5);
        send(out, 40, 41);
        if (writerIsFirst) {
            startSyncWorker();
        }

        out.flush(PATIENCE);
        assertThat(logged()).containsExactly(1, 2, 3, 4, 5, 40, 41);
        assertThat(rdmo("status")).doesNotContain("paused", "halted", "twice");
    }

    @Tag("slow")
    @Test
    void aRedoThatHasLostForcedBatchesHaltsUntilTheDamageIsSkipped() throws IOException {
        answerUpTo(4);
        loseQueueFromLastRecord();
        cutPower();
        sendAndClose(40, 41);
        sandbox.expectError("has lost requests that were forced to disk");

        startSyncWorker();

        awaitStatus("has lost requests that were forced to disk", "--skip-damage");
        assertThatThrownBy(tail::value).isInstanceOf(UnavailableException.class).hasMessageContaining("--skip-damage");
        assertThat(skipDamage()).contains("the groups since the last sync point cannot be written again");
        target.endpoint("sensor").flush(PATIENCE);
        assertThat(logged()).containsExactly(1, 2, 3, 40, 41);
    }

    @Test
    void afterAFailedForceTheDeferredGroupsAreWrittenAgainOnceTheHoldIsLifted() throws IOException {
        answerUpTo(4);
        setDeferredIn(Boot.id());
        store.hold(Hold.FAILED_FORCE);
        loseRegionsSinceSyncPoint();
        startSyncWorker();
        assertThat(logged()).as("for the operator's check").containsExactly(1, 2);

        rdmo("resume");

        target.endpoint("sensor").flush(PATIENCE);
        assertThat(logged()).isEqualTo(numbers(1, 4));
    }

    private void overwrite(Region table, int times) {
        startSyncWorker();
        try (Endpoint out = target.endpoint("bulk")) {
            for (int i = 0; i < times; i++) {
                out.scatter(new Scatter().put(table, 0, new byte[MIB]));
                out.flush(PATIENCE);
            }
        }
        sandbox.stopWorker();
    }

    @Tag("slow")
    @Test
    void aSmallerLimitExpiresNothingThatARedoNeeds() throws IOException {
        Region table = target.create("table", MIB);
        overwrite(table, 8);
        answerUpTo(3);
        overwrite(table, 8);
        cutPower();
        // A target that is halted expires its history too, and there no redo can come first.
        Path aside = Files.move(table.path().orElseThrow(), sandbox.file("aside"));
        sandbox.expectError("is missing");
        sandbox.startWorker(Worker.builder().retainBytes(0));
        eventually().until(() -> store.control().oldestEntry() != 0);
        assertThat(store.control().oldestEntry()).isEqualTo(firstDeferred);

        Files.move(aside, table.path().orElseThrow());

        eventually().until(store.syncPoints()::isSynced);
        assertThat(logged()).isEqualTo(numbers(1, 3));
    }
}
