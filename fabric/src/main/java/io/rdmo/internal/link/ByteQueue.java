package io.rdmo.internal.link;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;

/** A first-in, first-out queue of bytes, which are always contiguous in memory. Callers must limit its size. */
public final class ByteQueue implements AutoCloseable {
    /** The capacity that is too small to be worth freeing. */
    private static final int KEPT_BYTES = 8 << 10;

    private final PagedBuffer buffer = new PagedBuffer();
    private int start;
    private int end;

    public int size() {
        return end - start;
    }

    /** The queue's memory. The segment and its offsets are valid until the next {@link #add} or {@link #extend}. */
    public MemorySegment bytes() {
        return buffer.segment();
    }

    /** A view of that range of {@link #bytes}, which is valid until the next call. */
    ByteBuffer view(int offset, int length) {
        return buffer.view().limit(offset + length).position(offset);
    }

    /** The offset of the oldest byte. */
    public int start() {
        return start;
    }

    public void add(MemorySegment source, long offset, int length) {
        int place = extend(length);
        MemorySegment.copy(source, offset, bytes(), place, length);
    }

    /** Adds {@code length} bytes for the caller to fill, and returns their offset. */
    int extend(int length) {
        // Never moving more bytes than have been removed keeps the amortized cost of a byte constant.
        if (end + length > bytes().byteSize() && start >= size()) {
            compact();
        }
        buffer.ensure(end + length);
        end += length;
        return end - length;
    }

    /** Moves the queued bytes to offset 0. */
    void compact() {
        MemorySegment.copy(bytes(), start, bytes(), 0, size());
        moved();
    }

    /** Frees the unused memory, if most of the memory is unused. */
    void trim() {
        if (buffer.capacity() > 2 * Math.max(size(), KEPT_BYTES)) {
            buffer.shrink(start, size());
            moved();
        }
    }

    private void moved() {
        end -= start;
        start = 0;
    }

    /** Takes back the newest bytes. */
    public void retract(int length) {
        end -= length;
    }

    /** Removes the oldest bytes, which stay readable until more bytes are added. */
    public void remove(int length) {
        start += length;
        if (start == end) {
            start = 0;
            end = 0;
        }
    }

    /** Frees the memory, and drops the bytes. Adding more then throws. */
    @Override
    public void close() {
        remove(size());
        buffer.close();
    }
}
