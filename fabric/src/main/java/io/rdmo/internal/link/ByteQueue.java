package io.rdmo.internal.link;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;

/** Bytes that come in at one end and leave at the other, and always lie in a row. Its users bound it. */
public final class ByteQueue implements AutoCloseable {
    /** Too little to be worth freeing. */
    private static final int KEPT_BYTES = 16 << 10;

    private final PagedBuffer buffer = new PagedBuffer();
    private int start;
    private int end;

    public int size() {
        return end - start;
    }

    /** Valid, like every place in it, until the next {@link #add} or {@link #extend}. */
    public MemorySegment bytes() {
        return buffer.segment();
    }

    /** The same bytes, for a checksum. */
    ByteBuffer view() {
        return buffer.view();
    }

    /** The place of the oldest byte. */
    public int start() {
        return start;
    }

    public void add(MemorySegment source, long offset, int length) {
        int place = extend(length);
        MemorySegment.copy(source, offset, bytes(), place, length);
    }

    /** Adds that many bytes for the caller to fill, and returns their place. */
    int extend(int length) {
        // Moving no more than has left keeps the cost of a byte constant.
        if (end + length > bytes().byteSize() && start >= size()) {
            compact();
        }
        buffer.ensure(end + length);
        end += length;
        return end - length;
    }

    /** Moves the bytes to the start of its memory. */
    void compact() {
        MemorySegment.copy(bytes(), start, bytes(), 0, size());
        moved();
    }

    /** Takes exactly that much memory, with the bytes at its start. */
    void resize(int capacity) {
        buffer.resize(capacity, start, size());
        moved();
    }

    /** Frees the memory that its bytes do not need, if that is most of it. */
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

    /** The bytes stay readable until the next are added. */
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
