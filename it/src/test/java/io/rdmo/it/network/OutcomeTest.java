package io.rdmo.it.network;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.FabricOptions;
import io.rdmo.PendingException;
import io.rdmo.Pointer;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.Target;
import io.rdmo.UnavailableException;
import io.rdmo.UnknownOutcomeException;
import io.rdmo.internal.cli.Commands;
import io.rdmo.internal.os.LockFile;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.testing.Jvm;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.LongSupplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What a remote call returns or throws is true of its requests, and following its advice applies each once. */
@Tag("slow")
class OutcomeTest extends Fixture {
    private Target target;
    private Region words;
    private Endpoint out;

    private void open(Rdmo rdmo) {
        target = rdmo.target(Party.MAIN_TARGET);
        words = target.create("words", 16);
        out = target.endpoint("e");
    }

    private EndpointStore stored(String endpoint) throws IOException {
        return sandbox.store().target(Party.MAIN_TARGET).endpoint(endpoint);
    }

    private Endpoint takeOver() {
        Target local = sandbox.open().target(Party.MAIN_TARGET);
        return eventually().ignoreException(UnavailableException.class).until(() -> local.endpoint("e"), _ -> true);
    }

    private static Throwable failureOf(Future<?> call) {
        return assertThrows(ExecutionException.class, call::get).getCause();
    }

    /** Returns once the client has seen that its link is lost. */
    private void awaitNoLink() {
        eventually()
                .untilAsserted(() -> assertThatThrownBy(() -> out.flush(BRIEF))
                        .isInstanceOf(PendingException.class)
                        .hasMessageContaining("cannot reach the worker"));
    }

    @Test
    void everyKindOfCallIsInTheWorkersQueueWhenItReturnsEvenOnAnInterruptedThread() throws IOException {
        startWorker(LONG_LEASE);
        open(connect());
        Pointer tail = words.pointer(8, target.create("log", 1 << 20));
        MemorySegment lent = Arena.ofAuto().allocate(256 << 10);
        Counters counters = sandbox.own(stored("e").counters());
        target.pause(PATIENCE);
        List<LongSupplier> calls =
                List.of(() -> out.add(words, 0, 1), () -> out.append(tail, lent), () -> out.startFlush(), () -> {
                    try (Batch batch = out.batch()) {
                        long sequence = batch.add(words, 0, 1);
                        batch.commit();
                        return sequence;
                    }
                });

        for (int round = 0; round < 20; round++) {
            boolean isInterrupted = round % 2 == 1;
            for (LongSupplier call : calls) {
                if (isInterrupted) {
                    Thread.currentThread().interrupt();
                }
                long sequence = call.getAsLong();
                assertThat(counters.tail().sequence()).isEqualTo(sequence);
                assertThat(Thread.interrupted()).isEqualTo(isInterrupted);
            }
        }
    }

    @Test
    void aBatchThatNeverLeftIsUnavailableAndMayBeCommittedAgain() throws IOException {
        Worker worker = startWorker(LONG_LEASE);
        open(connect());
        worker.close();
        awaitNoLink();
        long before = out.sequence();
        out.setEnqueueTimeout(BRIEF);

        assertThrows(UnavailableException.class, () -> out.add(words, 0, 100));
        assertThrows(UnavailableException.class, out::startFlush);
        try (Batch batch = out.batch()) {
            batch.add(words, 0, 1);
            batch.checkpoint(7);
            assertThatThrownBy(batch::commit)
                    .isInstanceOf(UnavailableException.class)
                    .hasMessageContainingAll("nothing was enqueued", "cannot reach the worker");
            assertThrows(UnavailableException.class, () -> batch.flush(BRIEF));
            assertThat(out.sequence()).isEqualTo(before);
            assertThat(out.checkpoint()).isEmpty();

            startWorker(LONG_LEASE);
            assertThat(batch.add(words, 0, 10)).isEqualTo(before + 2);
            batch.flush(PATIENCE);
        }

        assertThat(words.counter(0)).isEqualTo(11);
        assertThat(out.checkpoint()).hasValue(7);
    }

    @Test
    void aBatchThatTheWorkerTurnsAwayIsUnavailableAtOnceAndIsNeverSentAgain() throws IOException {
        startWorker(LONG_LEASE);
        open(connect());
        out.setEnqueueTimeout(LONG_LEASE);
        out.flush(PATIENCE);
        Counters counters = sandbox.own(stored("e").counters());
        target.pause(PATIENCE);
        Path queue = stored("e").queue();
        Path aside = Files.move(queue, sandbox.file("aside"));
        Files.createFile(queue);
        counters.condemnFile(counters.newestFile());

        assertThatThrownBy(() -> out.add(words, 0, 100))
                .isInstanceOf(UnavailableException.class)
                .hasMessageContainingAll("nothing was enqueued", "queue");

        Files.delete(queue);
        Files.move(aside, queue);
        target.resume();
        assertThat(out.add(words, 0, 1)).isEqualTo(2);
        out.flush(PATIENCE);
        assertThat(words.counter(0)).isOne();
    }

    @Test
    void aFlushThatCouldNotLeaveCostsCloseNothing() throws IOException {
        Worker worker = startWorker(LONG_LEASE);
        open(connect());
        out.add(words, 0, 1);
        worker.close();
        awaitNoLink();

        out.close();

        assertThat(takeOver().sequence()).isOne();
    }

    @Test
    void aCallToAStoppedWorkerIsUnknownAndOpeningAgainSettlesIt() throws Exception {
        Jvm worker = Jvm.brief(sandbox, WorkerMain.class, address, Long.toString(LONG_LEASE.toMillis()));
        address = worker.await("ready ");
        open(connect());
        out.setEnqueueTimeout(BRIEF);
        stop(worker);

        UnknownOutcomeException unknown = assertThrows(UnknownOutcomeException.class, () -> out.add(words, 0, 1));

        assertThat(unknown).hasMessageContainingAll("requests 1 to 1 may not have been queued", "open it again");
        assertThatThrownBy(() -> out.add(words, 0, 1)).hasMessageContaining("is closed");
        worker.signal("CONT");
        try (Endpoint again = target.endpoint(unknown.endpoint().orElseThrow())) {
            if (again.sequence() < unknown.sequence().orElseThrow()) {
                again.add(words, 0, 1);
            }
            again.flush(PATIENCE);
        }
        assertThat(words.counter(0)).isOne();
        worker.finish();
    }

    @Test
    void aFlushThatWasAppliedWhileItsWriterWasLockedOutIsNotUnavailable() throws IOException {
        startWorker(LONG_LEASE);
        Relay relay = relay();
        open(connect(relay.address()));
        Counters counters = sandbox.own(stored("e").counters());
        target.pause(PATIENCE);
        Future<?> flushing = Party.begin(() -> {
            try (Batch batch = out.batch()) {
                batch.add(words, 0, 1);
                batch.flush(PATIENCE);
            }
        });
        eventually().until(() -> counters.tail().sequence() == 2);

        relay.cut();
        Endpoint heir = takeOver();
        sandbox.open().target(Party.MAIN_TARGET).resume();
        heir.flush(PATIENCE);
        relay.heal();

        assertThat(failureOf(flushing))
                .isInstanceOf(UnknownOutcomeException.class)
                .hasMessageContainingAll("locked out", "the worker had queued the requests up to 2");
        assertThat(words.counter(0)).isOne();
    }

    @Test
    void aCallThatALockOutKeptFromTheQueueIsUnavailable() throws IOException {
        startWorker(LONG_LEASE);
        Relay relay = relay();
        open(connect(relay.address()));
        relay.cut();
        Endpoint heir = takeOver();
        Future<?> adding = Party.begin(() -> out.add(words, 0, 1));
        heir.flush(PATIENCE);
        heir.close();

        relay.heal();

        assertThat(failureOf(adding))
                .isInstanceOf(UnavailableException.class)
                .hasMessageContainingAll("nothing was enqueued", "locked out", "close it, and open the endpoint again");
        out.close();
        target.endpoint("e").flush(PATIENCE);
        assertThat(words.counter(0)).isZero();
    }

    @Test
    void aFlushWhoseWorkerIsReplacedByAnotherDirectorysIsUnknown() throws IOException {
        Worker worker = startWorker(LONG_LEASE);
        Rdmo rdmo = connect();
        open(rdmo);
        target.pause(PATIENCE);
        out.add(words, 0, 1);
        long flush = out.startFlush();
        worker.close();

        sandbox.own(Worker.builder().listen(address, FabricOptions.defaults()).start(sandbox.file("other")));

        assertThatThrownBy(() -> out.awaitFlush(flush, PATIENCE))
                .isInstanceOf(UnknownOutcomeException.class)
                .hasMessageContainingAll("is gone, or is another than before", "in its old directory");

        assertThatThrownBy(() -> target.endpoint("e")).hasMessageEndingWith("look the target and its regions up again");
        assertThat(Commands.run(sandbox.directory(), "inspect", "--target", target.name())
                        .out())
                .contains("add");
        Target again = rdmo.target(target.name());
        try (Endpoint next = again.endpoint("e")) {
            next.add(again.create("words", 8), 0, 1);
            next.flush(PATIENCE);
        }
        assertThat(again.region("words").counter(0)).isEqualTo(1);
    }

    @Test
    void closingAConnectionTellsOfEachEndpointThatHeldBatches() throws IOException {
        Worker worker = startWorker(LONG_LEASE);
        Rdmo rdmo = connect();
        open(rdmo);
        List<Endpoint> endpoints = List.of(out, target.endpoint("f"));
        worker.close();
        for (Endpoint endpoint : endpoints) {
            endpoint.pipelineAtRiskOfLoss().add(words, 0, 1);
            endpoint.setEnqueueTimeout(BRIEF);
        }

        UnknownOutcomeException unknown = assertThrows(UnknownOutcomeException.class, rdmo::close);

        assertThat(List.of(unknown, (UnknownOutcomeException) unknown.getSuppressed()[0]))
                .extracting(each -> each.endpoint().orElseThrow())
                .containsExactlyInAnyOrder("e", "f");
        assertThatThrownBy(rdmo::targets).hasMessageContaining("is closed");
    }

    @Test
    void anExposureWhoseAnswerIsLostIsUnknownAndMayBeRepeated() throws IOException {
        startWorker(LONG_LEASE);
        open(connect());
        MemorySegment memory = Arena.ofAuto().allocate(8, 8);
        Target impatient = sandbox.own(
                        Rdmo.connect(address, FabricOptions.defaults().withTimeout(Duration.ofSeconds(2))))
                .target(Party.MAIN_TARGET);
        sandbox.expectError("is not exposed");
        try (var _ = sandbox.store().target(Party.MAIN_TARGET).catalogue().edit()) {
            assertThatThrownBy(() -> impatient.expose("mine", memory))
                    .isInstanceOf(UnknownOutcomeException.class)
                    .hasMessageContaining("expose the same memory again");
        }
        awaitHalt(target);

        Region mine = target.expose("mine", memory);

        out.add(mine, 0, 1);
        out.flush(PATIENCE);
        assertThat(mine.counter(0)).isOne();
    }

    @Test
    void anInterruptedOpenLeavesTheNameFree() throws IOException {
        startWorker(LONG_LEASE);
        open(connect());
        Target rival = connect().target(Party.MAIN_TARGET);

        Thread.currentThread().interrupt();
        assertThrows(UnavailableException.class, () -> target.endpoint("f"));
        assertThat(Thread.interrupted()).isTrue();

        out.flush(PATIENCE);
        rival.endpoint("f").close();
    }

    @Test
    void anOpenThatHangsHoldsUpNoOtherEndpointAndLeavesTheNameFreeWhenItTimesOut() throws IOException {
        startWorker(LONG_LEASE);
        open(sandbox.own(Rdmo.connect(address, FabricOptions.defaults().withTimeout(Duration.ofSeconds(3)))));
        EndpointStore slow = stored("slow");
        try (LockFile locks = LockFile.open(slow.target().locks())) {
            // Opening waits for this lock, with the writer's in hand.
            assertThat(locks.tryLock(slow.writerLock() + 1)).isTrue();
            Future<?> opening = Party.begin(() -> target.endpoint("slow"));
            eventually().until(slow::hasWriter);

            out.add(words, 0, 1);
            out.flush(PATIENCE);
            out.close();

            assertThat(slow.hasWriter()).as("the open still hangs").isTrue();
            assertThat(failureOf(opening))
                    .isInstanceOf(UnavailableException.class)
                    .hasMessageContaining("timed out after 3s");
        }
        target.endpoint("slow").flush(PATIENCE);
    }

    /** The two writers share one test, since each waits 2 s for the stopped worker. */
    @Test
    void aWriterThatGaveUpItsLinkIsFreedByItsNextLinkOrElseItsHeirIsToldHowLongToWait() throws Exception {
        Jvm worker = Jvm.brief(sandbox, WorkerMain.class, address, Long.toString(LONG_LEASE.toMillis()));
        address = worker.await("ready ");
        open(connect());
        Pointer tail = words.pointer(8, target.create("log", 1 << 20));
        Rdmo leaver = connect();
        Target leaversTarget = leaver.target(Party.MAIN_TARGET);
        Endpoint leaving = leaversTarget.endpoint("leaving");
        Pointer leaversTail = leaversTarget.region("words").pointer(0, leaversTarget.create("other", 1 << 20));
        MemorySegment lent = Arena.ofAuto().allocate(256 << 10);
        stop(worker);

        Future<?> left = Party.begin(() -> {
            giveUpALoan(leaving, leaversTail, lent);
            leaver.close();
        });
        UnknownOutcomeException unknown = giveUpALoan(out, tail, lent);
        left.get();
        worker.signal("CONT");

        try (Endpoint again = target.endpoint("e")) {
            if (again.sequence() < unknown.sequence().orElseThrow()) {
                again.append(tail, lent);
            }
            again.flush(PATIENCE);
        }
        assertThat(tail.value()).isEqualTo(lent.byteSize());
        eventually()
                .untilAsserted(() -> assertThatThrownBy(() -> target.endpoint("leaving"))
                        .isInstanceOf(UnavailableException.class)
                        .hasMessageMatching(".*is out of reach: try again in \\d+ s, when its lease has ended"));
        worker.finish();
    }

    /** A loan that is given up costs its link, and the worker keeps the lease for the writer's return. */
    private static UnknownOutcomeException giveUpALoan(Endpoint writer, Pointer tail, MemorySegment lent) {
        Thread.currentThread().interrupt();
        UnknownOutcomeException unknown = assertThrows(UnknownOutcomeException.class, () -> writer.append(tail, lent));
        assertThat(Thread.interrupted()).isTrue();
        return unknown;
    }
}
