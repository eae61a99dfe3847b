package io.rdmo.it.network;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.Endpoint;
import io.rdmo.FabricOptions;
import io.rdmo.Pointer;
import io.rdmo.Rdmo;
import io.rdmo.RdmoException;
import io.rdmo.Region;
import io.rdmo.RingReader;
import io.rdmo.Target;
import io.rdmo.UnavailableException;
import io.rdmo.UnknownOutcomeException;
import io.rdmo.testing.Jvm;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** One connection, and the endpoints that share it. */
class ConnectionTest extends Fixture {
    private static final FabricOptions IMPATIENT = FabricOptions.defaults().withTimeout(Duration.ofMillis(200));
    private static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    @Test
    void connectSendsNothingAndACallToASilentPortTimesOut() throws IOException {
        ServerSocketChannel port = sandbox.own(ServerSocketChannel.open().bind(ANY_PORT));
        port.configureBlocking(false);
        String silent = "127.0.0.1:" + port.socket().getLocalPort();

        Rdmo rdmo = sandbox.own(Rdmo.connect(silent, IMPATIENT));

        assertThat(port.accept()).isNull();
        assertThat(clientThreads()).isEmpty();
        assertThatThrownBy(rdmo::targets)
                .isInstanceOf(UnavailableException.class)
                .hasMessageContainingAll("cannot reach the worker at " + silent, "does not answer");
    }

    @Test
    void aCallToADeadPortFailsByItsTimeout() throws IOException {
        SocketChannel neverListens = sandbox.own(SocketChannel.open().bind(ANY_PORT));
        String dead = "127.0.0.1:" + neverListens.socket().getLocalPort();
        Rdmo rdmo = sandbox.own(Rdmo.connect(dead, IMPATIENT));

        assertThatThrownBy(() -> rdmo.target("t"))
                .isInstanceOf(UnavailableException.class)
                .hasMessageContaining("cannot reach the worker at " + dead);
    }

    @Tag("slow")
    @Test
    void aPauseAndTheDropsEndByTheirOwnTimeoutWhetherTheWorkerIsSilentOrGone() throws Exception {
        Jvm worker = Jvm.brief(sandbox, WorkerMain.class, address, Long.toString(LONG_LEASE.toMillis()));
        FabricOptions tireless = FabricOptions.defaults().withTimeout(LONG_LEASE);
        Target target =
                sandbox.own(Rdmo.connect(worker.await("ready "), tireless)).target(Party.MAIN_TARGET);

        stop(worker);
        assertGivesUp(() -> target.pause(BRIEF), UnknownOutcomeException.class, "which may have acted");
        assertGivesUp(() -> target.dropRegion("r", BRIEF), UnavailableException.class, "does not answer");
        worker.kill();
        assertGivesUp(() -> target.dropEndpoint("e", BRIEF), UnavailableException.class, "cannot reach the worker");
    }

    private static void assertGivesUp(Runnable call, Class<? extends RdmoException> kind, String why) {
        assertThat(Party.begin(call))
                .failsWithin(PATIENCE)
                .withThrowableOfType(ExecutionException.class)
                .withCauseInstanceOf(kind)
                .withMessageContaining(why);
    }

    @Test
    void aWorkerWhosePortIsTakenMakesNoDirectory() throws IOException {
        address = "127.0.0.1:"
                + sandbox.own(ServerSocketChannel.open().bind(ANY_PORT))
                        .socket()
                        .getLocalPort();

        assertThatThrownBy(() -> startWorker(LONG_LEASE)).hasMessageContaining("cannot listen on " + address);
        assertThat(sandbox.directory()).doesNotExist();
    }

    @Tag("slow")
    @Test
    void anEndpointWhoseCountersAreCutShortCostsNeitherTheLinkNorTheWorker() throws IOException {
        startWorker(LONG_LEASE);
        Relay relay = relay();
        Rdmo rdmo = connect(relay.address());
        Target damaged = rdmo.target("damaged");
        Region counts = damaged.create("words", 16);
        Endpoint cut = damaged.endpoint("e").pipelineAtRiskOfLoss();
        cut.flush(PATIENCE);
        Target target = rdmo.target(Party.MAIN_TARGET);
        Region words = target.create("words", 16);
        int connections = relay.connections();

        sandbox.expectError("damaged");
        Path counters = sandbox.store().target("damaged").endpoint("e").queue().resolveSibling("counters");
        Files.write(counters, new byte[0]);
        cut.add(counts, 0, 1);
        awaitReason(cut, counters.toString());
        requireFlow(target, words);
        assertThat(relay.connections()).isEqualTo(connections);
        cut.setEnqueueTimeout(BRIEF);
        assertThatThrownBy(cut::close).hasMessageContaining("may not have been queued");
    }

    @Test
    void theLibrarysThreadsEndAtCloseEvenWhileTheyReconnect() throws IOException {
        startWorker(LONG_LEASE);
        sandbox.expectError("is not exposed");
        Relay relay = relay();
        for (boolean isCut : new boolean[] {false, true}) {
            Rdmo rdmo = connect(relay.address());
            Target target = rdmo.target("cut-" + isCut);
            target.expose("words", Arena.ofAuto().allocate(8, 8));
            target.endpoint("e").flush(PATIENCE);
            assertThat(clientThreads()).containsExactlyInAnyOrder("rdmo-link", "rdmo-expose");
            if (isCut) {
                relay.cut();
                awaitHalt(target);
            }

            rdmo.close();

            assertThat(clientThreads()).isEmpty();
        }
    }

    private static List<String> clientThreads() {
        return Thread.getAllStackTraces().keySet().stream()
                .map(Thread::getName)
                .filter(Set.of("rdmo-link", "rdmo-expose")::contains)
                .toList();
    }

    @Test
    void aFullBacklogHoldsUpNoOtherEndpoint() throws Exception {
        startWorker(Worker.builder().backlogBytes(64 << 10), LONG_LEASE);
        Target target = connect().target(Party.MAIN_TARGET);
        Region words = target.create("words", 16);
        Pointer tail = words.pointer(0, target.create("log", 1 << 20));
        Endpoint full = target.endpoint("full");
        target.pause("full", PATIENCE);
        full.append(tail, new byte[60 << 10]);
        full.setEnqueueTimeout(BRIEF);
        eventually()
                .untilAsserted(() -> assertThatThrownBy(() -> full.append(tail, new byte[8 << 10]))
                        .hasMessageContainingAll("nothing was enqueued", "65536-byte backlog"));
        long enqueued = (60 << 10) + (full.sequence() - 1) * (8 << 10);
        full.setEnqueueTimeout(PATIENCE);
        Future<?> waiting = Party.begin(() -> full.append(tail, new byte[8 << 10]));

        requireFlow(target, words);

        assertThat(waiting).isNotDone();
        target.resume("full");
        waiting.get();
        full.flush(PATIENCE);
        assertThat(tail.value()).isEqualTo(enqueued + (8 << 10));
    }

    @Tag("slow")
    @Test
    void aFullRingHoldsUpNoOtherEndpoint() throws Exception {
        startWorker(LONG_LEASE);
        Target target = connect().target(Party.MAIN_TARGET);
        Region words = target.create("words", 16);
        Region ring = target.createRing("ring", 1024);
        Endpoint full = target.endpoint("full");
        for (int i = 1; i <= 100; i++) {
            full.push(ring, Steps.record(i));
        }
        awaitReason(full, "is full");
        Future<?> waiting = Party.begin(() -> full.flush(PATIENCE));

        requireFlow(target, words);

        assertThat(waiting).isNotDone();
        RingReader reader = sandbox.open().target(target.name()).region("ring").reader();
        for (int i = 1; i <= 100; i++) {
            assertThat(reader.next(PATIENCE)).isTrue();
            assertThat(reader.payload().toArray(JAVA_BYTE)).isEqualTo(Steps.record(i));
            reader.release();
        }
        waiting.get();
    }

    private static void requireFlow(Target target, Region words) {
        try (Endpoint other = target.endpoint("other")) {
            for (int i = 0; i < 100; i++) {
                other.add(words, 8, 1);
                other.flush(PATIENCE);
            }
        }
        assertThat(words.counter(8)).isEqualTo(100);
    }

    @Tag("slow")
    @Test
    void manyThreadsEachHaveTheirOwnStreamInOrder() throws Exception {
        startWorker(LONG_LEASE);
        Target target = connect().target(Party.MAIN_TARGET);
        Region words = target.create("words", 4096);
        List<Future<?>> writers = new ArrayList<>();
        for (int i = 0; i < 16; i++) {
            int writer = i;
            writers.add(Party.begin(() -> write(target, words, writer)));
        }
        for (Future<?> writer : writers) {
            writer.get();
        }
    }

    /** Mixes copies, loans, flushes and reopening, each of which waits on the link in its own way. */
    private static void write(Target target, Region words, int writer) {
        byte[] all = noise((2 << 20) + writer);
        MemorySegment source = Arena.ofAuto().allocateFrom(JAVA_BYTE, all);
        Region log = target.create("log-" + writer, all.length);
        Pointer tail = words.pointer(8L * writer, log);
        Random random = new Random(writer);
        Endpoint out = target.endpoint("e" + writer);
        for (int sent = 0, length; sent < all.length; sent += length) {
            int choice = random.nextInt(100);
            length = Math.min(all.length - sent, choice == 0 ? 300 << 10 : 1 + random.nextInt(4096));
            out.append(tail, source.asSlice(sent, length));
            if (choice == 1) {
                out.close();
                out = target.endpoint("e" + writer);
            } else if (choice > 85) {
                out.flush(PATIENCE);
            }
        }
        out.flush(PATIENCE);
        assertThat(tail.value()).isEqualTo(all.length);
        requireStart(log, all);
    }
}
