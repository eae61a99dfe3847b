package io.rdmo.internal.harness;

import io.rdmo.internal.memory.MappedMemory;
import io.rdmo.internal.memory.RegionShape;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.HashMap;
import java.util.Map;

/** The real {@link MappedMemory}, with a chance to crash before each store. */
final class LocalMemory implements TargetMemory {
    private final MappedMemory mapped = new MappedMemory();
    private final Map<Integer, MemorySegment> regions = new HashMap<>();
    private final Fuse fuse;

    LocalMemory(Fuse fuse) {
        this.fuse = fuse;
    }

    @Override
    public void create(RegionShape region) {
        MemorySegment bytes = Arena.ofAuto().allocate(region.size(), Long.BYTES);
        regions.put(region.generation(), bytes);
        mapped.attach(region.generation(), bytes);
    }

    @Override
    public void drop(int generation) {
        regions.remove(generation);
        mapped.detach(generation);
    }

    @Override
    public byte[] load(int generation, long offset, int length) {
        return regions.get(generation).asSlice(offset, length).toArray(ValueLayout.JAVA_BYTE);
    }

    @Override
    public void store(int generation, long offset, byte[] bytes) {
        regions.get(generation).asSlice(offset).copyFrom(MemorySegment.ofArray(bytes));
    }

    @Override
    public boolean isMoving() {
        return false;
    }

    @Override
    public void disconnect() {}

    @Override
    public void fetch(int generation, long offset, long ticket, Arrivals arrivals) {
        mapped.fetch(generation, offset, ticket, arrivals);
    }

    @Override
    public void write(int generation, long offset, MemorySegment source, long sourceOffset, int length) {
        fuse.step();
        mapped.write(generation, offset, source, sourceOffset, length);
    }

    @Override
    public void publish(int generation, long offset, long value) {
        fuse.step();
        mapped.publish(generation, offset, value);
    }

    @Override
    public void force(int generation) {
        fuse.step();
        mapped.force(generation);
    }

    @Override
    public boolean poll() {
        return mapped.poll();
    }

    @Override
    public boolean isDelivered() {
        return mapped.isDelivered();
    }

    @Override
    public boolean isOrdered() {
        return mapped.isOrdered();
    }
}
