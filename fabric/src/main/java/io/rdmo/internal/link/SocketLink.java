package io.rdmo.internal.link;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * A link whose frames follow one another on the admitted connection itself. TCP orders them and holds a fast sender
 * back. A lent payload is written from where it is, and a large body is read to where the {@link FrameSink} wants it.
 */
final class SocketLink extends Link {
    /** The longest body that no sink takes, which is therefore all that a peer can make this side buffer. */
    static final int MAX_BUFFERED_BODY_BYTES = 64 << 10;

    /** Enough for a few hundred small frames, and little of a large body, whose buffered part is copied. */
    private static final int READ_AHEAD_BYTES = 16 << 10;

    /** Each write ends with a short packet, which costs as much as a full one, so loans gather up to this length. */
    private static final int GATHERED_BYTES = 512 << 10;

    private final Connection connection;
    private final ByteQueue incoming;
    private final Outflow outflow = new Outflow(outgoing);
    private final AtomicBoolean woken = new AtomicBoolean();

    /** Grows while reads fill it, so that a link of few small frames keeps a small buffer. */
    private int readAheadBytes = 512;

    private boolean isFlushed = true;

    /** Whether a write has made room or ended the loans since the last poll, for which the owner may be waiting. */
    private boolean hasMadeRoom;

    private boolean isOutputBroken;
    private boolean hasInputEnded;
    private volatile Wire.Silence peer = Wire.Silence.OPEN;

    /** In a selector of the link's own, which a parked link gives up. */
    private @Nullable SelectionKey key;

    /** The sleeper sets this field and then reads {@code woken}. A waker does the reverse, so one sees the other. */
    private volatile @Nullable Selector sleeper;

    private volatile Runnable onWake = () -> {};

    SocketLink(Wire wire) {
        super(wire);
        connection = wire.connection();
        incoming = inflow.stream;
    }

    @Override
    public int smallestLoan() {
        return 16 << 10;
    }

    @Override
    public Lent lend(int type, long channel, MemorySegment around, int place, MemorySegment payload) {
        wasUsed = true;
        int copied = (int) around.byteSize();
        int body = Frame.begin(outgoing, type, channel, copied + (int) payload.byteSize(), copied);
        MemorySegment.copy(around, 0, outgoing(), body, copied);
        return outflow.lend(body + place, forAnyThread(payload).asByteBuffer());
    }

    @Override
    public MemoryKey expose(MemorySegment memory) {
        return new MemoryKey(0, 0);
    }

    @Override
    public int unsentBytes() {
        return outgoing.size() + outflow.lentBytes();
    }

    @Override
    public boolean hasRoom() {
        return outflow.lentBytes() < GATHERED_BYTES && super.hasRoom();
    }

    @Override
    public boolean isLending() {
        return outflow.lentBytes() > 0;
    }

    @Override
    public void transmit() {
        if (beatIsDue && unsentBytes() == 0) {
            Frame.begin(outgoing, Frame.HEARTBEAT, 0, 0);
        }
        beatIsDue = false;
        boolean wasFull = !hasRoom();
        int lentBytes = outflow.lentBytes();
        try {
            while (!isOutputBroken && unsentBytes() > 0 && outflow.writeTo(connection)) {
                isFlushed = false;
                sentAt = System.nanoTime();
            }
            isFlushed = isFlushed || connection.flush();
        } catch (IOException broken) {
            // The input goes on to its end, since the peer's last frames say why it has gone.
            isOutputBroken = true;
            isFlushed = true;
            if (isLending()) {
                // A fault in lent memory also fails a write, and then the input would never end.
                failure = broken;
            }
        }
        if (isOutputBroken) {
            outflow.clear();
        }
        wasUsed |= outflow.lentBytes() < lentBytes;
        hasMadeRoom |= (wasFull && hasRoom()) || (lentBytes > 0 && !isLending());
    }

    @Override
    boolean receive(long nanos) throws IOException {
        boolean worked = read();
        if (!worked && nanos > 0 && !hasMadeRoom && !hasWork()) {
            sleep(nanos);
            worked = read();
        }
        if (hasInputEnded && !frame.isWhole()) {
            hangUp(Wire.Silence.GONE);
        }
        heard |= worked;
        hasMadeRoom = false;
        return worked;
    }

    private boolean read() throws ProtocolException {
        boolean worked = false;
        for (MemorySegment place; wantsInput() && (place = inflow.pin()) != null; worked = true) {
            int read = 0;
            try {
                read = read(place.asByteBuffer());
            } finally {
                inflow.unpin(read);
            }
            if (read == 0 || !inflow.isMidFrame()) {
                return worked || read > 0;
            }
        }
        return readAhead() || worked;
    }

    private boolean readAhead() throws ProtocolException {
        if (!wantsInput()) {
            return false;
        }
        int room = wantedBytes() - incoming.size();
        int read = read(incoming.view(incoming.extend(room), room));
        incoming.retract(room - read);
        if (read == room) {
            readAheadBytes = Math.min(2 * readAheadBytes, READ_AHEAD_BYTES);
        }
        if (inflow.isMidFrame()) {
            inflow.offerFirstFrame();
        }
        return read > 0;
    }

    private int read(ByteBuffer into) {
        try {
            int read = connection.read(into);
            hasInputEnded = read < 0;
            return Math.max(0, read);
        } catch (IOException reset) {
            hasInputEnded = true;
            return 0;
        }
    }

    private boolean wantsInput() {
        return !hasInputEnded && incoming.size() < wantedBytes();
    }

    private int wantedBytes() {
        int awaited = frame.awaitedBytes();
        return awaited > Frame.HEADER_BYTES + MAX_BUFFERED_BODY_BYTES
                ? readAheadBytes
                : Math.max(readAheadBytes, awaited);
    }

    /** Whether there is something to do that no selector would report. */
    private boolean hasWork() {
        return (frame.isWhole() ? unsentBytes() == 0 : hasInputEnded)
                || (wantsInput() && connection.hasBufferedInput());
    }

    private int operations() {
        return (wantsInput() ? SelectionKey.OP_READ : 0)
                | (unsentBytes() > 0 || !isFlushed ? SelectionKey.OP_WRITE : 0);
    }

    private void sleep(long nanos) throws IOException {
        SelectionKey own = key != null ? key : register();
        sleeper = own.selector();
        try {
            if (!woken.get()) {
                own.interestOps(operations()).selector().select(_ -> {}, TimeUnit.NANOSECONDS.toMillis(nanos - 1) + 1);
            }
        } catch (CancelledKeyException closed) {
            throw new ClosedChannelException();
        } finally {
            sleeper = null;
            woken.set(false);
        }
    }

    private SelectionKey register() throws IOException {
        Selector selector = Selector.open();
        try {
            key = connection.channel().register(selector, 0);
            return key;
        } catch (IOException e) {
            selector.close();
            throw e;
        }
    }

    private void closeSelector() {
        SelectionKey own = key;
        key = null;
        try {
            if (own != null) {
                own.selector().close();
            }
        } catch (IOException e) {
            // Linux frees a descriptor whatever close returns.
            return;
        }
    }

    @Override
    public @Nullable Frame next() throws ProtocolException {
        while (frame.next()) {
            if (frame.type() == Frame.BACK_SOON) {
                hangUp(Wire.Silence.BACK_SOON);
                wake();
            } else if (frame.type() != Frame.HEARTBEAT) {
                wasUsed = true;
                return frame;
            }
        }
        inflow.offerFirstFrame();
        wasUsed |= inflow.hasTaken();
        if (frame.awaitedBytes() > Frame.HEADER_BYTES + MAX_BUFFERED_BODY_BYTES) {
            throw new ProtocolException("the peer sent a frame of " + frame.awaitedBytes() + " bytes out of turn");
        } else if (isQuiet()) {
            trim();
        }
        return null;
    }

    private void hangUp(Wire.Silence how) {
        if (peer == Wire.Silence.OPEN) {
            peer = how;
            failure = new ClosedChannelException();
        }
    }

    @Override
    boolean hasHungUp() {
        return peer != Wire.Silence.OPEN;
    }

    @Override
    public boolean isPeerGone() {
        return peer == Wire.Silence.GONE;
    }

    private void trim() {
        outgoing.trim();
        incoming.trim();
        connection.trim();
    }

    @Override
    public Idle park(long longestNanos, Runnable resume) {
        closeSelector();
        trim();
        onWake = resume;
        // The peer's heartbeat is then likely to come first, and this side's goes out in answer.
        long untilBeat = beatNanos + beatNanos / 2;
        boolean isDue = woken.getAndSet(false) || failure != null || hasWork();
        return new Idle(operations(), isDue ? 0 : Math.min(longestNanos, untilBeat));
    }

    @Override
    public void wake() {
        if (!woken.getAndSet(true)) {
            Selector selector = sleeper;
            if (selector != null) {
                selector.wakeup();
            }
            onWake.run();
        }
    }

    @Override
    public void endTransfers() {
        isOutputBroken = true;
        outflow.clear();
    }

    /**
     * Leaves the socket open, since a close could overtake the last frame, or come in the middle of an earlier one, and
     * would then look like this process's death.
     */
    @Override
    public void abandon() {
        if (hasHungUp() || isLending()) {
            endTransfers();
        }
        if (!isOutputBroken) {
            Frame.begin(outgoing, Frame.BACK_SOON, 0, 0);
            transmit();
            endTransfers();
        }
        closeSelector();
        outgoing.close();
        incoming.close();
        if (hasHungUp()) {
            wire.close();
        }
    }

    @Override
    public void close() {
        endTransfers();
        closeSelector();
        wire.close();
        outgoing.close();
        incoming.close();
    }

    @Override
    public String toString() {
        return connection.isEncrypted() ? "its socket, with TLS" : "its socket";
    }
}
