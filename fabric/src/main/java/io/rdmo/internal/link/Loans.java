package io.rdmo.internal.link;

import static io.rdmo.internal.memory.Layouts.I64;
import static io.rdmo.internal.memory.Layouts.I8;

import io.rdmo.internal.fabric.Access;
import io.rdmo.internal.fabric.Adapter;
import io.rdmo.internal.fabric.FabricException;
import io.rdmo.internal.fabric.Registration;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;

/**
 * The frames of a {@link FabricLink} whose payloads the receiver reads by RMA. Only the link's owner uses this class.
 *
 * <pre>
 *  0  u64 the payload's remote address
 *  8  u64 its key
 * 16  u64 its length
 * 24  u64 its place in the body
 * 32  u64 the type of the frame
 * 40      the body, without the payload
 * </pre>
 */
final class Loans {
    private static final int HEADER_BYTES = 40;

    /** Far more than the headers and the flush that surround a lent payload. */
    private static final int MAX_AROUND_BYTES = 4096;

    private final FabricLink link;

    Loans(FabricLink link) {
        this.link = link;
    }

    /** Sends a copy if the payload cannot be registered, as when a device may lock no more memory. */
    Link.Lent lend(int type, long channel, MemorySegment around, int place, MemorySegment payload) {
        int aroundBytes = (int) around.byteSize();
        try {
            Registration lent = link.adapter().register(payload, Access.REMOTE_READ);
            long at = link.begin(Frame.LOAN, channel, HEADER_BYTES + aroundBytes);
            MemorySegment frame = link.outgoing();
            frame.set(I64, at, lent.remoteAddress());
            frame.set(I64, at + 8, lent.key());
            frame.set(I64, at + 16, payload.byteSize());
            frame.set(I64, at + 24, place);
            frame.set(I64, at + 32, type);
            MemorySegment.copy(around, 0, frame, at + HEADER_BYTES, aroundBytes);
            return lent::close;
        } catch (FabricException cannotRegister) {
            long at = link.begin(type, channel, aroundBytes + (int) payload.byteSize());
            MemorySegment.copy(around, 0, link.outgoing(), at, place);
            link.outgoing().asSlice(at + place).copyFrom(Link.forAnyThread(payload));
            MemorySegment.copy(around, place, link.outgoing(), at + place + payload.byteSize(), aroundBytes - place);
            return Link.Lent.NOTHING;
        }
    }

    /** Gives the whole frame to the link's sink. The loan's own frame becomes unreadable. */
    void collect(Frame frame) throws IOException {
        long address = frame.number(0);
        long key = frame.number(8);
        long lent = frame.number(16);
        long place = frame.number(24);
        int type = (int) frame.number(32);
        int rest = frame.length() - HEADER_BYTES;
        if (rest > MAX_AROUND_BYTES || lent < 1 || lent > Frame.MAX_BODY_BYTES - rest || place < 0 || place > rest) {
            throw new ProtocolException("a loan of " + lent + " bytes at " + place + " does not fit its frame");
        }
        MemorySegment around = MemorySegment.ofArray(
                frame.bytes().asSlice((long) frame.start() + HEADER_BYTES, rest).toArray(I8));
        // Frames that arrive during the read must wait for their turn.
        FrameSink sink = link.inflow.setSink(null);
        if (sink == null || !sink.begin(type, frame.channel(), rest + (int) lent)) {
            throw frame.unexpected();
        }
        sink.take(around, 0, (int) place);
        fetch(address, key, (int) lent, sink);
        sink.take(around, place, rest - (int) place);
        link.inflow.setSink(sink);
        sink.end();
    }

    /** The sink's memory is a file's, which a device cannot write, so only tcp reads straight into it. */
    private void fetch(long address, long key, int length, FrameSink sink) throws IOException {
        MemorySegment destination = sink.pin(length);
        if (destination == null) {
            return;
        } else if (link.adapter().provider().name().startsWith("tcp")) {
            try {
                read(address, key, destination);
            } finally {
                sink.unpin(length);
            }
            return;
        }
        sink.unpin(0);
        while (!link.space.reserveLanding(length)) {
            if (Thread.currentThread().isInterrupted()) {
                throw new InterruptedIOException("the worker is stopping");
            }
            link.await(Link.TICK_NANOS);
        }
        read(address, key, link.space.landing.segment().asSlice(0, length));
        sink.take(link.space.landing.segment(), 0, length);
    }

    /** However this method ends, nothing writes to the destination afterwards. */
    private void read(long address, long key, MemorySegment into) throws IOException {
        Adapter adapter = link.adapter();
        Registration destination = adapter.register(into, Access.LOCAL);
        Deadline deadline = new Deadline(System.nanoTime(), link.silenceNanos);
        try {
            for (long done = 0; done < into.byteSize() || link.isTransferring(); ) {
                long part = Math.min(into.byteSize() - done, adapter.limits().transferBytes());
                if (part > 0
                        && link.started(adapter.read(
                                link.peer(), destination, done, address + done, key, part, FabricLink.TRANSFER))) {
                    done += part;
                } else if (deadline.hasPassed() || Thread.currentThread().isInterrupted()) {
                    throw new IOException("a large payload did not come in time");
                } else {
                    link.await(Link.TICK_NANOS);
                }
            }
        } catch (IOException | RuntimeException | Error e) {
            link.endTransfers();
            throw e;
        }
        destination.close();
    }
}
