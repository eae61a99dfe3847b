package io.rdmo.internal.remote;

import io.rdmo.internal.store.RingChunk;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * The memory into which a remote reader receives runs of records. A payload must stay unchanged until its record is
 * released, so a buffer is reused only after that. If the application releases too little, the oldest buffers are left
 * to the garbage collector, which frees them once the application holds no payload in them. One thread uses it.
 */
final class RunBuffers {
    private static final int BUFFER_BYTES = 4 * RingChunk.RUN_BYTES;
    private static final long MAX_KEPT_BYTES = 16 << 20;

    private record Filled(MemorySegment bytes, long end) {}

    private final Deque<Filled> filled = new ArrayDeque<>();
    private long keptBytes;
    private MemorySegment current = MemorySegment.NULL;
    private long used;
    private long end;

    /** Returns room for the run that ends at {@code runEnd}. */
    MemorySegment take(int length, long runEnd, long released) {
        if (length > current.byteSize() - used) {
            replace(length, released);
        }
        used += length;
        end = Math.max(end, runEnd);
        return current.asSlice(used - length, length);
    }

    private void replace(int length, long released) {
        filled.add(new Filled(current, end));
        keptBytes += current.byteSize();
        used = 0;
        while (!filled.isEmpty() && filled.element().end <= released) {
            current = removeOldest();
            if (current.byteSize() >= length) {
                return;
            }
        }
        while (keptBytes > MAX_KEPT_BYTES) {
            removeOldest();
        }
        current = Arena.ofAuto().allocate(Math.max(BUFFER_BYTES, length), Long.BYTES);
    }

    private MemorySegment removeOldest() {
        MemorySegment oldest = filled.remove().bytes;
        keptBytes -= oldest.byteSize();
        return oldest;
    }
}
