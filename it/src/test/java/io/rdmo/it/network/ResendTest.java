package io.rdmo.it.network;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.Endpoint;
import io.rdmo.Pointer;
import io.rdmo.Region;
import io.rdmo.Target;
import io.rdmo.UnknownOutcomeException;
import io.rdmo.internal.link.Address;
import io.rdmo.internal.link.Credentials;
import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.link.Dialer;
import io.rdmo.internal.link.Frame;
import io.rdmo.internal.link.Link;
import io.rdmo.internal.link.LinkSettings;
import io.rdmo.internal.link.LinkSetup;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.link.Role;
import io.rdmo.internal.link.Wire;
import io.rdmo.internal.ops.AddOp;
import io.rdmo.internal.ops.OpsTable;
import io.rdmo.internal.ops.RegionOperand;
import io.rdmo.internal.protocol.BatchFrames;
import io.rdmo.internal.protocol.Purpose;
import io.rdmo.internal.protocol.WriteAccess;
import io.rdmo.internal.request.BatchLayout;
import io.rdmo.internal.request.BatchWriter;
import io.rdmo.internal.store.Disk;
import io.rdmo.testing.Jvm;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.concurrent.FutureTask;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A batch reaches the queue once, whatever becomes of the links that carry it. */
class ResendTest extends Fixture {
    private static final int RECONNECTIONS = 50;

    @Test
    void aBatchThatComesAgainIsQueuedOnce() throws IOException {
        startWorker(LONG_LEASE);
        Target target = sandbox.open().target(Party.MAIN_TARGET);
        Region words = target.create("words", 8);
        long identity = sandbox.store().target(target.name()).control().identity();
        BatchWriter batch = new BatchWriter();
        RegionOperand region = new RegionOperand(OpsTable.ADD.code(), (int) words.generation());
        assertThat(AddOp.write(batch, region, 0, 1)).isNull();
        Deadline deadline = Deadline.after(PATIENCE);

        try (Link link = dial(deadline)) {
            UnaryOperator<Message> open = start -> start.put(target.name())
                    .put(identity)
                    .put("e")
                    .put(false)
                    .put("1@here")
                    .put(7)
                    .put(false);
            link.send(BatchFrames.OPEN, 1, open.apply(new Message()));
            assertThat(link.next(deadline).type()).isEqualTo(BatchFrames.OPENED);
            for (long sequence : new long[] {1, 1, 2, 1, 2, 3, 3}) {
                batch.seal(sequence, 0, (sequence - 1) * batch.length(), 0, BatchLayout.NO_CHECKPOINT);
                link.send(BatchFrames.BATCH, 1, batch.bytes(), 0, batch.length());
            }
            link.send(BatchFrames.CLOSE, 1, open.apply(new Message().put(0)));
            for (int type; (type = link.next(deadline).type()) != BatchFrames.CLOSED; ) {
                assertThat(type).isEqualTo(BatchFrames.PROGRESS);
            }
        }

        Endpoint out = target.endpoint("e");
        assertThat(out.sequence()).isEqualTo(3);
        out.flush(PATIENCE);
        assertThat(words.counter(0)).isEqualTo(3);
    }

    @SuppressWarnings("EnumOrdinal")
    private Link dial(Deadline deadline) throws IOException {
        Wire wire = Dialer.dial(Address.parse(address), Credentials.NONE, WriteAccess::lock, deadline);
        wire.send(new Message().put(Purpose.BATCHES.ordinal()), deadline);
        LinkSettings settings = new LinkSettings(Credentials.NONE, null, null, null, PATIENCE);
        return LinkSetup.dial(wire, settings, Role.SENDS_BULK, deadline);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 10_000})
    void aBatchThatWasDamagedOnTheWayIsRefusedAndNeverConfirmed(int adds) throws IOException {
        startWorker(LONG_LEASE);
        Target target = sandbox.open().target(Party.MAIN_TARGET);
        Region words = target.create("words", 8);
        long identity = sandbox.store().target(target.name()).control().identity();
        BatchWriter batch = new BatchWriter();
        for (int i = 0; i < adds; i++) {
            AddOp.write(batch, new RegionOperand(OpsTable.ADD.code(), (int) words.generation()), 0, 1);
        }
        batch.seal(1, 0, 0, 0, BatchLayout.NO_CHECKPOINT);
        batch.bytes().set(JAVA_BYTE, batch.length() / 2, (byte) 0x55);
        Deadline deadline = Deadline.after(PATIENCE);

        try (Link link = dial(deadline)) {
            BatchFrames.Open open = new BatchFrames.Open(target.name(), identity, "e", false, "1@here", 7, false);
            link.send(BatchFrames.OPEN, 1, open.addTo(new Message()));
            assertThat(link.next(deadline).type()).isEqualTo(BatchFrames.OPENED);
            link.send(BatchFrames.AWAITED, 1, batch.bytes(), 0, batch.length());
            Frame frame = link.next(deadline);
            for (; frame.type() != BatchFrames.SHUT; frame = link.next(deadline)) {
                assertThat(frame.number(0)).as("the queued volume").isZero();
            }
            Message shut = frame.message();
            assertThat(shut.flag()).as("for good").isFalse();
            assertThat(shut.text()).isEqualTo(BatchLayout.FAILS_CHECKSUM);
            assertThat(shut.number()).as("the queued volume").isZero();
        }
        assertThat(words.counter(0)).isZero();
    }

    @Test
    void theEndOfAHeavyStreamArrivesWithNoFurtherCall() throws IOException {
        startWorker(LONG_LEASE);
        Target target = sandbox.open().target(Party.MAIN_TARGET);
        target.create("log", 16 << 20);
        Pointer seen = target.create("words", 8).pointer(0, target.region("log"));
        Target remote = connect().target(target.name());
        Pointer tail = remote.region("words").pointer(0, remote.region("log"));
        Endpoint out = remote.endpoint("e").pipelineAtRiskOfLoss();
        byte[] stream = noise(16_000_000);

        for (int from = 0; from < stream.length; from += 50_000) {
            out.append(tail, stream, from, 50_000);
        }

        eventually().until(() -> seen.value() == stream.length);
        requireStart(target.region("log"), stream);
    }

    @Tag("slow")
    @ParameterizedTest(name = "over libfabric: {0}")
    @ValueSource(booleans = {false, true})
    void fiftyReconnectionsInMidStreamLoseNothingAndLeakNothing(boolean overFabric) throws IOException {
        if (overFabric) {
            useLibfabric();
        }
        startWorker(LONG_LEASE);
        Relay relay = relay();
        Target target = connect(relay.address()).target(Party.MAIN_TARGET);
        Region words = target.create("words", 8);
        Endpoint out = target.endpoint("e").pipelineAtRiskOfLoss();

        long added = addAcrossACut(relay, out, words);
        int descriptors = descriptors();
        int threads = Thread.getAllStackTraces().size();
        for (int cut = 0; cut < RECONNECTIONS; cut++) {
            added += addAcrossACut(relay, out, words);
        }

        assertThat(words.counter(0)).isEqualTo(added);
        // The old links of the first cut may have been counted too, which is far less than one for each.
        eventually().untilAsserted(() -> {
            assertThat(descriptors()).as("descriptors").isLessThan(descriptors + RECONNECTIONS / 5);
            assertThat(Thread.getAllStackTraces()).as("threads").hasSizeLessThan(threads + RECONNECTIONS / 10);
        });
    }

    private static long addAcrossACut(Relay relay, Endpoint out, Region words) throws IOException {
        long before = out.sequence();
        relay.cut();
        relay.heal();
        eventually().until(() -> {
            for (int i = 0; i < 20; i++) {
                out.add(words, 0, 1);
            }
            return relay.connections() > 0;
        });
        long added = out.sequence() - before;
        out.flush(PATIENCE);
        return added;
    }

    private static int descriptors() throws IOException {
        return Disk.list(Path.of("/proc/self/fd")).size();
    }

    @Test
    void closeWaitsUntilAWorkerHasQueuedEverything() throws Exception {
        Worker worker = startWorker(LONG_LEASE);
        Target target = connect().target(Party.MAIN_TARGET);
        Region words = target.create("words", 8);
        Endpoint out = target.endpoint("e").pipelineAtRiskOfLoss();
        worker.close();
        out.add(words, 0, 5);
        FutureTask<Void> closing = new FutureTask<>(out::close, null);
        Thread closer = Thread.ofPlatform().start(closing);
        eventually().until(() -> closer.getState() == Thread.State.TIMED_WAITING);

        startWorker(LONG_LEASE);
        closing.get();

        Endpoint next = sandbox.open().target(target.name()).endpoint("e");
        assertThat(next.sequence()).isEqualTo(1);
        next.flush(PATIENCE);
        assertThat(words.counter(0)).isEqualTo(5);
    }

    @Test
    void closeThrowsAndNamesTheRequestsIfNoWorkerComes() throws IOException {
        Worker worker = startWorker(LONG_LEASE);
        Target target = connect().target(Party.MAIN_TARGET);
        Region words = target.create("words", 8);
        Endpoint out = target.endpoint("e").pipelineAtRiskOfLoss();
        out.flush(PATIENCE);
        worker.close();
        out.add(words, 0, 1);
        awaitReason(out, "cannot reach the worker at " + address);
        out.setEnqueueTimeout(BRIEF);

        assertThatThrownBy(out::close)
                .isInstanceOf(UnknownOutcomeException.class)
                .hasMessageContainingAll(
                        "timed out after 50ms waiting to close endpoint e of target main",
                        "cannot reach the worker at " + address,
                        "requests 2 to 3 may not have been queued");
        assertThatThrownBy(out::sequence).hasMessageContaining("is closed");
    }

    @Tag("slow")
    @ParameterizedTest(name = "over libfabric: {0}")
    @ValueSource(booleans = {false, true})
    void aPipelinedPayloadOutlivesItsMemoryAndItsLink(boolean overFabric) throws Exception {
        if (overFabric) {
            useLibfabric();
        }
        Jvm worker = Jvm.brief(sandbox, WorkerMain.class, address, Long.toString(SHORT_LEASE.toMillis()));
        address = worker.await("ready ");
        Target target = connect().target(Party.MAIN_TARGET);
        byte[] payload = noise(1 << 20);
        Region log = target.create("log", 4 << 20);
        Pointer tail = target.create("words", 8).pointer(0, log);
        Endpoint out = target.endpoint("e").pipelineAtRiskOfLoss();

        try (Arena arena = Arena.ofConfined()) {
            MemorySegment lent = arena.allocateFrom(JAVA_BYTE, payload);
            out.flush(PATIENCE);
            stop(worker);
            out.append(tail, lent);
            lent.fill((byte) 0);
        }
        awaitReason(out, "it has been silent");
        worker.signal("CONT");
        out.flush(PATIENCE);

        assertThat(tail.value()).isEqualTo(payload.length);
        requireStart(log, payload);
        out.close();
        worker.finish();
    }
}
