package io.rdmo.internal.link;

import static io.rdmo.internal.memory.Layouts.I64;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.management.ThreadMXBean;
import io.rdmo.internal.fabric.Access;
import io.rdmo.internal.fabric.Needs;
import io.rdmo.internal.fabric.Provider;
import io.rdmo.internal.fabric.Registration;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Both ends of a link on loopback. Once it is ready, the test's thread drives them. */
class LinkTest {
    private static final Duration PATIENCE = Duration.ofSeconds(60);
    private static final Duration SHORT_LEASE = Duration.ofMillis(900);

    /** Not the address that the kernel would pick, so the worker must still know the connection for its client's. */
    private static final InetAddress CLIENT = InetAddress.ofLiteral("127.0.0.2");

    private static final InetAddress WORKER = InetAddress.ofLiteral("127.0.0.1");

    private final FakeLocks locks = new FakeLocks();
    private final MemoryBudget budget = new MemoryBudget(14 << 20);
    private Link client;
    private Link worker;

    private void connect(Duration lease) throws Exception {
        connect(settings(WORKER, lease));
    }

    private void connect(LinkSettings workers) throws Exception {
        Needs.libfabric();
        Deadline deadline = Deadline.after(PATIENCE);
        try (Listener listener = Listener.open(new Address(WORKER.getHostAddress(), 0), () -> AdmissionPolicy.LOCAL, locks);
                ExecutorService thread = Executors.newSingleThreadExecutor()) {
            Future<Link> accepted = thread.submit(() -> {
                List<Wire> wires = List.of();
                while (wires.isEmpty() && !deadline.hasPassed()) {
                    wires = listener.accept(Duration.ofSeconds(1), _ -> {});
                }
                return LinkSetup.accept(wires.getFirst(), workers, Role.RECEIVES_BULK, budget, deadline);
            });
            Wire wire = Dialer.dial(listener.address(), Credentials.NONE, locks, deadline);
            client = LinkSetup.dial(wire, settings(CLIENT, PATIENCE), Role.SENDS_BULK, deadline);
            worker = accepted.get();
        }
    }

    private static LinkSettings settings(InetAddress address, Duration patience) {
        return new LinkSettings(Credentials.NONE, null, null, address, patience);
    }

    @AfterEach
    void close() {
        for (Link link : new Link[] {client, worker}) {
            if (link != null) {
                link.close();
            }
        }
    }

    private void until(Callable<Boolean> condition) throws Exception {
        for (Deadline deadline = Deadline.after(PATIENCE); !condition.call(); ) {
            assertThat(deadline.hasPassed()).as("it never happened").isFalse();
            client.await(100_000);
            worker.await(100_000);
        }
    }

    private Frame next(Link at) throws Exception {
        Frame[] next = {null};
        until(() -> (next[0] = at.next()) != null);
        return next[0];
    }

    @Test
    void aReadyLinkRefusesNewcomersAndCarriesFramesAndRmaBothWays() throws Exception {
        connect(PATIENCE);
        for (Link link : List.of(client, worker)) {
            int port = ByteBuffer.wrap(link.adapter().address()).getChar(2);
            InetAddress host = link.adapter().provider().address();
            assertThatThrownBy(() -> new Socket(host, port).close()).isInstanceOf(ConnectException.class);
        }
        reach(client, worker);
        reach(worker, client);
    }

    @Test
    void aWorkerThatCannotOpenItsAdapterTellsTheClientWhy() throws Exception {
        Needs.libfabric();
        Optional<String> other = Provider.present().stream()
                .filter(provider -> provider.name().equals("tcp;ofi_rxm"))
                .map(Provider::device)
                .filter(device -> !device.equals("lo"))
                .findFirst();
        assumeTrue(other.isPresent(), "needs an interface besides loopback");

        assertThatThrownBy(() -> connect(new LinkSettings(Credentials.NONE, null, other.get(), WORKER, PATIENCE)))
                .isNotInstanceOf(Denied.class)
                .hasMessageContainingAll("on its side", "on " + other.get() + " at 127.0.0.1");
    }

    private void reach(Link from, Link to) throws Exception {
        from.send(3, 4, new Message().put("hello"));
        assertThat(next(to).message().text()).isEqualTo("hello");
        try (Arena arena = Arena.ofShared();
                Registration far = to.adapter().register(arena.allocate(8, 8), Access.REMOTE_READ_WRITE);
                Registration near = from.adapter().register(arena.allocate(16, 8), Access.LOCAL)) {
            near.bytes().set(I64, 0, 42);
            long address = far.remoteAddress();
            until(() -> from.started(from.adapter().write(from.peer(), near, 0, address, far.key(), 8, Link.TRANSFER)));
            until(() -> !from.isTransferring());
            assertThat(far.bytes().get(I64, 0)).isEqualTo(42);
            until(() -> from.started(from.adapter().read(from.peer(), near, 8, address, far.key(), 8, Link.TRANSFER)));
            until(() -> !from.isTransferring());
            assertThat(near.bytes().get(I64, 8)).isEqualTo(42);
        }
    }

    @ParameterizedTest(name = "reading back: {0}")
    @ValueSource(booleans = {false, true})
    void writesAreFollowedByOneReadOnlyWhereACompletionDoesNotMeanDelivery(boolean readsBack) throws Exception {
        connect(PATIENCE);
        MemorySegment memory = Arena.ofAuto().allocate(16, 8);
        Registration far = worker.adapter().register(memory, Access.REMOTE_READ_WRITE);
        Rma rma = new Rma(client, far.remoteAddress(), far.key(), readsBack);
        try (ExecutorService thread = Executors.newSingleThreadExecutor()) {
            Future<?> writing = thread.submit(() -> {
                rma.writeWord(0, 7);
                rma.writeWord(8, 9);
                rma.finish();
                rma.finish();
                return null;
            });
            while (!writing.isDone()) {
                worker.await(100_000);
            }
            writing.get();
        }
        assertThat(memory.toArray(I64)).containsExactly(7, 9);
        assertThat(rma.operations()).isEqualTo(readsBack ? 2 : 1);
        assertThat(client.adapter().freeBuffers()).isEqualTo(Role.SENDS_BULK.transmitBuffers);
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
        until(() -> Math.min(client.heardAt() - start, worker.heardAt() - start) > SHORT_LEASE.toNanos());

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
    void aReaderThatTakesNothingHoldsTheSenderAtOneWindow() throws Exception {
        connect(PATIENCE);
        int frames = 100;
        int frameBytes = 64 << 10;
        for (int i = 0; i < frames; i++) {
            client.begin(1, i, frameBytes - Frame.HEADER_BYTES);
        }
        int window = Role.window(Role.RECEIVES_BULK.receiveBuffers) * (frameBytes - Fragments.HEADER_BYTES);
        int rest = frames * frameBytes - window;
        until(() -> client.unsentBytes() <= rest && client.adapter().queueLevel() == 0);
        // Any credit would have come with this frame.
        worker.begin(2, 0, 0);
        assertThat(next(client).type()).isEqualTo(2);
        client.poll();
        assertThat(client.unsentBytes()).isEqualTo(rest);

        for (int i = 0; i < frames; i++) {
            assertThat(next(worker).channel()).isEqualTo(i);
        }
    }

    @Tag("slow")
    @Test
    void aLargeFrameWaitsForTheBudgetWhileTheLinkLivesOnAndClosingGivesItBack() throws Exception {
        connect(SHORT_LEASE);
        MemoryBudget.Share other = budget.newShare(() -> {});
        assertThat(other.tryHold(8 << 20)).isTrue();
        client.begin(1, 0, 12 << 20);
        long start = System.nanoTime();
        until(() -> worker.next() == null && worker.heardAt() - start > SHORT_LEASE.toNanos());
        assertThat(client.unsentBytes()).isGreaterThan(10 << 20);

        other.release();

        MemorySegment received = next(worker).bytes();
        worker.close();
        assertThat(received.scope().isAlive()).isFalse();
        assertThat(other.tryHold(14 << 20)).isTrue();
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
