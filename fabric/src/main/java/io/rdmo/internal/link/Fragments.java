package io.rdmo.internal.link;

import static io.rdmo.internal.memory.Layouts.I32;
import static io.rdmo.internal.memory.Layouts.I64;

import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.IdentityHashMap;
import java.util.zip.CRC32C;

/**
 * An ordered byte stream in each direction, over messages that may arrive in any order. This class does no I/O.
 *
 * <pre>
 *  0  u64 the link's secret; inverted from the worker's side
 *  8  u32 CRC32C of the rest
 * 12  u32 1 if the sender has heard from the receiver
 * 16  u64 number, from 1. A probe, a heartbeat or a credit has no bytes, and repeats the last number
 * 24  u64 credit: the highest number that the receiver may send
 * 32      bytes
 * </pre>
 */
final class Fragments implements AutoCloseable {
    static final int HEADER_BYTES = 32;

    /** The longest message, with its header. */
    static final int MAX_BYTES = 64 << 10;

    /** More than the number of buffers that an adapter has at once. */
    private static final int MAX_VIEWS = 1024;

    private static final int CRC = 8;
    private static final int HEARD = 12;
    private static final int NUMBER = 16;
    private static final int CREDIT = 24;

    final ByteQueue outgoing;
    final ByteQueue incoming;

    private final Inflow inflow;
    private final long sentSecret;
    private final CRC32C crc = new CRC32C();
    private final PagedBuffer header = new PagedBuffer();

    /** The lengths of fragments that arrived out of order, by number, with a slot for each in the window. */
    private final int[] earlyLengths;

    /** The bytes of out-of-order fragments, {@link #MAX_BYTES} apart. It grows only if the provider reorders. */
    private final PagedBuffer early = new PagedBuffer();

    /** Cached views of the adapter's receive buffers, to avoid allocating a view for each message. */
    private final IdentityHashMap<MemorySegment, ByteBuffer> views = new IdentityHashMap<>();

    private long sent;
    private long sendLimit;
    private long received;
    private long granted;
    private long grantSent;
    private boolean hasHeard;
    private boolean wasHeard;
    private boolean owesAnswer;

    Fragments(long sentSecret, int window, ByteQueue outgoing, Inflow inflow) {
        this.outgoing = outgoing;
        this.inflow = inflow;
        incoming = inflow.stream;
        this.sentSecret = sentSecret;
        earlyLengths = new int[window];
        granted = window;
    }

    /** Whether messages have gone both ways. */
    boolean isProved() {
        return wasHeard;
    }

    /**
     * Takes a message, which anyone may have sent. Returns whether the message is the peer's and no earlier fragment is
     * missing: a provider that lost a fragment still delivers heartbeats, which must not keep the link alive.
     */
    boolean receive(MemorySegment message, int length) throws ProtocolException {
        if (length < HEADER_BYTES || message.get(I64, 0) != ~sentSecret) {
            return false;
        }
        int bytes = length - HEADER_BYTES;
        if (views.size() == MAX_VIEWS) {
            views.clear();
        }
        ByteBuffer view = views.computeIfAbsent(message, MemorySegment::asByteBuffer);
        crc.reset();
        crc.update(view.limit(length).position(HEARD));
        if (message.get(I32, CRC) != (int) crc.getValue()) {
            throw new ProtocolException("a fragment fails its checksum");
        }
        owesAnswer |= !hasHeard;
        hasHeard = true;
        wasHeard |= message.get(I32, HEARD) != 0;
        sendLimit = Math.max(sendLimit, message.get(I64, CREDIT));
        long number = message.get(I64, NUMBER);
        if (bytes > 0) {
            place(number, message, bytes);
        }
        return number <= received;
    }

    private void place(long number, MemorySegment message, int bytes) throws ProtocolException {
        if (number <= received || number > grantSent || earlyLengths[slot(number)] != 0) {
            throw new ProtocolException("fragment " + number + " came twice, or without credit");
        }
        if (number > received + 1) {
            earlyLengths[slot(number)] = bytes;
            early.ensure(earlyLengths.length * MAX_BYTES);
            MemorySegment.copy(message, HEADER_BYTES, early.segment(), (long) slot(number) * MAX_BYTES, bytes);
            return;
        }
        inflow.add(message, HEADER_BYTES, bytes);
        for (received++; earlyLengths[slot(received + 1)] != 0; received++) {
            int next = slot(received + 1);
            inflow.add(early.segment(), (long) next * MAX_BYTES, earlyLengths[next]);
            earlyLengths[next] = 0;
        }
    }

    private int slot(long number) {
        return (int) (number % earlyLengths.length);
    }

    /** Gives the peer credit for all the fragments received. Call it when the stream's reader needs more bytes. */
    void grant() {
        granted = received + earlyLengths.length;
    }

    /** Whether there is anything to send now. False until the peer is heard, or both sides would speak first. */
    boolean isDue() {
        return hasBytesToSend() || owesAnswer || (hasHeard && granted - grantSent >= (earlyLengths.length + 1) / 2);
    }

    private boolean hasBytesToSend() {
        return outgoing.size() > 0 && sent < sendLimit;
    }

    /** Lays out the next message, and returns its length. Nothing changes until {@link #sent}. */
    int prepare(MemorySegment message, int capacity) {
        int bytes = hasBytesToSend() ? Math.min(outgoing.size(), capacity - HEADER_BYTES) : 0;
        message.set(I64, 0, sentSecret);
        message.set(I32, HEARD, hasHeard ? 1 : 0);
        message.set(I64, NUMBER, bytes == 0 ? sent : sent + 1);
        message.set(I64, CREDIT, granted);
        message.set(I32, CRC, checksum(message, bytes));
        MemorySegment.copy(outgoing.bytes(), outgoing.start(), message, HEADER_BYTES, bytes);
        return HEADER_BYTES + bytes;
    }

    void sent(int length) {
        if (length > HEADER_BYTES) {
            outgoing.remove(length - HEADER_BYTES);
            sent++;
        }
        grantSent = granted;
        owesAnswer = false;
    }

    /** Sums the stream's copy of the bytes, which has a cached view, to avoid allocating a view for each message. */
    private int checksum(MemorySegment message, int bytes) {
        MemorySegment.copy(message, HEARD, header.segment(), 0, HEADER_BYTES - HEARD);
        crc.reset();
        crc.update(header.view().limit(HEADER_BYTES - HEARD).position(0));
        crc.update(outgoing.view(outgoing.start(), bytes));
        return (int) crc.getValue();
    }

    @Override
    public void close() {
        outgoing.close();
        incoming.close();
        early.close();
        header.close();
    }
}
