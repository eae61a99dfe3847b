package io.rdmo.internal.link;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Ordered frames both ways between a client and a worker, carried by the socket itself ({@link SocketLink}) or by
 * libfabric ({@link FabricLink}). After any failure, close the link and open another.
 *
 * <p>One thread at a time owns a link, and must {@link #poll} every {@link #tickNanos}. Any thread may {@link #wake}.
 */
public abstract sealed class Link implements AutoCloseable permits SocketLink, FabricLink {
    /** The longest sleep between polls while the link carries frames or transfers. */
    public static final long TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    /** The longest sleep once the link has been idle for twice this long. Waking up is most of an idle link's cost. */
    public static final long QUIET_TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    /** How long a peer gets to read the last frames and hang up. */
    public static final Duration LINGER = Duration.ofSeconds(1);

    private static final int BEATS_PER_LEASE = 10;
    private static final int MAX_UNSENT_BYTES = 128 << 10;

    /** Owns no memory, so a segment that this thread may not use is confined to another. */
    private static final Thread OUTSIDER = Thread.ofVirtual().unstarted(() -> {});

    /** Memory that the link may read until the link's owner closes this handle, or the link. */
    @FunctionalInterface
    public interface Lent {
        Lent NOTHING = () -> {};

        void close();
    }

    final Wire wire;
    final ByteQueue outgoing = new ByteQueue();
    final Inflow inflow = new Inflow(new ByteQueue());
    final Frame frame = new Frame(inflow.stream);
    private final long madeAt = System.nanoTime();
    private long heardAt = madeAt;
    private long lookedAt = madeAt;
    private long usedAt = madeAt;
    private volatile boolean isCancelled;
    long sentAt = madeAt;
    long beatNanos = Long.MAX_VALUE;
    long silenceNanos = Long.MAX_VALUE;
    boolean wasUsed;
    boolean heard;
    boolean beatIsDue;

    @Nullable
    IOException failure;

    Link(Wire wire) {
        this.wire = wire;
    }

    /** Starts the heartbeats. The link fails once the peer has been silent for {@code silence} nanoseconds. */
    final void keepAlive(long leaseNanos, long silence) {
        beatNanos = leaseNanos / BEATS_PER_LEASE;
        silenceNanos = silence;
    }

    /** On the worker's side, what the client may do. */
    public final Grant grant() {
        return wire.connection().grant();
    }

    /** Adds a frame, and returns the offset in {@link #outgoing} for its body. A later poll sends the frame. */
    public final int begin(int type, long channel, int length) {
        wasUsed = true;
        return Frame.begin(outgoing, type, channel, length);
    }

    /** The memory of the outgoing frames. It is valid until the link is next used. */
    public final MemorySegment outgoing() {
        return outgoing.bytes();
    }

    public final void send(int type, long channel, MemorySegment body, long start, int length) {
        int place = begin(type, channel, length);
        MemorySegment.copy(body, start, outgoing(), place, length);
    }

    public final void send(int type, long channel, Message body) {
        byte[] bytes = body.toArray();
        send(type, channel, MemorySegment.ofArray(bytes), 0, bytes.length);
    }

    /** From this length on, {@link #lend} costs less than a copy. */
    public abstract int smallestLoan();

    /**
     * Sends a frame for the peer's {@link FrameSink}, without copying most of it. The link must {@link #hasRoom}.
     *
     * @param around the body without the payload, which is copied
     * @param place the payload's offset in the body
     * @param payload native memory, which may be confined to a thread that waits until the loan is closed
     */
    public abstract Lent lend(int type, long channel, MemorySegment around, int place, MemorySegment payload);

    /** Whether {@link #transmit} has yet to read a lent payload. */
    public boolean isLending() {
        return false;
    }

    /** Makes loans from within the span cheaper, on a carrier that registers memory. */
    public Lent keep(MemorySegment span) {
        return Lent.NOTHING;
    }

    /** Whether the peer's memory is reached by RMA. Otherwise the peer must carry out frames that name it. */
    public final boolean hasRma() {
        return this instanceof FabricLink;
    }

    /** Lets the peer {@link #reach} the memory until the link is closed. */
    public abstract MemoryKey expose(MemorySegment memory) throws IOException;

    /** Reaches memory that the peer has exposed. The link must be one that {@link #hasRma}. */
    public Rma reach(MemoryKey memory, Rma.Waiter waiter) {
        throw new IllegalStateException("a link over " + this + " has no RMA");
    }

    @SuppressWarnings("restricted")
    static MemorySegment forAnyThread(MemorySegment lent) {
        return lent.isAccessibleBy(OUTSIDER)
                ? lent
                : MemorySegment.ofAddress(lent.address()).reinterpret(lent.byteSize());
    }

    /** The number of bytes that the carrier has yet to take. */
    public int unsentBytes() {
        return outgoing.size();
    }

    /** Whether little enough is unsent for more frames to be added, or for frames to be taken that need answers. */
    public boolean hasRoom() {
        return outgoing.size() < MAX_UNSENT_BYTES;
    }

    /** Offers each later frame to the sink first. */
    public final void setSink(FrameSink sink) {
        inflow.setSink(sink);
    }

    /** Returns the next whole frame, or null. The peer can send only a bounded amount beyond the frames taken. */
    public abstract @Nullable Frame next() throws IOException;

    /** Waits for the next frame. Throws if the deadline passes or the thread is interrupted. */
    public final Frame next(Deadline deadline) throws IOException {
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
    public final void linger() {
        try {
            for (Deadline end = Deadline.after(LINGER); !end.hasPassed(); ) {
                next(end);
            }
        } catch (IOException hungUp) {
            return;
        }
    }

    /** Does what can be done without waiting, and returns whether anything arrived or finished. */
    public final boolean poll() throws IOException {
        return await(0);
    }

    /** Like {@link #poll}, but sleeps until there is work, for at most {@code nanos} or one tick. */
    public final boolean await(long nanos) throws IOException {
        transmit();
        boolean worked = receive(Math.min(nanos, isQuiet() ? Math.min(QUIET_TICK_NANOS, beatNanos) : tickNanos()));
        long now = System.nanoTime();
        usedAt = wasUsed ? now : usedAt;
        wasUsed = false;
        // Answering a heartbeat a little early saves this side a wake-up of its own.
        beatIsDue |= now - sentAt >= (heard ? beatNanos / 2 : beatNanos);
        // After a long gap between polls, this process may have been suspended, so restart the peer's silence timer.
        if (heard || now - lookedAt > silenceNanos / 2 + TICK_NANOS) {
            heard = false;
            heardAt = now;
        }
        if (failure != null || isCancelled || wire.connection().isRevoked() || now - lookedAt >= TICK_NANOS) {
            lookedAt = now;
            check(now);
        }
        transmit();
        return worked;
    }

    private void check(long now) throws IOException {
        if (hasHungUp()) {
            throw new IOException("it has closed the connection");
        } else if (failure != null) {
            throw failure;
        } else if (isCancelled) {
            throw new IOException("its transfer was cancelled");
        } else if (now - heardAt > silenceNanos) {
            throw new IOException("it has been silent for " + TimeUnit.NANOSECONDS.toMillis(now - heardAt) + " ms");
        }
    }

    /** Takes what has arrived, sleeping up to {@code nanos} for it. Returns whether anything arrived or finished. */
    abstract boolean receive(long nanos) throws IOException;

    abstract boolean hasHungUp();

    /** Sends as much as possible, without polling for incoming frames. */
    public abstract void transmit() throws IOException;

    /** The longest that the link may go without a poll. Under a short lease it is less than {@link #TICK_NANOS}. */
    public final long tickNanos() {
        return Math.min(TICK_NANOS, beatNanos);
    }

    /** How long the link has carried nothing but heartbeats. */
    public final long idleNanos() {
        return wasUsed ? 0 : System.nanoTime() - usedAt;
    }

    final boolean isQuiet() {
        return !wasUsed && lookedAt - usedAt > 2 * QUIET_TICK_NANOS;
    }

    /** Whether the link can wait in a selector. Otherwise it sleeps in native code, and always needs a thread. */
    public final boolean canPark() {
        return this instanceof SocketLink;
    }

    /**
     * Frees what an idle link does not need, and says what must make a thread poll the link again. The link must be one
     * that {@link #canPark}.
     *
     * @param resume runs at each later {@link #wake}
     */
    public Idle park(long longestNanos, Runnable resume) {
        throw new IllegalStateException("a link over " + this + " needs a thread");
    }

    /** Ends the current or the next sleep. */
    public abstract void wake();

    /** Makes the next poll fail. Any thread may call it. */
    public final void cancel() {
        isCancelled = true;
        wake();
    }

    /** Whether this link was created first. A client's newer link replaces its older one. Any thread may call it. */
    public final boolean isOlderThan(Link other) {
        return madeAt - other.madeAt < 0;
    }

    /** When the peer was last heard, by {@link System#nanoTime}. */
    public final long heardAt() {
        return heardAt;
    }

    /** After a failure, waits briefly until {@link #isPeerGone} can tell. */
    public void awaitHangUp() {}

    /** Whether the peer is known to have ended or died, and is not merely cut off. Any thread may call it. */
    public abstract boolean isPeerGone();

    /** Ends a failed link's use of all memory that was lent or exposed. Afterwards the link can only be closed. */
    public abstract void endTransfers();

    /** Ends the link as {@link #close} does, but lets the peer keep this side's lease. Close the link later. */
    public abstract void abandon();

    /** Closes the link. Afterwards nothing touches memory that was lent or exposed. Closing again does nothing. */
    @Override
    public abstract void close();
}
