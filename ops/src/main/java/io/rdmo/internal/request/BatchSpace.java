package io.rdmo.internal.request;

import io.rdmo.internal.memory.NativeBuffer;
import io.rdmo.internal.memory.RawMemory;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.util.Objects;

/**
 * The memory in which a {@link BatchWriter} builds a batch: a place in the queue, or a buffer of its own. Each store is
 * checked against that memory's bounds. It is a superclass, so that a call reaches these fields with no further load.
 */
public abstract sealed class BatchSpace permits BatchWriter {
    final NativeBuffer buffer = new NativeBuffer();

    MemorySegment bytes = buffer.segment();
    ByteBuffer view = buffer.view();

    /** The batch's offset in {@link #bytes} and {@link #view}. */
    int start;

    long address = bytes.address();

    /** It is 0 until the batch has a place. */
    int capacity;

    BatchSpace() {}

    final void use(MemorySegment memory, ByteBuffer sameBytes, int offset, int room) {
        bytes = memory;
        view = sameBytes;
        start = offset;
        address = memory.address() + offset;
        capacity = room;
    }

    /** Whether the batch has a place in its home. */
    @SuppressWarnings("ReferenceEquality")
    public final boolean isInPlace() {
        return view != buffer.view();
    }

    /** What holds the batch. One that is not {@link #isInPlace} starts at offset 0. */
    public final MemorySegment bytes() {
        return bytes;
    }

    /** The address of that part of the batch. It is valid until the batch moves, and while this object is in use. */
    public final long addressOf(int place, int length) {
        return address + Objects.checkFromIndexSize(place, length, capacity);
    }

    public final void put(int place, byte[] source, int from, int length) {
        try {
            RawMemory.put(addressOf(place, length), source, from, length);
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    /** Leaves the source's position as it is. */
    public final void put(int place, ByteBuffer source) {
        int length = source.remaining();
        view.put(start + Objects.checkFromIndexSize(place, length, capacity), source, source.position(), length);
    }

    public final void put(int place, MemorySegment source) {
        long length = source.byteSize();
        MemorySegment.copy(source, 0, bytes, start + Objects.checkFromIndexSize(place, length, capacity), length);
    }

    public final void putLong(int place, long value) {
        try {
            RawMemory.putLong(addressOf(place, Long.BYTES), value);
        } finally {
            Reference.reachabilityFence(this);
        }
    }
}
