package io.rdmo.internal.link;

import static io.rdmo.internal.memory.Layouts.I8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What both carriers promise, on loopback. Once a link is ready, the test's thread drives both its ends. */
abstract class LinkClauses<L extends Link> {
    static final Duration PATIENCE = Duration.ofSeconds(60);
    static final Duration SHORT_LEASE = Duration.ofMillis(900);

    /** Not the address that the kernel would pick, so the worker must still know the connection for its client's. */
    static final InetAddress CLIENT = InetAddress.ofLiteral("127.0.0.2");

    static final InetAddress WORKER = InetAddress.ofLiteral("127.0.0.1");

    private final FakeLocks locks = new FakeLocks();
    final MemoryBudget budget = new MemoryBudget(14 << 20);
    L client;
    L worker;

    void connect(Duration lease) throws Exception {
        connect(settings(WORKER, lease));
    }

    void connect(LinkSettings workers) throws Exception {
        Deadline deadline = Deadline.after(PATIENCE);
        try (Listener listener =
                        Listener.open(new Address(WORKER.getHostAddress(), 0), () -> AdmissionPolicy.LOCAL, locks);
                ExecutorService thread = Executors.newSingleThreadExecutor()) {
            Future<Link> accepted = thread.submit(() -> {
                List<Wire> wires = List.of();
                while (wires.isEmpty() && !deadline.hasPassed()) {
                    wires = listener.accept(Duration.ofSeconds(1), _ -> {});
                }
                Wire wire = wires.getFirst();
                boolean usesFabric = LinkSetup.usesFabric(wire.receive(LinkSetup.REQUEST_BYTES, deadline), workers);
                return LinkSetup.accept(wire, usesFabric, workers, Role.RECEIVES_BULK, budget, deadline);
            });
            Wire wire = Dialer.dial(listener.address(), Credentials.NONE, locks, deadline);
            client = carrier().cast(LinkSetup.dial(wire, settings(CLIENT, PATIENCE), Role.SENDS_BULK, deadline));
            worker = carrier().cast(accepted.get());
        }
    }

    abstract Class<L> carrier();

    abstract LinkSettings settings(InetAddress address, Duration patience);

    @AfterEach
    void close() {
        for (Link link : new Link[] {client, worker}) {
            if (link != null) {
                link.close();
            }
        }
    }

    void until(Callable<Boolean> condition) throws Exception {
        for (Deadline deadline = Deadline.after(PATIENCE); !condition.call(); ) {
            assertThat(deadline.hasPassed()).as("it never happened").isFalse();
            client.await(100_000);
            worker.await(100_000);
        }
    }

    Frame next(Link at) throws Exception {
        Frame[] next = {null};
        until(() -> (next[0] = at.next()) != null);
        return next[0];
    }

    @Test
    void theShortestLeaseAsksForTenPollsInIt() throws Exception {
        connect(Duration.ofMillis(100));
        assertThat(Duration.ofNanos(client.tickNanos())).hasMillis(10);
    }

    @Tag("slow")
    @Test
    void heartbeatsKeepAnIdleLinkPastItsLeaseAndSilenceEndsIt() throws Exception {
        connect(SHORT_LEASE);
        long start = System.nanoTime();
        until(() -> client.next() == null
                && worker.next() == null
                && Math.min(client.heardAt() - start, worker.heardAt() - start) > SHORT_LEASE.toNanos());

        assertThatThrownBy(() -> worker.next(Deadline.after(PATIENCE))).hasMessageContaining("silent for");
        assertThat(System.nanoTime() - worker.heardAt()).isGreaterThan(SHORT_LEASE.toNanos());
        assertThat(worker.isPeerGone()).isFalse();
    }

    @Test
    void sendsToAPeerThatHasGoneEnd() throws Exception {
        connect(PATIENCE);
        client.begin(1, 0, 4 << 20);
        client.poll();
        worker.close();
        assertThatThrownBy(() -> client.next(Deadline.after(PATIENCE))).hasMessageContaining("closed the connection");
        assertThat(client.isPeerGone()).isTrue();
    }

    @Test
    void aPeerThatMeansToComeBackIsNotGone() throws Exception {
        connect(PATIENCE);
        client.abandon();
        assertThatThrownBy(() -> worker.next(Deadline.after(PATIENCE))).hasMessageContaining("closed the connection");
        assertThat(worker.isPeerGone()).isFalse();
    }

    @Test
    void aLentPayloadReachesTheSinkInItsPlaceAndMostOfItWithoutACopy() throws Exception {
        connect(PATIENCE);
        byte[] body = new byte[(3 << 20) + 5];
        new Random(1).nextBytes(body);
        MemorySegment whole = Arena.ofAuto().allocateFrom(I8, body);
        MemorySegment around = MemorySegment.ofArray(new byte[30]).copyFrom(whole.asSlice(0, 20));
        around.asSlice(20).copyFrom(whole.asSlice(body.length - 10L));
        CollectingSink sink = new CollectingSink();
        worker.setSink(sink);

        Link.Lent lent = client.lend(CollectingSink.TYPE, 9, around, 20, whole.asSlice(20, body.length - 30L));
        client.begin(1, 0, 0);
        try (ExecutorService thread = Executors.newSingleThreadExecutor()) {
            Future<Integer> following =
                    thread.submit(() -> worker.next(Deadline.after(PATIENCE)).type());
            while (!following.isDone()) {
                client.await(100_000);
            }
            assertThat(following.get()).isEqualTo(1);
        }
        lent.close();

        assertThat(sink.bodies).hasSize(1);
        assertThat(sink.bodies.getFirst().mismatch(whole)).isEqualTo(-1);
        assertThat(sink.copiedBytes).isLessThan(32 << 10);
    }

    @Test
    void aWarmLinkAllocatesNothingForAFrame() throws Exception {
        connect(PATIENCE);
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        MemorySegment body = MemorySegment.ofArray(new byte[100]);
        int frames = 5000;
        until(() -> {
            long before = threads.getCurrentThreadAllocatedBytes();
            for (int i = 0; i < frames; i++) {
                pass(body);
            }
            return threads.getCurrentThreadAllocatedBytes() - before < frames;
        });
    }

    private void pass(MemorySegment body) throws IOException {
        client.send(1, 0, body, 0, (int) body.byteSize());
        do {
            client.poll();
            worker.poll();
        } while (worker.next() == null);
    }
}
