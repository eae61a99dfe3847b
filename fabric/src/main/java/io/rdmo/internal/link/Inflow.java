package io.rdmo.internal.link;

import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Routes a link's incoming bytes, in order, to the link's stream or to a {@link FrameSink}. */
final class Inflow {
    final ByteQueue stream;
    private @Nullable FrameSink sink;

    /** How much of a body the sink still awaits. */
    private int awaited;

    private boolean hasTaken;

    Inflow(ByteQueue stream) {
        this.stream = stream;
    }

    /** Returns the sink that is replaced. */
    @Nullable
    FrameSink setSink(@Nullable FrameSink latest) {
        FrameSink previous = sink;
        sink = latest;
        return previous;
    }

    boolean isMidFrame() {
        return awaited > 0;
    }

    /** The sink's own memory for the rest of a body that it has begun to take, or null. See {@link FrameSink#pin}. */
    @Nullable
    MemorySegment pin() {
        return sink != null && isMidFrame() ? sink.pin(awaited) : null;
    }

    void unpin(int written) throws ProtocolException {
        FrameSink pinned = Objects.requireNonNull(sink);
        pinned.unpin(written);
        hasTaken |= written > 0;
        awaited -= written;
        if (awaited == 0) {
            pinned.end();
        }
    }

    void add(MemorySegment source, long offset, int length) throws ProtocolException {
        int taken = stream.size() == 0 ? offer(source, offset, length) : 0;
        if (taken < length) {
            stream.add(source, offset + taken, length - taken);
        }
    }

    /** Offers the sink a frame that began to arrive while earlier frames were still in the stream. */
    void offerFirstFrame() throws ProtocolException {
        if (sink != null && stream.size() > 0) {
            stream.remove(offer(stream.bytes(), stream.start(), stream.size()));
        }
    }

    /** Offers the bytes to the sink, and returns how many were consumed. */
    private int offer(MemorySegment source, long offset, int length) throws ProtocolException {
        int taken = 0;
        while (sink != null && taken < length) {
            if (awaited == 0) {
                if (length - taken < Frame.HEADER_BYTES || !Frame.offer(source, offset + taken, sink)) {
                    break;
                }
                awaited = Frame.bodyBytes(source, offset + taken);
                taken += Frame.HEADER_BYTES;
            }
            int part = Math.min(awaited, length - taken);
            sink.take(source, offset + taken, part);
            hasTaken = true;
            taken += part;
            awaited -= part;
            if (awaited == 0) {
                sink.end();
            }
        }
        return taken;
    }

    /** Whether the sink has taken any bytes since the last call. */
    boolean hasTaken() {
        boolean result = hasTaken;
        hasTaken = false;
        return result;
    }
}
