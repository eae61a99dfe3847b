package io.rdmo.internal.link;

import static io.rdmo.internal.memory.Layouts.I64;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rdmo.internal.fabric.Access;
import io.rdmo.internal.fabric.Needs;
import io.rdmo.internal.fabric.Provider;
import io.rdmo.internal.fabric.Registration;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FabricLinkTest extends LinkClauses<FabricLink> {
    @BeforeEach
    void requireLibfabric() {
        Needs.libfabric();
    }

    @Override
    Class<FabricLink> carrier() {
        return FabricLink.class;
    }

    @Override
    LinkSettings settings(InetAddress address, Duration patience) {
        return new LinkSettings(Credentials.NONE, null, null, address, patience);
    }

    @Test
    void aReadyLinkRefusesNewcomersAndCarriesFramesAndRmaBothWays() throws Exception {
        connect(PATIENCE);
        for (FabricLink link : List.of(client, worker)) {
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

    private void reach(FabricLink from, FabricLink to) throws Exception {
        from.send(3, 4, new Message().put("hello"));
        assertThat(next(to).message().text()).isEqualTo("hello");
        try (Arena arena = Arena.ofShared();
                Registration far = to.adapter().register(arena.allocate(8, 8), Access.REMOTE_READ_WRITE);
                Registration near = from.adapter().register(arena.allocate(16, 8), Access.LOCAL)) {
            near.bytes().set(I64, 0, 42);
            long address = far.remoteAddress();
            until(() -> from.started(
                    from.adapter().write(from.peer(), near, 0, address, far.key(), 8, FabricLink.TRANSFER)));
            until(() -> !from.isTransferring());
            assertThat(far.bytes().get(I64, 0)).isEqualTo(42);
            until(() -> from.started(
                    from.adapter().read(from.peer(), near, 8, address, far.key(), 8, FabricLink.TRANSFER)));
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
        Rma rma =
                new Rma(client, new MemoryKey(far.remoteAddress(), far.key()), readsBack, () -> client.await(100_000));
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

    @Test
    void aLargeFrameThatNoSinkTakesIsRefusedAndHoldsNothingOfTheBudget() throws Exception {
        connect(PATIENCE);

        client.begin(1, 0, 12 << 20);

        assertThatThrownBy(() -> next(worker)).hasMessageContaining("bytes out of turn");
        assertThat(budget.newShare(() -> {}).tryHold(14 << 20)).isTrue();
    }

    @Test
    void aLinkThatTakesNoFramesStillGivesItsLandingBufferToOneThatWaits() throws Exception {
        connect(PATIENCE);
        assertThat(worker.space.reserveLanding(12 << 20)).isTrue();
        worker.space.landed();
        MemoryBudget.Share other = budget.newShare(() -> {});

        other.await(8 << 20);
        worker.poll();

        assertThat(other.tryHold(8 << 20)).isTrue();
    }
}
