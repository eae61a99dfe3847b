package io.rdmo.internal.harness;

import io.rdmo.internal.engine.Durability;
import io.rdmo.internal.memory.MappedMemory;
import io.rdmo.internal.memory.RegionShape;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;

/** The real {@link MappedMemory}, with a chance to crash before each store. */
final class LocalMemory implements TargetMemory {
    private final MappedMemory mapped = new MappedMemory((_, _) -> {});
    private final Map<Integer, MemorySegment> regions = new HashMap<>();
    private final Fuse fuse;
    private final FakeDisk disk;
    private Observer observer = (_, _, _) -> {};

    LocalMemory(Durability durability, Random random, Fuse fuse) {
        this.fuse = fuse;
        disk = new FakeDisk(this, durability, random);
    }

    @Override
    public void observe(Observer newObserver) {
        observer = newObserver;
    }

    @Override
    public void create(RegionShape region) {
        disk.create(region);
        MemorySegment bytes = Arena.ofAuto().allocate(region.size(), Long.BYTES);
        regions.put(region.generation(), bytes);
        mapped.attach(region.generation(), bytes);
    }

    @Override
    public void drop(int generation) {
        regions.remove(generation);
        mapped.detach(generation);
        disk.drop(generation);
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
    public void storeUnforced(int generation, long offset, byte[] bytes) {
        disk.beforeStore(generation, offset, bytes.length);
        store(generation, offset, bytes);
    }

    @Override
    public boolean isMoving() {
        return false;
    }

    @Override
    public void disconnect() {}

    @Override
    public void forceInEachGroup(int generation) {
        disk.forceInEachGroup(generation);
    }

    @Override
    public boolean mayDeferForce(int generation) {
        return disk.mayDeferForce(generation);
    }

    @Override
    public void forceAll() {
        disk.forceAll();
    }

    @Override
    public void cutPower() {
        disk.cutPower();
    }

    @Override
    public void fetch(int generation, long offset, long ticket, Arrivals arrivals) {
        mapped.fetch(generation, offset, ticket, arrivals);
    }

    @Override
    public void write(int generation, long offset, MemorySegment source, long sourceOffset, int length) {
        land(generation, offset, length, () -> mapped.write(generation, offset, source, sourceOffset, length));
    }

    @Override
    public void publish(int generation, long offset, long value) {
        land(generation, offset, Long.BYTES, () -> mapped.publish(generation, offset, value));
    }

    private void land(int generation, long offset, int length, Runnable store) {
        fuse.step();
        if (!regions.containsKey(generation)) {
            store.run();
            return;
        }
        disk.beforeStore(generation, offset, length);
        store.run();
        observer.landed(generation, offset, length);
    }

    @Override
    public void force(int generation) {
        fuse.step();
        mapped.force(generation);
        disk.startForce(generation).run();
    }

    @Override
    public void forceRange(int generation, long offset, long length) {
        fuse.step();
        mapped.forceRange(generation, offset, length);
        disk.forceRange(generation, offset, length);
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

    @Override
    public void grow(RegionShape region) {
        MemorySegment before = regions.get(region.generation());
        mapped.detach(region.generation());
        create(region);
        regions.get(region.generation()).copyFrom(before);
    }
}
