package io.rdmo.internal.backend;

import java.io.IOException;
import java.lang.foreign.MemorySegment;

/** A ring's records in order, from its memory or through its worker. One thread uses a feed at a time. */
public interface RingFeed extends AutoCloseable {
    /** In place of the position that an earlier connection has reached, for a feed that is new. */
    long FIRST = -1;

    /** The ring has given its last record, and will never take another. */
    final class Dropped extends IOException {
        public Dropped(String message) {
            super(message);
        }
    }

    /** Is told of the records that a watcher has missed, because they were released and overwritten. */
    @FunctionalInterface
    interface Overtaken {
        void between(long from, long to);
    }

    /** Moves to the next record, or returns false if the ring has none yet. */
    boolean next() throws IOException;

    /** Moves to the next record, sleeping until one comes. Returns false at the timeout, or on an interrupt. */
    boolean next(long timeoutNanos) throws IOException;

    MemorySegment payload();

    /** The id of the endpoint that pushed the current record. */
    long endpoint();

    /** Where the current record ends. */
    long position();

    /** The ring's tail when the feed was opened. */
    long tailAtOpen();

    /** The position up to which the caller is done with the records. */
    long released();

    /** Behaves as {@code RingReader.release(long)} does. A watcher's release frees nothing in the ring. */
    void release(long position) throws IOException;

    /** Behaves as {@code RingReader.skipTo} does, for a position that is not released. */
    default void skipTo(long position) throws IOException {
        throw new IllegalStateException("a watcher cannot skip");
    }

    @Override
    void close() throws IOException;
}
