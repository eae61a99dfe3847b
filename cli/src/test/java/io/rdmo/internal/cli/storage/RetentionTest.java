package io.rdmo.internal.cli.storage;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.RefusedException;
import io.rdmo.Scatter;
import io.rdmo.UnavailableException;
import io.rdmo.internal.cli.Commands;
import io.rdmo.internal.engine.GroupRecord;
import io.rdmo.internal.queue.QueueReader;
import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.request.Progress;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.Hold;
import io.rdmo.internal.store.Position;
import io.rdmo.testing.Cells;
import io.rdmo.testing.Replays;
import io.rdmo.testing.StorageFixture;
import io.rdmo.testing.Stored;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Applied history stays within its limit, and an endpoint's backlog within its own. */
class RetentionTest extends StorageFixture {
    private static final int RETAINED = 4 * MIB;
    /** A step of history, and what the queue and the journal each find ahead of their writers. */
    private static final int SLACK = 6 * MIB;

    private static final int BLOCK = MIB / 4;

    private void startWorker(long retainBytes) {
        sandbox.startWorker(Worker.builder().retainBytes(retainBytes));
    }

    /** Makes history that leaves the log alone. */
    private void churn(Endpoint out, int bytes) {
        Scatter block = new Scatter().put(log, MIB, new byte[BLOCK]);
        for (int sent = 0; sent < bytes; sent += BLOCK) {
            out.scatter(block);
            out.flush(PATIENCE);
        }
    }

    /** Has another endpoint push all earlier history out, until that has had its effect. */
    private void churnUntil(Callable<Boolean> effect) {
        try (Endpoint busy = target.endpoint("busy")) {
            eventually().until(() -> {
                churn(busy, MIB);
                store.announce();
                return effect.call();
            });
        }
    }

    private long allocated() throws IOException, InterruptedException {
        return Stored.allocatedBytes(path("endpoints")) + Stored.allocatedBytes(store.journal());
    }

    /** Reads the queue of {@code sensor}, from the first request that the retained journal names to its end. */
    private void assertHistoryIsReadable() throws IOException {
        try (Counters counters = store.endpoint("sensor").counters()) {
            Stored.Place oldest = Stored.entries(store.journal()).getFirst();
            byte[] record = Stored.read(oldest.file(), oldest.offset() + 24, oldest.length() - 24);
            Progress from = new Progress();
            from.sequence = GroupRecord.read(MemorySegment.ofArray(record))
                            .runs()
                            .getFirst()
                            .firstSequence()
                    - 1;
            try (QueueReader reader = new QueueReader(queue(), counters, from, Runnable::run, () -> {})) {
                BatchCursor batch = new BatchCursor();
                while (reader.next(batch)) {
                    reader.release();
                }
                assertThat(reader.sequence()).isEqualTo(counters.tail().sequence());
            }
        }
    }

    @Tag("slow")
    @Test
    void theNewestHistoryIsKeptWholeWithinTheLimitAcrossRollsAndRestarts() throws IOException {
        Endpoint out = target.endpoint("sensor");
        Counters counters = sandbox.own(store.endpoint("sensor").counters());
        for (int round = 1; round <= 7; round++) {
            startWorker(RETAINED);
            send(out, round, round);
            churn(out, 5 * RETAINED);
            eventually().untilAsserted(() -> assertThat(allocated()).isLessThan(RETAINED + SLACK));
            sandbox.stopWorker();

            // The limit counts the journal and a file's overhead too.
            assertThat(counters.tail().volume() - counters.expiredVolume()).isGreaterThan(RETAINED - BLOCK);
            assertThat(Disk.list(store.journal()).stream()
                            .map(file -> Integer.valueOf(file.getFileName().toString()))
                            .toList())
                    .doesNotContain(1)
                    .satisfies(kept -> assertThat(kept.getLast() - kept.getFirst() + 1)
                            .as("with none missing")
                            .isEqualTo(kept.size()));
            assertHistoryIsReadable();
        }

        assertThat(counters.newestFile()).isEqualTo(3);
        assertThat(Stored.queueFiles(queue())).singleElement().asString().endsWith("0015V.cq4");
        assertThat(logged()).isEqualTo(numbers(1, 7));
    }

    /** Leaves all of it in one file of the journal, and no worker. */
    private void makeHeavyFile() {
        sandbox.startWorker();
        try (Endpoint out = target.endpoint("sensor")) {
            send(out, 1, 3);
            churn(out, 6 * RETAINED);
        }
        sandbox.stopWorker();
    }

    private void awaitOnlyTheNewestHistory() throws IOException {
        eventually().untilAsserted(() -> assertThat(allocated()).isLessThan(RETAINED + SLACK));
        sandbox.stopWorker();
        try (Counters counters = store.endpoint("sensor").counters()) {
            assertThat(counters.tail().volume() - counters.expiredVolume())
                    .isBetween((long) RETAINED - BLOCK, (long) RETAINED + 2 * BLOCK);
        }
    }

    @Test
    void aSmallerLimitFreesHistoryThoughNoRequestComesAndTheRestReadsWhole() throws IOException {
        makeHeavyFile();

        startWorker(RETAINED);

        awaitOnlyTheNewestHistory();
        Path export = sandbox.file("export");
        assertThat(Commands.run(sandbox.directory(), "export", export.toString()))
                .satisfies(
                        result -> assertThat(result.status()).as(result.err()).isZero());
        for (Path directory : List.of(sandbox.directory(), export)) {
            Replays.assertMatch(directory, "default", "log");
            assertThat(Commands.run(directory, "inspect").out())
                    .contains("scatter")
                    .doesNotContain("append");
        }
    }

    @Test
    void aWorkerThatDiesAsItFreesPartOfAFileLeavesTheRestToTheNext() throws IOException {
        makeHeavyFile();
        List<Stored.Place> entries = Stored.entries(store.journal());
        long oldest = Position.of(1, entries.get(entries.size() - 2).offset());
        store.control().setOldestEntry(oldest);

        sandbox.startWorker();

        eventually().untilAsserted(() -> assertThat(allocated()).isLessThan(SLACK));
        Replays.assertMatch(sandbox.directory(), "default");
    }

    @Test
    void aHaltedTargetsHistoryExpiresAndAHeldOnesStays() throws Exception {
        makeHeavyFile();
        Files.delete(tails.path().orElseThrow());
        store.hold(Hold.REBOOT);
        sandbox.expectError("the file of region tails, is missing");

        startWorker(RETAINED);
        sandbox.stopWorker();
        assertThat(allocated()).isGreaterThan(6 * RETAINED);

        store.resumeAsOperator();
        startWorker(RETAINED);
        awaitOnlyTheNewestHistory();
    }

    @Test
    void whatAPausedEndpointHasQueuedOutlivesAllItsHistory() throws IOException {
        startWorker(0);
        sendAndClose(1, 100);
        Endpoint out = target.endpoint("sensor");
        send(out, 101, 200);
        awaitApplied(200);
        target.pause("sensor", PATIENCE);
        send(out, 201, 300);
        out.close();
        sendAndClose(301, 400);

        churnUntil(() -> !Files.exists(queue().resolve("000000001")));
        sandbox.stopWorker();
        sendAndClose(401, 500);
        startWorker(0);
        churn(target.endpoint("busy"), 4 * MIB);

        assertThat(logged()).isEqualTo(numbers(1, 200));
        target.resume("sensor");
        awaitApplied(500);
        assertThat(logged()).isEqualTo(numbers(1, 500));
    }

    @Test
    void aSlowWritersFileIsPunchedAndItGoesOnIntoTheNext() throws IOException, InterruptedException {
        Endpoint out = target.endpoint("sensor");
        send(out, 1, 1000);
        long before = Stored.allocatedBytes(queue());
        startWorker(0);
        awaitApplied(1000);

        churnUntil(() -> Stored.allocatedBytes(queue()) < before - 900 * RECORD_BYTES);

        send(out, 1001, 1010);
        churn(out, 64 * MIB);
        send(out, 1011, 1020);
        out.flush(PATIENCE);
        assertThat(logged()).isEqualTo(numbers(1, 1020));
        assertThat(sandbox.own(store.endpoint("sensor").counters()).newestFile())
                .isEqualTo(2);
        assertThat(Disk.list(queue())).as("parts").hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aClosedEndpointKeepsItsCheckpointAndRefusalsWithNoQueueFile(boolean reboots) throws IOException {
        try (Endpoint out = target.endpoint("sensor")) {
            send(out, 1, 3);
            out.append(tails.pointer(8, log).slice(0, 2), record(0));
        }
        startWorker(0);

        churnUntil(() -> Disk.list(queue()).isEmpty());
        sandbox.stopWorker();
        if (reboots) {
            Cells.set(countersFile(), Cells.COUNTERS_BOOT, Cells.ANOTHER_BOOT);
        }
        startWorker(0);

        Endpoint out = target.endpoint("sensor");
        assertThat(out.sequence()).isEqualTo(4);
        assertThat(out.checkpoint()).hasValue(3);
        send(out, 4, 5);
        RefusedException standing = assertThrows(RefusedException.class, () -> out.flush(PATIENCE));
        assertThat(standing).hasMessageStartingWith("append 4 of sensor refused: REGION_FULL");
        assertThat(logged()).isEqualTo(numbers(1, 5));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anUnnamedEndpointVanishesWithItsHistory(boolean writerDies) throws IOException {
        Endpoint out = target.endpoint();
        send(out, 1, 3);
        out.close();
        try (Counters counters = store.endpoint(out.name()).counters()) {
            counters.setOpen(writerDies);
        }
        target.endpoint().close();
        startWorker(0);

        churnUntil(() -> Disk.list(path("endpoints")).equals(List.of(path("endpoints/busy"))));

        assertThat(logged()).containsExactly(1, 2, 3);
        assertThatThrownBy(() -> target.endpoint(out.name())).hasMessageContaining("is gone, and is not made again");
        assertThat(store.endpointNames()).containsExactly("busy");
    }

    @Test
    void anExpiryThatACrashCutShortIsFinished() throws IOException {
        startWorker(1L << 24);
        sendAndClose(1, 3);
        awaitApplied(3);
        churnUntil(() -> Disk.list(store.journal()).size() > 2);
        sandbox.stopWorker();
        Path expired = Files.move(path("journal/000000001"), path("journal/000000001.expired"));
        assertThat(Stored.queueFiles(queue())).hasSize(1);

        sandbox.startWorker();

        eventually().until(() -> !Files.exists(expired) && Disk.list(queue()).isEmpty());
        sendAndClose(4, 4);
        awaitApplied(4);
        assertThat(logged()).isEqualTo(numbers(1, 4));
    }

    @Test
    void aDropWaitsForAnExpirySoThatItNeverReachesTheNextEndpointOfThatName() throws Exception {
        sendAndClose(1, 3);
        apply(3);
        FutureTask<Void> drop = new FutureTask<>(() -> target.dropEndpoint("sensor", PATIENCE), null);
        Thread dropper = Thread.ofPlatform().unstarted(drop);

        boolean wasKept = store.endpoint("sensor").whileKept(() -> {
            dropper.start();
            eventually().until(() -> drop.isDone() || isWaitingToRemove(dropper));
            assertThat(Stored.batches(queue())).hasSize(3);
        });
        drop.get();

        assertThat(wasKept).isTrue();
        assertThat(store.endpoint("sensor").whileKept(() -> {})).isFalse();
    }

    private boolean isWaitingToRemove(Thread dropper) throws IOException {
        try (Counters counters = store.endpoint("sensor").counters()) {
            return counters.isDropped() && dropper.getState() == Thread.State.TIMED_WAITING;
        }
    }

    @Test
    void aFullBacklogMakesCallsWaitAndLetsALargerBatchInAlone() {
        sandbox.startWorker(Worker.builder().backlogBytes(4 * RECORD_BYTES));
        target.pause(PATIENCE);
        Endpoint out = target.endpoint("sensor");
        out.setEnqueueTimeout(MOMENT);
        send(out, 1, 3);

        assertThat(assertThrows(UnavailableException.class, () -> send(out, 4, 4)))
                .hasMessageStartingWith("nothing was enqueued")
                .hasMessageContaining("4096-byte backlog")
                .hasMessageEndingWith("the target is paused");
        assertThrows(UnavailableException.class, () -> sendAsOneBatch(out, 4, 20));
        assertThat(out.sequence()).isEqualTo(3);

        out.setEnqueueTimeout(PATIENCE);
        target.resume();
        sendAsOneBatch(out, 4, 20);
        send(out, 21, 200);
        out.flush(PATIENCE);
        assertThat(logged()).isEqualTo(numbers(1, 200));
    }

    private void sendAsOneBatch(Endpoint out, int first, int last) {
        try (Batch batch = out.batch()) {
            numbers(first, last).forEach(number -> batch.append(tail, record(number)));
            batch.commit();
        }
    }
}
