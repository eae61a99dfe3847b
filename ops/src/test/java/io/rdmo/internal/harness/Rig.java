package io.rdmo.internal.harness;

import io.rdmo.internal.engine.Durability;
import io.rdmo.internal.engine.EndpointQueue;
import io.rdmo.internal.engine.Engine;
import io.rdmo.internal.engine.GroupRecord;
import io.rdmo.internal.engine.Journal;
import io.rdmo.internal.engine.Meter;
import io.rdmo.internal.memory.Memory;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.ops.AppendOperands;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;

/** One target and its worker, on the test's thread. When the fuse blows, a new worker takes over what was stored. */
public final class Rig {
    private static final int MAX_STEPS = 1_000_000;

    private final Fuse fuse = new Fuse();
    private final Durability durability;
    private final Wiring wiring;
    private final Random random;
    private final FakeJournal journal;
    private final TargetMemory memory;
    private final List<RegionShape> live = new ArrayList<>();
    private final Set<Integer> replaced = new HashSet<>();
    private final List<Initiator> initiators = new ArrayList<>();
    private int lastGeneration;
    private Meter meter = Meter.NONE;
    private Engine engine;
    private Runnable whileDown = () -> {};

    public Rig(MemoryKind kind) {
        this(kind, Durability.PROCESS_CRASH, 1, Wiring.DIRECT);
    }

    public Rig(MemoryKind kind, Durability durability, long seed, Wiring wiring) {
        this.durability = durability;
        this.wiring = wiring;
        random = new Random(seed);
        journal = new FakeJournal(durability, fuse);
        memory = switch (kind) {
            case MAPPED -> new LocalMemory(durability, random, fuse);
            case DELAYED -> new DelayedMemory(durability, random, fuse);
        };
        engine = newEngine();
    }

    /** Starts an engine that reports to it. Call it before there is any endpoint. */
    public void setMeter(Meter next) {
        meter = next;
        engine = newEngine();
    }

    private Engine newEngine() {
        return new Engine(
                wiring.connect(Memory.class, memory),
                wiring.connect(Journal.class, journal),
                view(),
                durability,
                meter);
    }

    private void serve(FakeQueue queue) {
        engine.add(wiring.connect(EndpointQueue.class, queue), queue.reopen());
    }

    /** If a group is open, only the next worker learns of the change. */
    private void showRegions() {
        if (engine.isAtRest()) {
            engine.setRegions(view());
        }
    }

    /** Makes a plain region, and returns its generation. They count from 1. */
    public int region(long size) {
        return region(size, RegionShape.Kind.PLAIN);
    }

    public int region(long size, RegionShape.Kind kind) {
        RegionShape region = new RegionShape(++lastGeneration, size, kind);
        live.add(region);
        memory.create(region);
        showRegions();
        return region.generation();
    }

    /** Makes a region for a pointer and another for its data. */
    public AppendOperands log(long capacity) {
        return new AppendOperands(region(Long.BYTES), 0, region(capacity), 0, capacity);
    }

    public void drop(int generation) {
        live.removeIf(region -> region.generation() == generation);
        memory.drop(generation);
        showRegions();
    }

    /** Adds that many bytes to a region, up to a limit. Does nothing if the region is not live. */
    public void grow(int generation, long more, long limit) {
        for (int i = 0; i < live.size(); i++) {
            if (live.get(i).generation() == generation) {
                live.set(i, live.get(i).withSize(Math.min(limit, live.get(i).size() + more)));
                memory.grow(live.get(i));
            }
        }
        showRegions();
    }

    /** Drops a region, and makes another under its name. */
    public int replace(int generation, long size) {
        return replace(generation, size, RegionShape.Kind.PLAIN);
    }

    public int replace(int generation, long size, RegionShape.Kind kind) {
        replaced.add(generation);
        drop(generation);
        return region(size, kind);
    }

    /** Opens an endpoint. Their ids count from 1. */
    public Initiator endpoint() {
        FakeQueue queue = new FakeQueue(initiators.size() + 1L, fuse);
        serve(queue);
        // Its clock draws on nothing shared, so that leaving a batch out does not change how the transfers land.
        initiators.add(new Initiator(queue, new Random(queue.id())));
        return initiators.getLast();
    }

    /** Lets go of an endpoint and takes it up again, as a worker does when its writer leaves and comes back. */
    public void rejoin(Initiator initiator) {
        engine.remove(initiator.id());
        serve(initiator.queue());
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

    /** Makes calls of the engine as its worker would between groups. Returns false if the worker died in them. */
    public boolean attempt(Runnable calls) {
        try {
            calls.run();
            return true;
        } catch (Fuse.Crash _) {
            restart();
            return false;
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

    /** Kills the worker and starts another, which has made any sync point that it can, and begun its recovery. */
    public void restart() {
        memory.disconnect();
        engine.close();
        whileDown.run();
        if (journal.deferredGroups() > 0 && !journal.owesRedo()) {
            memory.forceAll();
            initiators.forEach(each -> each.queue().forceAll());
            journal.forceAll();
        }
        engine = newEngine();
        initiators.forEach(each -> serve(each.queue()));
        try {
            engine.recover();
        } catch (Fuse.Crash _) {
            restart();
        }
    }

    /** Runs between each worker's death and the start of the next. */
    public void whileDown(Runnable action) {
        whileDown = action;
    }

    /** Loses any part of what was not forced. The worker must be down. */
    public void cutPower() {
        memory.cutPower();
        for (Initiator initiator : initiators) {
            initiator.queue().cutPower(random);
            initiator.reopen();
        }
        journal.cutPower(random, this::hasItsBatches);
    }

    private boolean hasItsBatches(GroupRecord group) {
        return group.endpoints().stream()
                .allMatch(after ->
                        initiators.get((int) after.endpoint() - 1).queue().reaches(after.sequence(), after.volume()));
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
        setWord(pointer.pointerRegion(), pointer.pointerOffset(), value);
    }

    public void setWord(int generation, long offset, long value) {
        memory.store(generation, offset, Call.bytes(Call.word(value)));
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
