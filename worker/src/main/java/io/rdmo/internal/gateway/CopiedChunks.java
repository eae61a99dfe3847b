package io.rdmo.internal.gateway;

import io.rdmo.internal.backend.ChunkSource;
import io.rdmo.internal.store.RingChunk;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A source that copies each run part by part, so that a client that is slow to take a large record holds little. */
abstract class CopiedChunks implements ChunkSource {
    /** A run ends with the record that passes its usual length, so this holds a whole run of small records. */
    private static final int PART_BYTES = RingChunk.RUN_BYTES + RingChunk.RUN_BYTES / 4;

    private long copiedTo;
    private long runEnd;

    /** Copies the ring's bytes from that position on. Returns null if they were overwritten before the copy ended. */
    abstract @Nullable MemorySegment copyRecords(long position, long length) throws IOException;

    /** Returns the first part of the run between the positions, or null if that part has been overwritten. */
    final @Nullable RingChunk beginRun(long start, long end) throws IOException {
        MemorySegment first = copyRecords(start, Math.min(end - start, PART_BYTES));
        if (first == null) {
            return null;
        }
        copiedTo = start + first.byteSize();
        runEnd = end;
        return new RingChunk.Run(start, first);
    }

    @Override
    public final long owedBytes() {
        return runEnd - copiedTo;
    }

    @Override
    public final MemorySegment nextPart() throws IOException {
        MemorySegment part = copyRecords(copiedTo, Math.min(owedBytes(), PART_BYTES));
        if (part == null) {
            // The client drops the half of the run that it has, and learns of the gap on its next connection.
            throw new IOException("a watcher was overtaken in the middle of a record");
        }
        copiedTo += part.byteSize();
        return part;
    }

    static void requireReached(String ring, long received, long tail) {
        if (received > tail) {
            throw new IllegalArgumentException("ring " + ring + " no longer reaches position " + received
                    + ", so it was restored from a backup or lost writes: watch it again");
        }
    }
}
