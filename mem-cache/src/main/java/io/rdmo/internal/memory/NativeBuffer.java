package io.rdmo.internal.memory;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Off-heap scratch space that grows on demand, for one thread at a time. Growing, shrinking and closing free the memory
 * at once, and a segment or view that was taken before then throws if it is used.
 *
 * <p>Freeing closes a shared arena, which briefly stops each thread of the JVM. So the first KiB, which most buffers
 * never outgrow, is left to the garbage collector, and small blocks share one arena until a large block replaces them.
 */
public final class NativeBuffer implements AutoCloseable {
    private static final int FIRST_CAPACITY = 1024;
    private static final int LARGEST_SMALL_BLOCK = 32 << 10;
    private static final int CACHE_LINE = 64;

    private final MemorySegment first = Arena.ofAuto().allocate(FIRST_CAPACITY, CACHE_LINE);
    private @Nullable Arena arena;
    private MemorySegment segment = first;
    private ByteBuffer view = first.asByteBuffer();

    /** Zero once closed. */
    private int capacity = FIRST_CAPACITY;

    private static int capacityFor(int needed) {
        return Math.max(FIRST_CAPACITY, Math.multiplyExact(Integer.highestOneBit(Math.max(needed - 1, 0)), 2));
    }

    /** Valid until the next {@link #ensure}, {@link #shrink} or {@link #close}. */
    public MemorySegment segment() {
        return segment;
    }

    /** A view of {@link #segment}, for the few copies and checksums that would allocate if given a segment. */
    public ByteBuffer view() {
        return view;
    }

    public int capacity() {
        return capacity;
    }

    /** Grows the buffer to at least {@code needed} bytes, keeping its contents. */
    public void ensure(int needed) {
        if (needed > capacity) {
            resize(capacityFor(needed), 0, capacity);
        }
    }

    /** Moves the given range to the start of the buffer, and frees the capacity that the range does not need. */
    public void shrink(int start, int length) {
        resize(capacityFor(length), start, length);
    }

    /** Sets the capacity exactly, and moves the given range of the old contents to the start. */
    @SuppressWarnings("MustBeClosedChecker") // The next replacement closes the arena.
    private void resize(int newCapacity, int start, int length) {
        if (capacity == 0) {
            throw new IllegalStateException("the buffer is closed");
        }
        MemorySegment kept = segment.asSlice(start, length);
        if (newCapacity <= FIRST_CAPACITY) {
            replace(first.copyFrom(kept), null);
        } else if (newCapacity <= LARGEST_SMALL_BLOCK) {
            Arena owner = arena != null && capacity < newCapacity ? arena : Arena.ofShared();
            replace(owner.allocate(newCapacity, CACHE_LINE).copyFrom(kept), owner);
        } else {
            Arena owner = Arena.ofShared();
            replace(owner.allocate(newCapacity, CACHE_LINE).copyFrom(kept), owner);
        }
    }

    @SuppressWarnings("ReferenceEquality")
    private void replace(MemorySegment block, @Nullable Arena owner) {
        Arena previous = arena;
        arena = owner;
        segment = block;
        view = block.asByteBuffer();
        capacity = view.capacity();
        if (previous != null && previous != owner) {
            previous.close();
        }
    }

    /** Frees the memory, which no native code may still be using. Closing again does nothing. */
    @Override
    public void close() {
        replace(first.asSlice(0, 0), null);
    }
}
