package io.rdmo.internal.request;

import static io.rdmo.internal.memory.Layouts.I64;
import static io.rdmo.internal.memory.Layouts.I8;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.util.Objects;

/** Off-heap scratch space that grows on demand and is freed by the collector. */
public final class NativeBuffer {
    private static final int FIRST_CAPACITY = 1024;
    private static final int CACHE_LINE = 64;
    private static final VarHandle ARRAY_LONG = MethodHandles.byteArrayViewVarHandle(long[].class, I64.order());

    /** A constant, so the compiler drops its checks. Those of {@link #segment} cost as much as a short copy. */
    private static final MemorySegment EVERYWHERE = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

    private MemorySegment segment = Arena.ofAuto().allocate(FIRST_CAPACITY, CACHE_LINE);
    private ByteBuffer view = segment.asByteBuffer();
    private long address = segment.address();
    private int capacity = FIRST_CAPACITY;

    /** Valid until the next {@link #ensure}. */
    public MemorySegment segment() {
        return segment;
    }

    /** The same bytes, for the few copies and checksums that would allocate if given a segment. */
    public ByteBuffer view() {
        return view;
    }

    /** Copies part of an array in. A call to the JVM's copying routine would cost a short one more than its copy. */
    public void put(int place, byte[] source, int start, int length) {
        long to = address + Objects.checkFromIndexSize(place, length, capacity);
        try {
            if (length >= Long.BYTES && length <= 2 * Long.BYTES) {
                int last = length - Long.BYTES;
                EVERYWHERE.set(I64, to, (long) ARRAY_LONG.get(source, start));
                EVERYWHERE.set(I64, to + last, (long) ARRAY_LONG.get(source, start + last));
            } else {
                MemorySegment.copy(source, start, EVERYWHERE, I8, to, length);
            }
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    public void ensure(int needed) {
        if (needed > capacity) {
            MemorySegment larger = Arena.ofAuto().allocate(Integer.highestOneBit(needed - 1) * 2L, CACHE_LINE);
            segment = larger.copyFrom(segment);
            view = larger.asByteBuffer();
            address = larger.address();
            capacity = view.capacity();
        }
    }
}
