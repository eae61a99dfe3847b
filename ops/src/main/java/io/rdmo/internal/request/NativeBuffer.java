package io.rdmo.internal.request;

import static io.rdmo.internal.memory.Layouts.I64;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;

/** Off-heap scratch space that grows on demand and is freed by the collector. */
public final class NativeBuffer {
    private static final int FIRST_CAPACITY = 1024;
    private static final int CACHE_LINE = 64;
    private static final VarHandle ARRAY_LONG = MethodHandles.byteArrayViewVarHandle(long[].class, I64.order());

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

    /** Copies part of an array in. A call to the JVM's copying routine would cost a short one three times as much. */
    public void put(int place, byte[] source, int start, int length) {
        if (length >= Long.BYTES && length <= 2 * Long.BYTES) {
            int last = length - Long.BYTES;
            segment.set(I64, place, (long) ARRAY_LONG.get(source, start));
            segment.set(I64, (long) place + last, (long) ARRAY_LONG.get(source, start + last));
        } else {
            view.put(place, source, start, length);
        }
    }

    public void ensure(int capacity) {
        if (capacity > segment.byteSize()) {
            MemorySegment larger = Arena.ofAuto().allocate(Integer.highestOneBit(capacity - 1) * 2L, CACHE_LINE);
            segment = larger.copyFrom(segment);
            view = larger.asByteBuffer();
        }
    }
}
