package io.rdmo.internal.protocol;

import io.rdmo.internal.link.Message;
import io.rdmo.internal.store.StoredRegion;
import java.io.IOException;

/**
 * What a client asks on a connection for {@link Purpose#READS}: the target's name and identity, the number of the
 * request's kind, and then the fields of that kind's record, in order.
 *
 * <p>The reply is a series of {@link Answer}s, which a failure ends. An answer that holds true, an offset within the
 * range and a length is followed by that many bare bytes. The last answer holds false and a value. A {@link Ring} has
 * a single answer instead, and turns the connection over to {@link RingFrames}.
 */
public sealed interface ReadRequest {
    /** The most bytes that follow one answer. */
    int PART_BYTES = 256 << 10;

    /** How long the worker waits for the next request. */
    long IDLE_NANOS = 4_000_000_000L;

    /** The longest that the worker waits on behalf of one request, so that each side notices the other's death. */
    long LONGEST_WAIT_NANOS = 10_000_000_000L;

    /** One generation of a region. */
    record Named(String name, long generation) {
        public Named(StoredRegion region) {
            this(region.name(), region.generation());
        }

        Message putIn(Message message) {
            return message.put(name).put(generation);
        }

        static Named read(Message message) throws IOException {
            return new Named(message.text(), message.number());
        }
    }

    /** Kind 0. The value is 0. */
    record Range(Named region, long offset, long length) implements ReadRequest {
        @Override
        public Message putIn(Message message) {
            return region.putIn(message.put(0)).put(offset).put(length);
        }
    }

    /** Kind 1. The value is the row's version, or odd if no copy was whole. A part may be sent more than once. */
    record Row(Named words, long guard, Named table, long offset, long length, long timeoutNanos)
            implements ReadRequest {
        /** The version that says that no copy was whole. */
        public static final long TORN = 1;

        @Override
        public Message putIn(Message message) {
            words.putIn(message.put(1)).put(guard);
            return table.putIn(message).put(offset).put(length).put(timeoutNanos);
        }
    }

    /** Kind 2. The value is the word's, once it differs from {@code seen} or at the timeout. */
    record Word(Named region, long offset, long seen, long timeoutNanos) implements ReadRequest {
        @Override
        public Message putIn(Message message) {
            return region.putIn(message.put(2)).put(offset).put(seen).put(timeoutNanos);
        }
    }

    /**
     * Kind 3. The answer holds the released position, the tail, and the lease in nanoseconds.
     *
     * @param reader empty for a watcher, and for the reader with no name
     * @param ticket the same on each connection of one reader, so that a new connection can replace a lost one
     * @param received the end of the last record that earlier connections brought, or {@code RingFeed.FIRST}
     * @param mayHaveReleased the furthest release that the reader has asked for
     */
    record Ring(Named ring, boolean consumes, String reader, long ticket, long received, long mayHaveReleased)
            implements ReadRequest {
        @Override
        public Message putIn(Message message) {
            ring.putIn(message.put(3)).put(consumes).put(reader);
            return message.put(ticket).put(received).put(mayHaveReleased);
        }
    }

    Message putIn(Message message);

    /** Reads what follows the target's name and identity. */
    static ReadRequest read(Message in) throws IOException {
        return switch (in.number(0, 3)) {
            case 0 -> new Range(Named.read(in), in.number(), in.number());
            case 1 -> new Row(Named.read(in), in.number(), Named.read(in), in.number(), in.number(), in.number());
            case 2 -> new Word(Named.read(in), in.number(), in.number(), in.number());
            default -> new Ring(Named.read(in), in.flag(), in.text(), in.number(), in.number(), in.number());
        };
    }
}
