package io.rdmo.internal.harness;

import io.rdmo.internal.engine.Durability;
import io.rdmo.internal.memory.RegionShape;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;

/**
 * Sparse memory on another host, as unkind as the port allows. Transfers finish late and in any order, a write reads
 * its source only as it lands, and a fetch may carry the value from when it started.
 */
public final class DelayedMemory implements TargetMemory {
    private record Place(int generation, long offset) {}

    private record Fetch(Place place, long ticket, Arrivals arrivals, long valueAtStart) {}

    private record Write(Place place, MemorySegment source, boolean isWord) {}

    private final Random random;
    private final Fuse fuse;
    private final FakeDisk disk;
    private final Map<Integer, SparseBytes> regions = new HashMap<>();
    private final List<Fetch> fetches = new ArrayList<>();
    private final List<Write> writes = new ArrayList<>();
    private final List<Runnable> forces = new ArrayList<>();
    private final Set<Place> heldWords = new HashSet<>();
    private boolean writesHeld;
    private boolean connectionLost;
    private Observer observer = (_, _, _) -> {};

    DelayedMemory(Durability durability, Random random, Fuse fuse) {
        this.random = random;
        this.fuse = fuse;
        disk = new FakeDisk(this, durability, random);
    }

    /** Keeps fetches of that word in flight until {@link #release}. */
    public void holdFetches(int generation, long offset) {
        heldWords.add(new Place(generation, offset));
    }

    /** Keeps writes and publishes in flight until {@link #release}. */
    public void holdWrites() {
        writesHeld = true;
    }

    public void release() {
        heldWords.clear();
        writesHeld = false;
    }

    public int fetchesInFlight() {
        return fetches.size();
    }

    /**
     * Breaks the link. What is in flight may land, and whatever the engine starts after this bounces. Some later poll
     * fails, and the worker then throws the engine away.
     */
    public void loseConnection() {
        landSome();
        connectionLost = true;
    }

    @Override
    public void observe(Observer newObserver) {
        observer = newObserver;
    }

    @Override
    public void create(RegionShape region) {
        disk.create(region);
        regions.put(region.generation(), new SparseBytes(region.size()));
    }

    @Override
    public void drop(int generation) {
        regions.remove(generation);
        disk.drop(generation);
    }

    @Override
    public byte[] load(int generation, long offset, int length) {
        return regions.get(generation).load(offset, length);
    }

    @Override
    public void store(int generation, long offset, byte[] bytes) {
        regions.get(generation).store(offset, bytes);
    }

    @Override
    public void storeUnforced(int generation, long offset, byte[] bytes) {
        disk.beforeStore(generation, offset, bytes.length);
        store(generation, offset, bytes);
    }

    @Override
    public boolean isMoving() {
        return connectionLost
                || !forces.isEmpty()
                || (!writesHeld && !writes.isEmpty())
                || fetches.stream().anyMatch(fetch -> !heldWords.contains(fetch.place));
    }

    @Override
    public void disconnect() {
        landSome();
        writes.clear();
        fetches.clear();
        forces.clear();
        connectionLost = false;
    }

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

    private void landSome() {
        if (connectionLost) {
            return;
        }
        Collections.shuffle(writes, random);
        for (Write write : writes) {
            long length = write.source.byteSize();
            if (random.nextBoolean()) {
                land(write, 0, length);
            } else if (!write.isWord) {
                long start = random.nextLong(length + 1);
                land(write, start, random.nextLong(length - start + 1));
            }
        }
    }

    @Override
    public void fetch(int generation, long offset, long ticket, Arrivals arrivals) {
        Place place = new Place(generation, offset);
        fetches.add(new Fetch(place, ticket, arrivals, word(place)));
    }

    @Override
    public void write(int generation, long offset, MemorySegment source, long sourceOffset, int length) {
        fuse.step();
        writes.add(new Write(new Place(generation, offset), source.asSlice(sourceOffset, length), false));
    }

    @Override
    public void publish(int generation, long offset, long value) {
        fuse.step();
        writes.add(new Write(new Place(generation, offset), MemorySegment.ofArray(Call.bytes(Call.word(value))), true));
    }

    @Override
    public void force(int generation) {
        fuse.step();
        if (disk.mayDeferForce(generation)) {
            disk.startForce(generation).run();
        } else {
            forces.add(disk.startForce(generation));
        }
    }

    @Override
    public void forceRange(int generation, long offset, long length) {
        fuse.step();
        disk.forceRange(generation, offset, length);
    }

    @Override
    public boolean poll() {
        if (connectionLost) {
            if (random.nextInt(3) == 0) {
                throw new Fuse.Crash();
            }
            return false;
        }
        if (!isDelivered()) {
            fuse.step();
        }
        int before = inFlight();
        Collections.shuffle(writes, random);
        for (int left = writesHeld ? 0 : random.nextInt(writes.size() + 1); left > 0; left--) {
            Write write = writes.removeLast();
            land(write, 0, write.source.byteSize());
        }
        Collections.shuffle(fetches, random);
        fetches.removeIf(fetch -> !heldWords.contains(fetch.place) && random.nextBoolean() && arrive(fetch));
        for (int left = forces.isEmpty() ? 0 : random.nextInt(forces.size() + 1); left > 0; left--) {
            forces.remove(random.nextInt(forces.size())).run();
        }
        return inFlight() < before;
    }

    private int inFlight() {
        return writes.size() + fetches.size() + forces.size();
    }

    @Override
    public boolean isDelivered() {
        return writes.isEmpty() && forces.isEmpty();
    }

    @Override
    public boolean isOrdered() {
        return false;
    }

    private boolean arrive(Fetch fetch) {
        Place place = fetch.place;
        long value = random.nextBoolean() && regions.containsKey(place.generation) ? word(place) : fetch.valueAtStart;
        fetch.arrivals.arrived(place.generation, place.offset, fetch.ticket, value);
        return true;
    }

    private void land(Write write, long start, long length) {
        if (regions.containsKey(write.place.generation)) {
            byte[] bytes = write.source.asSlice(start, length).toArray(ValueLayout.JAVA_BYTE);
            long offset = write.place.offset + start;
            disk.beforeStore(write.place.generation, offset, bytes.length);
            store(write.place.generation, offset, bytes);
            observer.landed(write.place.generation, offset, bytes.length);
        }
    }

    private long word(Place place) {
        byte[] bytes = load(place.generation, place.offset, Long.BYTES);
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).getLong();
    }

    @Override
    public void grow(RegionShape region) {
        regions.get(region.generation()).growTo(region.size());
    }
}
