package io.rdmo.internal.link;

import io.rdmo.internal.fabric.Pages;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A link's off-heap buffer, for one thread at a time. The buffer grows and shrinks within an address range that it
 * reserves once, and only the pages in use take memory.
 *
 * <p>Freeing a block at each step would close a shared arena, which waits for every thread of the JVM, one closing at a
 * time. With the thousand threads of a full worker, links would wait a minute for their turn.
 */
public final class PagedBuffer implements AutoCloseable {
    /** Most buffers never outgrow this size, so the first block is garbage-collected, and closing costs nothing. */
    private static final int FIRST_CAPACITY = 1024;

    /** More than a link needs for anything but a large batch. */
    private static final int LEAST_RESERVED = 4 << 20;

    private final int leastReserved;
    private @Nullable Arena arena;
    private MemorySegment reserved = Arena.ofAuto().allocate(FIRST_CAPACITY, Long.BYTES);
    private MemorySegment segment = reserved;
    private ByteBuffer view = segment.asByteBuffer();

    public PagedBuffer() {
        this(LEAST_RESERVED);
    }

    /** Once the buffer has outgrown its first kibibyte, it grows to {@code leastReserved} bytes without moving. */
    public PagedBuffer(int leastReserved) {
        this.leastReserved = leastReserved;
    }

    private static int capacityFor(int needed) {
        return Math.max(FIRST_CAPACITY, Math.multiplyExact(Integer.highestOneBit(Math.max(needed - 1, 0)), 2));
    }

    /** Valid until the capacity changes. */
    public MemorySegment segment() {
        return segment;
    }

    /** A view of {@link #segment}, for the checksums that would allocate if given a segment. */
    public ByteBuffer view() {
        return view;
    }

    /** Zero once closed. */
    int capacity() {
        return view.capacity();
    }

    /** Grows the buffer to at least {@code needed} bytes, keeping its contents. */
    public void ensure(int needed) {
        if (needed > capacity()) {
            resize(capacityFor(needed), 0, capacity());
        }
    }

    /** Moves the given range to the start of the buffer, and frees the capacity that the range does not need. */
    void shrink(int start, int length) {
        resize(capacityFor(length), start, length);
    }

    /** Sets the capacity exactly, and moves the given range of the old contents to the start. */
    void resize(int capacity, int start, int length) {
        if (capacity() == 0) {
            throw new IllegalStateException("the buffer is closed");
        }
        MemorySegment kept = segment.asSlice(start, length);
        if (capacity > reserved.byteSize()) {
            reserve(Math.max(leastReserved, capacityFor(capacity)), kept);
        } else if (start > 0) {
            reserved.copyFrom(kept);
        }
        if (arena != null && capacity < capacity()) {
            Pages.discardFrom(reserved, capacity);
        }
        use(reserved.asSlice(0, capacity));
    }

    @SuppressWarnings("MustBeClosedChecker") // The next reservation closes the arena, or else close() does.
    private void reserve(int bytes, MemorySegment kept) {
        Arena owner = Arena.ofShared();
        reserved = Pages.reserve(owner, bytes).copyFrom(kept);
        free();
        arena = owner;
    }

    private void use(MemorySegment bytes) {
        segment = bytes;
        view = bytes.asByteBuffer();
    }

    private void free() {
        if (arena != null) {
            arena.close();
            arena = null;
        }
    }

    /** Frees the memory, which no native code may still be using. Closing again does nothing. */
    @Override
    public void close() {
        use(MemorySegment.ofArray(new byte[0]));
        free();
    }
}
