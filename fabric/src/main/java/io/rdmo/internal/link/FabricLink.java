package io.rdmo.internal.link;

import io.rdmo.internal.fabric.Access;
import io.rdmo.internal.fabric.Adapter;
import io.rdmo.internal.fabric.AdapterEvents;
import io.rdmo.internal.fabric.AdapterOptions;
import io.rdmo.internal.fabric.Buffer;
import io.rdmo.internal.fabric.ConnectionGuard;
import io.rdmo.internal.fabric.FabricException;
import io.rdmo.internal.fabric.Peer;
import io.rdmo.internal.fabric.Registration;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A link whose frames go as {@link Fragments} over libfabric, and whose large payloads go by RMA. The link has its own
 * adapter, so no other peer can take its buffers, and closing the link ends every transfer and key. The connection on
 * which the link was set up stays open, and tells only of the peer's end.
 */
final class FabricLink extends Link {
    /** The token of an RMA operation, which {@link #isTransferring} then counts. */
    static final long TRANSFER = 1;

    private static final long SEND = 0;

    /** How often an open data port is checked for strangers, who can pile up connections in between. */
    private static final Duration BETWEEN_LOOKS = Duration.ofMillis(20);

    final ReceiveSpace space;
    private final Adapter adapter;
    private final ConnectionGuard connectionGuard;
    private final Fragments fragments;
    private final Loans loans = new Loans(this);
    private @Nullable Peer peer;
    private int messageBytes;
    private int transfers;

    FabricLink(Wire wire, AdapterOptions options, long sentSecret, MemoryBudget budget) throws IOException {
        super(wire);
        adapter = Adapter.open(options, new AdapterListener());
        connectionGuard = new ConnectionGuard(adapter);
        int window = Role.window(adapter.limits().receiveBuffers());
        fragments = new Fragments(sentSecret, window, outgoing, inflow);
        space = new ReceiveSpace(fragments.incoming, window * Fragments.MAX_BYTES, budget, adapter::wake);
    }

    /**
     * Returns once messages have gone both ways. One side speaks first, so that the provider makes one connection. That
     * side needs no data port, and the other side needs its port only during the probe, so a ready link does not
     * listen. If a stranger connects earlier, the probe fails, and closing the link disconnects the stranger. See
     * {@link ConnectionGuard} for the providers on which these guarantees hold.
     */
    void probe(byte[] address, int longest, boolean speaksFirst, Deadline deadline) throws IOException {
        peer = adapter.insert(address);
        messageBytes = Math.min(longest, adapter.limits().messageBytes());
        beatIsDue = speaksFirst;
        if (speaksFirst) {
            connectionGuard.shut(0);
        }
        Deadline look = Deadline.after(BETWEEN_LOOKS);
        while (!fragments.isProved()) {
            if (!speaksFirst && look.hasPassed()) {
                connectionGuard.watch(1);
                look = Deadline.after(BETWEEN_LOOKS);
            }
            if (Thread.currentThread().isInterrupted()) {
                throw new InterruptedIOException("interrupted while probing the data path");
            } else if (deadline.hasPassed()) {
                throw new IOException("the control connection works, and the data path over " + adapter.provider()
                        + " does not: check the firewall, which must allow the data ports");
            }
            await(Math.min(deadline.leftNanos(), BETWEEN_LOOKS.toNanos()));
        }
        if (!speaksFirst) {
            connectionGuard.shut(1);
        }
    }

    /** The adapter, for RMA. Use the token {@link #TRANSFER}, and pass each call's result to {@link #started}. */
    Adapter adapter() {
        return adapter;
    }

    Peer peer() {
        return Objects.requireNonNull(peer);
    }

    /** Counts a write or read as in flight if it has started, and returns the argument. */
    boolean started(boolean started) {
        wasUsed = true;
        transfers += started ? 1 : 0;
        return started;
    }

    boolean isTransferring() {
        return transfers > 0;
    }

    /** Below this size, copies cost less than a registration and the round trip of a read. */
    @Override
    public int smallestLoan() {
        return 256 << 10;
    }

    @Override
    public Lent lend(int type, long channel, MemorySegment around, int place, MemorySegment payload) {
        return loans.lend(type, channel, around, place, payload);
    }

    @Override
    public Lent keep(MemorySegment span) {
        return adapter.keep(span, Access.REMOTE_READ)::close;
    }

    @Override
    public MemoryKey expose(MemorySegment memory) throws Denied {
        try {
            Registration registered = adapter.register(memory, Access.REMOTE_READ_WRITE);
            return new MemoryKey(registered.remoteAddress(), registered.key());
        } catch (FabricException e) {
            throw new Denied(e.getMessage()
                    + "; on an RDMA device the region must fit under ulimit -l, and a file must be on tmpfs");
        }
    }

    @Override
    public Rma reach(MemoryKey memory, Rma.Waiter waiter) {
        return new Rma(this, memory, adapter.provider().isVerbs(), waiter);
    }

    /** The peer gets more credit only when no frame waits. */
    @Override
    public @Nullable Frame next() throws IOException {
        if (frame.next()) {
            wasUsed = true;
            if (frame.type() != Frame.LOAN) {
                return frame;
            }
            loans.collect(frame);
            space.landed();
            // The caller may have answers to send before the next loan, and must not sleep on the frames that wait.
            wake();
            return null;
        }
        inflow.offerFirstFrame();
        wasUsed |= inflow.hasTaken();
        space.admit(frame.awaitedBytes(), isQuiet());
        fragments.grant();
        if (isQuiet()) {
            outgoing.trim();
        }
        return null;
    }

    @Override
    boolean receive(long nanos) throws IOException {
        space.yieldLanding(isQuiet());
        return nanos > 0 ? adapter.await(nanos) : adapter.poll();
    }

    @Override
    boolean hasHungUp() {
        return wire.look() != Wire.Silence.OPEN;
    }

    @Override
    public void transmit() throws FabricException {
        while (beatIsDue || fragments.isDue()) {
            try (Buffer buffer = adapter.claim()) {
                if (buffer == null) {
                    return;
                }
                int length = fragments.prepare(buffer.bytes(), messageBytes);
                if (!adapter.send(peer(), buffer, length, SEND)) {
                    return;
                }
                fragments.sent(length);
                beatIsDue = false;
                sentAt = System.nanoTime();
            }
        }
    }

    @Override
    public void wake() {
        adapter.wake();
    }

    /** A dying peer's sockets close in any order, so the data path may fail before the connection ends. */
    @Override
    public void awaitHangUp() {
        wire.awaitEnd(new Deadline(System.nanoTime(), TICK_NANOS));
    }

    @Override
    public boolean isPeerGone() {
        return wire.look() == Wire.Silence.GONE;
    }

    @Override
    public void endTransfers() {
        connectionGuard.close();
    }

    @Override
    public void abandon() {
        wire.sayBackSoon();
        close();
    }

    @Override
    public void close() {
        // Close the wire first, so that a peer whose transfers fail can already see why.
        try (connectionGuard) {
            wire.close();
        }
        // Skipped if the adapter failed to close, since the adapter may then still write to the landing buffer.
        fragments.close();
        space.close();
    }

    @Override
    public String toString() {
        return adapter.provider().toString();
    }

    private final class AdapterListener implements AdapterEvents {
        @Override
        public void received(MemorySegment buffer, int length) {
            try {
                heard |= failure == null && fragments.receive(buffer, length);
            } catch (ProtocolException e) {
                failure = e;
            }
        }

        @Override
        public void completed(long token) {
            transfers -= (int) token;
        }

        @Override
        public void failed(long token, FabricException cause) {
            failure = failure != null ? failure : cause;
        }
    }
}
