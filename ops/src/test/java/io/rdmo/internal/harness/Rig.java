package io.rdmo.internal.harness;

import io.rdmo.internal.engine.Engine;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.request.AppendOperands;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** One target and its worker, on the test's thread. When the fuse blows, a new worker takes over what was stored. */
public final class Rig {
    private static final int MAX_STEPS = 1_000_000;

    private final Fuse fuse = new Fuse();
    private final FakeJournal journal = new FakeJournal(fuse);
    private final TargetMemory memory;
    private final List<RegionShape> live = new ArrayList<>();
    private final Set<Integer> replaced = new HashSet<>();
    private final List<Initiator> initiators = new ArrayList<>();
    private int lastGeneration;
    private Engine engine;

    public Rig(MemoryKind kind) {
        this(kind, 1);
    }

    public Rig(MemoryKind kind, long seed) {
        memory = switch (kind) {
            case MAPPED -> new LocalMemory(fuse);
            case DELAYED -> new DelayedMemory(seed, fuse);
        };
        engine = new Engine(memory, journal, view());
    }

    /** Makes a plain region, and returns its generation. They count from 1. */
    public int region(long size) {
        return region(size, RegionShape.Kind.PLAIN);
    }

    public int region(long size, RegionShape.Kind kind) {
        RegionShape region = new RegionShape(++lastGeneration, size, kind);
        live.add(region);
        memory.create(region);
        engine.setRegions(view());
        return region.generation();
    }

    /** Makes a region for a pointer and another for its data. */
    public AppendOperands log(long capacity) {
        return new AppendOperands(region(Long.BYTES), 0, region(capacity), 0, capacity);
    }

    /** Drops a region. If a group is open, only the next worker learns of it. */
    public void drop(int generation) {
        live.removeIf(region -> region.generation() == generation);
        memory.drop(generation);
        if (engine.isAtRest()) {
            engine.setRegions(view());
        }
    }

    /** Drops a region, and makes another under its name. */
    public int replace(int generation, long size) {
        replaced.add(generation);
        drop(generation);
        return region(size);
    }

    /** Opens an endpoint. Their ids count from 1. */
    public Initiator endpoint() {
        FakeQueue queue = new FakeQueue(initiators.size() + 1L, fuse);
        engine.add(queue, queue.reopen());
        initiators.add(new Initiator(queue));
        return initiators.getLast();
    }

    /** One turn of the worker's loop. Returns false if the worker would now sleep, with nothing on its way. */
    public boolean step() {
        try {
            return engine.work() || memory.isMoving();
        } catch (Fuse.Crash _) {
            restart();
            return true;
        }
    }

    /** Runs the worker until it would sleep. */
    public void drain() {
        for (int steps = 0; step(); steps++) {
            if (steps == MAX_STEPS) {
                throw new AssertionError("the engine is still busy after " + steps + " steps");
            }
        }
    }

    /** Kills the worker and starts another, which has begun its recovery when this returns. */
    public void restart() {
        memory.disconnect();
        engine = new Engine(memory, journal, view());
        initiators.forEach(each -> engine.add(each.queue(), each.queue().reopen()));
        try {
            engine.recover();
        } catch (Fuse.Crash _) {
            restart();
        }
    }

    /** Runs the worker until it has journalled one more group, kills it there, and starts another. */
    public void crashOnceJournalled() {
        int before = journal.records().size();
        journal.dieAfterNextAppend();
        for (int steps = 0; journal.records().size() == before; steps++) {
            if (!step() || steps == MAX_STEPS) {
                throw new AssertionError("the engine journalled nothing");
            }
        }
    }

    public String read(int generation, long offset, int length) {
        return Call.text(memory.load(generation, offset, length));
    }

    public long word(int generation, long offset) {
        byte[] bytes = memory.load(generation, offset, Long.BYTES);
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).getLong();
    }

    public long tail(AppendOperands pointer) {
        return word(pointer.pointerRegion(), pointer.pointerOffset());
    }

    /** The bytes of a slice below its pointer. */
    public String appended(AppendOperands pointer) {
        return read(pointer.dataRegion(), pointer.base(), Math.toIntExact(tail(pointer)));
    }

    /** The owner's rewrite of a pointer. */
    public void setTail(AppendOperands pointer, long value) {
        memory.store(pointer.pointerRegion(), pointer.pointerOffset(), Call.bytes(Call.word(value)));
    }

    public FakeRegions view() {
        return new FakeRegions(List.copyOf(live), Set.copyOf(replaced), Integer.MAX_VALUE);
    }

    public Engine engine() {
        return engine;
    }

    public FakeJournal journal() {
        return journal;
    }

    public Fuse fuse() {
        return fuse;
    }

    public TargetMemory memory() {
        return memory;
    }

    /** The memory of a rig that was made with {@link MemoryKind#DELAYED}. */
    public DelayedMemory delayed() {
        return (DelayedMemory) memory;
    }
}
