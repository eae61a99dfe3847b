package io.rdmo.internal.request;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;

/** Off-heap scratch space that grows on demand and is freed by the collector. */
public final class NativeBuffer {
    private static final int FIRST_CAPACITY = 1024;
    private static final int CACHE_LINE = 64;

    private MemorySegment segment = Arena.ofAuto().allocate(FIRST_CAPACITY, CACHE_LINE);
    private ByteBuffer view = segment.asByteBuffer();

    /** Valid until the next {@link #ensure}. */
    public MemorySegment segment() {
        return segment;
    }

    /** The same bytes, for the few copies and checksums that would allocate if given a segment. */
    public ByteBuffer view() {
        return view;
    }

    public void ensure(int capacity) {
        if (capacity > segment.byteSize()) {
            MemorySegment larger = Arena.ofAuto().allocate(Integer.highestOneBit(capacity - 1) * 2L, CACHE_LINE);
            segment = larger.copyFrom(segment);
            view = larger.asByteBuffer();
        }
    }
}
