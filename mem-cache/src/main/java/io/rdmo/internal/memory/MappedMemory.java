package io.rdmo.internal.memory;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;

/** Memory mapped into this process, where each transfer is done when its call returns. One thread uses it. */
public final class MappedMemory implements Memory {
    /** Called after each word is published. */
    @FunctionalInterface
    public interface Publications {
        void published(int generation, long offset);
    }

    private final RegionTable<MemorySegment> regions = new RegionTable<>();
    private final Publications publications;
    private long writes;

    @SuppressWarnings("UnusedVariable")
    private int expected;

    public MappedMemory(Publications publications) {
        this.publications = publications;
    }

    /** How many payload copies and word stores have been made. */
    public long writes() {
        return writes;
    }

    public void attach(int generation, MemorySegment bytes) {
        regions.put(generation, bytes);
    }

    public void detach(int generation) {
        regions.remove(generation);
    }

    @Override
    public void fetch(int generation, long offset, long ticket, Arrivals arrivals) {
        MemorySegment bytes = regions.get(generation);
        if (bytes == null) {
            throw new IllegalStateException("region generation " + generation + " is not mapped");
        }
        arrivals.arrived(generation, offset, ticket, Atomics.acquireLong(bytes, offset));
    }

    /** Java has no prefetch instruction, so this method uses loads that the compiler may not drop. */
    @Override
    public void expect(int generation, long[] offsets, int first, int end) {
        MemorySegment bytes = regions.get(generation);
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
        MemorySegment bytes = regions.get(generation);
        if (bytes != null) {
            MemorySegment.copy(source, sourceOffset, bytes, offset, length);
            writes++;
        }
    }

    @Override
    public void publish(int generation, long offset, long value) {
        MemorySegment bytes = regions.get(generation);
        if (bytes != null) {
            // Publishes the group's payloads to any reader that loads this word with acquire.
            Atomics.releaseLong(bytes, offset, value);
            writes++;
            publications.published(generation, offset);
        }
    }

    @Override
    public void force(int generation) {
        MemorySegment bytes = regions.get(generation);
        if (bytes != null && bytes.isMapped()) {
            bytes.force();
        }
    }

    @Override
    public void forceRange(int generation, long offset, long length) {
        MemorySegment bytes = regions.get(generation);
        if (bytes != null && bytes.isMapped()) {
            bytes.asSlice(offset, length).force();
        }
    }

    @Override
    public boolean poll() {
        return false;
    }

    @Override
    public boolean isDelivered() {
        Faults.surface();
        // A release store lets later stores pass it, and no payload may pass the guard that was made odd for it.
        VarHandle.storeStoreFence();
        return true;
    }

    @Override
    public boolean isOrdered() {
        return true;
    }
}
