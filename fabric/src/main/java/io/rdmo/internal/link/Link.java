package io.rdmo.internal.link;

import io.rdmo.internal.fabric.Adapter;
import io.rdmo.internal.fabric.AdapterEvents;
import io.rdmo.internal.fabric.AdapterOptions;
import io.rdmo.internal.fabric.Buffer;
import io.rdmo.internal.fabric.ConnectionGuard;
import io.rdmo.internal.fabric.FabricException;
import io.rdmo.internal.fabric.Peer;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Ordered frames both ways between a client and a worker. A link has its own adapter, so no other peer can take its
 * buffers, and closing the link ends every transfer and key. After any failure, close the link and open another.
 *
 * <p>One thread at a time uses a link, and must {@link #poll} every {@link #tickNanos}. Any thread may {@link #wake}.
 */
public final class Link implements AutoCloseable {
    /** The token of an RMA operation, which {@link #isTransferring} then counts. */
    public static final long TRANSFER = 1;

    /** The longest sleep between polls while the link carries frames or transfers. */
    public static final long TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    /** The longest sleep once the link has been idle for twice this long. Waking up is most of an idle link's cost. */
    public static final long QUIET_TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private static final long SEND = 0;
    private static final Duration LINGER = Duration.ofSeconds(1);
    private static final int BEATS_PER_LEASE = 10;

    /** How often an open data port is checked for strangers, who can pile up connections in between. */
    private static final Duration BETWEEN_LOOKS = Duration.ofMillis(20);

    private final Wire wire;
    private final Adapter adapter;
    private final ConnectionGuard connectionGuard;
    private final Fragments fragments;
    private final ReceiveSpace space;
    private final Frame frame;
    private final long madeAt = System.nanoTime();
    private @Nullable Peer peer;
    private int messageBytes;
    private long beatNanos;
    private long silenceNanos;
    private long heardAt = System.nanoTime();
    private long sentAt = heardAt;
    private long lookedAt = heardAt;
    private long usedAt = heardAt;
    private boolean wasUsed;
    private boolean heard;
    private boolean beatIsDue;
    private int transfers;
    private @Nullable IOException failure;

    Link(Wire wire, AdapterOptions options, long sentSecret, MemoryBudget budget) throws IOException {
        this.wire = wire;
        adapter = Adapter.open(options, new AdapterListener());
        connectionGuard = new ConnectionGuard(adapter);
        int window = Role.window(adapter.limits().receiveBuffers());
        fragments = new Fragments(sentSecret, window);
        space = new ReceiveSpace(fragments.incoming, window * Fragments.MAX_BYTES, budget, adapter::wake);
        frame = new Frame(fragments.incoming);
    }

    /**
     * Returns once messages have gone both ways. One side speaks first, so that the provider makes one connection. That
     * side needs no data port, and the other side needs its port only during the probe, so a ready link does not
     * listen. If a stranger connects earlier, the probe fails, and closing the link disconnects the stranger. See
     * {@link ConnectionGuard} for the providers on which these guarantees hold.
     */
    void probe(byte[] address, int longest, long leaseNanos, long silence, boolean speaksFirst, Deadline deadline)
            throws IOException {
        peer = adapter.insert(address);
        messageBytes = Math.min(longest, adapter.limits().messageBytes());
        beatNanos = Long.MAX_VALUE;
        silenceNanos = Long.MAX_VALUE;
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
        beatNanos = leaseNanos / BEATS_PER_LEASE;
        silenceNanos = silence;
    }

    /** The adapter, for RMA. Use the token {@link #TRANSFER}, and pass each call's result to {@link #started}. */
    public Adapter adapter() {
        return adapter;
    }

    public Peer peer() {
        return Objects.requireNonNull(peer);
    }

    /** Counts a write or read as in flight if it has started, and returns the argument. */
    public boolean started(boolean started) {
        wasUsed = true;
        transfers += started ? 1 : 0;
        return started;
    }

    public boolean isTransferring() {
        return transfers > 0;
    }

    /** Adds a frame, and returns the offset in {@link #outgoing} for its body. A later poll sends the frame. */
    public int begin(int type, long channel, int length) {
        wasUsed = true;
        return Frame.begin(fragments.outgoing, type, channel, length);
    }

    /** The memory of the outgoing frames. It is valid until the next call of {@link #begin} or {@link #next}. */
    public MemorySegment outgoing() {
        return fragments.outgoing.bytes();
    }

    public void send(int type, long channel, MemorySegment body, long start, int length) {
        int place = begin(type, channel, length);
        MemorySegment.copy(body, start, outgoing(), place, length);
    }

    public void send(int type, long channel, Message body) {
        byte[] bytes = body.toArray();
        send(type, channel, MemorySegment.ofArray(bytes), 0, bytes.length);
    }

    /** The number of bytes that wait for credit or a buffer. A bulk sender must keep this number small. */
    public int unsentBytes() {
        return fragments.outgoing.size();
    }

    /** Offers each later frame to the sink first. */
    public void setSink(FrameSink sink) {
        fragments.inflow.setSink(sink);
    }

    /** Returns the next whole frame, or null. The peer gets more credit only when no frame waits and there is room. */
    public @Nullable Frame next() throws ProtocolException {
        if (frame.next()) {
            wasUsed = true;
            space.frameTaken();
            return frame;
        }
        fragments.inflow.offerFirstFrame();
        if (fragments.inflow.hasTaken()) {
            wasUsed = true;
            space.frameTaken();
        }
        if (space.admit(frame.awaitedBytes(), isQuiet())) {
            fragments.grant();
        }
        if (isQuiet()) {
            fragments.outgoing.trim();
        }
        return null;
    }

    /** The destination of large reads of the peer's memory. It is freed only once the link has ended its transfers. */
    public PagedBuffer landing() {
        return space.landing;
    }

    /**
     * Reserves {@code bytes} of the {@link #landing} until {@link #next} is called. If the result is false,
     * {@link #await} and ask again. Either way the last frame is no longer readable.
     */
    public boolean reserveLanding(int bytes) {
        return space.reserveLanding(bytes);
    }

    private boolean isQuiet() {
        return !wasUsed && lookedAt - usedAt > 2 * QUIET_TICK_NANOS;
    }

    /** Waits for the next frame. Throws if the deadline passes or the thread is interrupted. */
    public Frame next(Deadline deadline) throws IOException {
        Frame next;
        while ((next = next()) == null) {
            if (Thread.currentThread().isInterrupted()) {
                throw new InterruptedIOException("interrupted while waiting for the peer");
            } else if (deadline.hasPassed()) {
                throw new IOException("it does not answer");
            }
            await(deadline.leftNanos());
        }
        return next;
    }

    /** Gives the peer a moment to read the last frames and hang up, since closing would discard unread frames. */
    public void linger() {
        try {
            for (Deadline end = Deadline.after(LINGER); !end.hasPassed(); ) {
                await(end.leftNanos());
            }
        } catch (IOException hungUp) {
            return;
        }
    }

    /** Does what can be done without waiting, and returns whether anything arrived or finished. */
    public boolean poll() throws IOException {
        transmit();
        return follow(adapter.poll());
    }

    /** Like {@link #poll}, but sleeps until there is work, for at most {@code nanos} or one tick. */
    public boolean await(long nanos) throws IOException {
        transmit();
        return follow(adapter.await(Math.min(nanos, isQuiet() ? Math.min(QUIET_TICK_NANOS, beatNanos) : tickNanos())));
    }

    /** The longest that the link may go without a poll. Under a short lease it is less than {@link #TICK_NANOS}. */
    public long tickNanos() {
        return Math.min(TICK_NANOS, beatNanos);
    }

    private boolean follow(boolean worked) throws IOException {
        long now = System.nanoTime();
        usedAt = wasUsed ? now : usedAt;
        wasUsed = false;
        // After a long gap between polls, this process may have been suspended, so restart the peer's silence timer.
        if (heard || now - lookedAt > silenceNanos / 2 + TICK_NANOS) {
            heard = false;
            heardAt = now;
        }
        if (failure != null || now - lookedAt >= TICK_NANOS) {
            lookedAt = now;
            check(now);
        }
        beatIsDue |= now - sentAt >= beatNanos;
        transmit();
        return worked;
    }

    private void check(long now) throws IOException {
        if (wire.look() != Wire.Silence.OPEN) {
            throw new IOException("it has closed the connection");
        } else if (failure != null) {
            throw failure;
        } else if (now - heardAt > silenceNanos) {
            throw new IOException("it has been silent for " + TimeUnit.NANOSECONDS.toMillis(now - heardAt) + " ms");
        }
    }

    /** Sends as much as possible, without polling for incoming messages. */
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

    public void wake() {
        adapter.wake();
    }

    /** Whether this link was created first. A client's newer link replaces its older one. Any thread may call it. */
    public boolean isOlderThan(Link other) {
        return madeAt - other.madeAt < 0;
    }

    /** When the peer was last heard, by {@link System#nanoTime}. */
    public long heardAt() {
        return heardAt;
    }

    /** After a failure, waits briefly for the control connection to end: a dying peer's sockets close in any order. */
    public void awaitHangUp() {
        wire.awaitEnd(new Deadline(System.nanoTime(), TICK_NANOS));
    }

    /** Whether the peer has ended or died, and is not merely cut off or about to reconnect. Any thread may call it. */
    public boolean isPeerGone() {
        return wire.look() == Wire.Silence.GONE;
    }

    /** Closes the link, but tells the peer to keep this side's lease. */
    public void abandon() {
        wire.sayBackSoon();
        close();
    }

    /** Closes the link. Afterwards neither libfabric nor the peer touches memory that was registered for the link. */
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
