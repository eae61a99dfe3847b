package io.rdmo.internal.request;

import io.rdmo.internal.memory.NativeBuffer;
import io.rdmo.internal.memory.RawMemory;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.util.Objects;

/**
 * The memory in which a {@link BatchWriter} builds a batch: a place in the queue, or a private buffer. Each store is
 * bounds-checked. This class is a superclass and not a field, so that reaching its fields takes no extra load.
 */
public abstract sealed class BatchSpace permits RecordWriter {
    final NativeBuffer buffer = new NativeBuffer();

    MemorySegment bytes = buffer.segment();
    ByteBuffer view = buffer.view();

    /** The batch's offset in {@link #bytes} and {@link #view}. */
    int start;

    long address = bytes.address();

    /** The bytes available to the batch, or 0 until the batch has a place. */
    int capacity;

    BatchSpace() {}

    final void use(MemorySegment memory, ByteBuffer sameBytes, int offset, int room) {
        bytes = memory;
        view = sameBytes;
        start = offset;
        address = memory.address() + offset;
        capacity = room;
    }

    /** Whether the batch is being built in the queue, and not in the private buffer. */
    @SuppressWarnings("ReferenceEquality")
    public final boolean isInPlace() {
        return view != buffer.view();
    }

    /** The memory that holds the batch. A batch that is not {@link #isInPlace} starts at offset 0. */
    public final MemorySegment bytes() {
        return bytes;
    }

    /** The address of a range of the batch. It is valid until the batch moves, and while this object is reachable. */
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
