package io.rdmo.internal.protocol;

import io.rdmo.internal.memory.RingLayout;
import io.rdmo.internal.store.RingChunk;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** What a ring's remote reader and the worker send each other, after a {@link ReadRequest.Ring}. Little-endian. */
public final class RingFrames {
    private RingFrames() {}

    public static ByteBuffer buffer(int bytes) {
        return ByteBuffer.allocate(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    /**
     * The client's only frame, of five i64. It also renews the lease.
     *
     * @param released the position up to which the application has released records that it has seen
     * @param limit the worker sends another run while the last one ends before this position
     * @param question {@link #NONE}, or what the worker is to answer. It replaces a question that has no answer yet
     * @param number what the answer repeats
     */
    public record Progress(long released, long limit, long question, long number, long argument) {
        public static final int BYTES = 40;
        public static final int NONE = 0;
        /** Asks for any records that the ring has. The answer follows them: why the ring was dropped, or no text. */
        public static final int POLL = 1;
        /** Releases up to the argument, which the client cannot tell to be a record's position. */
        public static final int RELEASE = 2;
        /** Frees the reader's place. The argument is the furthest position that the application has seen. */
        public static final int CLOSE = 3;

        /** Fails as a release up to the argument would, and changes nothing. */
        public static final int CHECK = 4;

        public ByteBuffer putIn(ByteBuffer out) {
            return out.putLong(released)
                    .putLong(limit)
                    .putLong(question)
                    .putLong(number)
                    .putLong(argument);
        }

        public static Progress read(ByteBuffer in) throws ProtocolException {
            Progress read = new Progress(in.getLong(), in.getLong(), in.getLong(), in.getLong(), in.getLong());
            if (read.question < NONE || read.question > CHECK) {
                throw new ProtocolException("a ring's reader asked question " + read.question);
            }
            return read;
        }
    }

    /** What starts each frame of the worker: two i32 and two i64. A body of {@code length} bytes follows. */
    public record Header(int kind, int length, long first, long second) {
        public static final int BYTES = 24;
        /** The body is a run of whole records as the ring holds them, which starts at position {@code first}. */
        public static final int RECORDS = 0;
        /** Acknowledges a {@link Progress}. The records are released up to {@code first}. */
        public static final int RELEASED = 1;
        /** As {@link #RELEASED}, and the body is the {@link Answer} to question number {@code second}. */
        public static final int ANSWER = 2;
        /** If {@code first} is 1, no records come until a poll succeeds, and a poll's answer says why. 0 ends that. */
        public static final int STALLED = 3;
        /** A watcher has missed the records between the two positions. */
        public static final int OVERTAKEN = 4;

        public static final long LONGEST_RUN =
                RingChunk.RUN_BYTES + RingLayout.recordBytes(RingLayout.payloadBytes(-1));
        private static final int LONGEST_ANSWER = 64 << 10;

        public ByteBuffer toBuffer() {
            return buffer(BYTES)
                    .putInt(kind)
                    .putInt(length)
                    .putLong(first)
                    .putLong(second)
                    .flip();
        }

        public static Header read(ByteBuffer in) throws ProtocolException {
            Header read = new Header(in.getInt(), in.getInt(), in.getLong(), in.getLong());
            boolean isSound = switch (read.kind) {
                case RECORDS ->
                    read.length > 0
                            && read.length <= LONGEST_RUN
                            && (read.length | read.first) % Long.BYTES == 0
                            && read.first + read.length > 0;
                case ANSWER -> read.length > 0 && read.length <= LONGEST_ANSWER;
                case RELEASED, STALLED, OVERTAKEN -> read.length == 0;
                default -> false;
            };
            if (!isSound || read.first < 0) {
                throw new ProtocolException("the worker sent an impossible frame of a ring: " + read);
            }
            return read;
        }
    }
}
