package io.rdmo.internal.memory;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Memory mapped into this process, where each transfer is done when its call returns. One thread uses it. */
public final class MappedMemory implements Memory {
    private record Mapped(int generation, MemorySegment bytes) {}

    private final @Nullable Mapped[] slots = new Mapped[RegionShape.SLOTS];

    @SuppressWarnings("UnusedVariable")
    private int expected;

    public void attach(int generation, MemorySegment bytes) {
        slots[RegionShape.slot(generation)] = new Mapped(generation, bytes);
    }

    public void detach(int generation) {
        if (find(generation) != null) {
            slots[RegionShape.slot(generation)] = null;
        }
    }

    @Override
    public void fetch(int generation, long offset, long ticket, Arrivals arrivals) {
        MemorySegment bytes = find(generation);
        if (bytes == null) {
            throw new IllegalStateException("region generation " + generation + " is not mapped");
        }
        arrivals.arrived(generation, offset, ticket, Atomics.acquireLong(bytes, offset));
    }

    /** Java has no prefetch, so these are loads that the compiler may not drop. */
    @Override
    public void expect(int generation, long[] offsets, int first, int end) {
        MemorySegment bytes = find(generation);
        if (bytes != null) {
            int sum = 0;
            for (int i = first; i < end; i++) {
                sum += bytes.get(Layouts.I8, offsets[i]);
            }
            expected = sum;
        }
    }

    @Override
    public void write(int generation, long offset, MemorySegment source, long sourceOffset, int length) {
        MemorySegment bytes = find(generation);
        if (bytes != null) {
            MemorySegment.copy(source, sourceOffset, bytes, offset, length);
        }
    }

    @Override
    public void publish(int generation, long offset, long value) {
        MemorySegment bytes = find(generation);
        if (bytes != null) {
            // Publishes the group's payloads to any reader that loads this word with acquire.
            Atomics.releaseLong(bytes, offset, value);
        }
    }

    @Override
    public void force(int generation) {
        MemorySegment bytes = find(generation);
        if (bytes != null && bytes.isMapped()) {
            bytes.force();
        }
    }

    @Override
    public boolean poll() {
        return false;
    }

    @Override
    public boolean isDelivered() {
        Faults.surface();
        return true;
    }

    @Override
    public boolean isOrdered() {
        return true;
    }

    private @Nullable MemorySegment find(int generation) {
        Mapped mapped = slots[RegionShape.slot(generation)];
        return mapped != null && mapped.generation == generation ? mapped.bytes : null;
    }
}
