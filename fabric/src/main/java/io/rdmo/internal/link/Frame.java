package io.rdmo.internal.link;

import static io.rdmo.internal.memory.Layouts.I32;
import static io.rdmo.internal.memory.Layouts.I64;

import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;

/**
 * A cursor over the frames in a link's incoming stream. A frame is readable until the link is next polled or asked for
 * another frame.
 *
 * <pre>
 *  0  u32 length of the body
 *  4  u32 type
 *  8  u64 channel
 * 16      body
 * </pre>
 */
public final class Frame {
    static final int HEADER_BYTES = 16;

    /** The largest batch, plus the fields that are sent with a batch. A test in the client checks this value. */
    public static final int MAX_BODY_BYTES = (12 << 20) + 64;

    // The carriers' own frames have negative types.
    /** Empty, on a socket: the sender is alive. */
    static final int HEARTBEAT = -1;

    /** Empty, on a socket: the sender gives this link up, and means to open another. */
    static final int BACK_SOON = -2;

    /** Over libfabric: see {@link Loans}. */
    static final int LOAN = -3;

    private final ByteQueue stream;
    private int start;
    private int length;

    Frame(ByteQueue stream) {
        this.stream = stream;
    }

    /** Starts a frame in a stream, and returns the offset of the frame's body. */
    static int begin(ByteQueue stream, int type, long channel, int length) {
        return begin(stream, type, channel, length, length);
    }

    /** Starts a frame of whose body the stream holds only {@code stored} bytes. */
    static int begin(ByteQueue stream, int type, long channel, int length, int stored) {
        int place = stream.extend(HEADER_BYTES + stored);
        stream.bytes().set(I32, place, length);
        stream.bytes().set(I32, place + 4L, type);
        stream.bytes().set(I64, place + 8L, channel);
        return place + HEADER_BYTES;
    }

    static int bodyBytes(MemorySegment bytes, long header) {
        return bytes.get(I32, header);
    }

    /** Offers the sink the frame whose header is at the given offset, and returns whether the sink accepts it. */
    static boolean offer(MemorySegment bytes, long header, FrameSink sink) {
        int body = bodyBytes(bytes, header);
        return body > 0
                && body <= MAX_BODY_BYTES
                && sink.begin(bytes.get(I32, header + 4), bytes.get(I64, header + 8), body);
    }

    /** Moves to the next frame, or returns false if that frame has not fully arrived. */
    boolean next() throws ProtocolException {
        if (stream.size() < HEADER_BYTES) {
            return false;
        }
        int body = stream.bytes().get(I32, stream.start());
        if (body < 0 || body > MAX_BODY_BYTES) {
            throw new ProtocolException("the peer sent a frame of " + Integer.toUnsignedString(body) + " bytes");
        }
        if (stream.size() < HEADER_BYTES + body) {
            return false;
        }
        start = stream.start() + HEADER_BYTES;
        length = body;
        stream.remove(HEADER_BYTES + body);
        return true;
    }

    /** Whether {@link #next} would return true, or throw. */
    boolean isWhole() {
        return stream.size() >= awaitedBytes();
    }

    /** The length of the next frame, as far as it is known. */
    int awaitedBytes() {
        return HEADER_BYTES + (stream.size() < HEADER_BYTES ? 0 : stream.bytes().get(I32, stream.start()));
    }

    /** Whether another whole frame has arrived behind this one. */
    public boolean isFollowed() {
        return isWhole();
    }

    public int type() {
        return bytes().get(I32, start - 12L);
    }

    public long channel() {
        return bytes().get(I64, start - 8L);
    }

    /** The memory that holds the body, from offset {@link #start}. */
    public MemorySegment bytes() {
        return stream.bytes();
    }

    public int start() {
        return start;
    }

    public int length() {
        return length;
    }

    /** The i64 at that offset of the body. */
    public long number(int offset) throws ProtocolException {
        if (offset > length - Long.BYTES) {
            throw new ProtocolException("the peer sent a frame that is cut short");
        }
        return bytes().get(I64, (long) start + offset);
    }

    public Message message() {
        return Message.of(bytes(), start, length);
    }

    public ProtocolException unexpected() {
        return new ProtocolException("the peer sent a frame of type " + type() + " out of turn");
    }
}
