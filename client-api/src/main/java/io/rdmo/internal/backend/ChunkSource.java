package io.rdmo.internal.backend;

import io.rdmo.internal.store.RingChunk;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A {@link RingFeed} as a worker reads it for a remote reader: many records at a time. One thread uses a source. */
public interface ChunkSource {
    /** Returns null if the ring has no more records yet. */
    @Nullable
    RingChunk nextChunk() throws IOException;

    long tailAtOpen();

    long released();

    void release(long position) throws IOException;

    /** Throws unless an unreleased record has that position, and the position cannot be from before a restore. */
    default void requireRecordAt(long position) throws IOException {
        throw new IllegalArgumentException("a watcher cannot skip");
    }

    /** Closes a source that has read ahead of its application, which has seen no position beyond the given one. */
    void closeAt(long seen);
}
