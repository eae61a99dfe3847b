package io.rdmo.simulator;

import io.rdmo.internal.engine.Regions;
import io.rdmo.internal.harness.Call;
import io.rdmo.internal.harness.FakeRegions;
import io.rdmo.internal.harness.Rig;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.memory.RingLayout;
import io.rdmo.internal.ops.AppendOperands;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** The target's regions by name. Producers see a change at once, and the worker only at its next survey. */
final class Catalogue {
    static final int NEVER_MADE = 0;
    static final int TAILS = 1;
    static final int DATA = 2;
    static final int RING = 3;
    static final int OTHER_RING = 4;
    static final int REGION_BYTES = 96;
    static final int RING_CAPACITY = 80;
    static final int RING_BYTES = RingLayout.DATA + RING_CAPACITY;

    private final Rig rig;
    private final Random random;
    private final int[] generations = new int[OTHER_RING + 1];
    private final List<Runnable> unseenChanges = new ArrayList<>();

    /** A batch's writer makes a run only of appends whose operands are the same object. */
    private final Map<AppendOperands, AppendOperands> pointers = new HashMap<>();

    private int lastGeneration;
    private FakeRegions surveyed;
    private boolean hasUnseenGrowth;

    Catalogue(Rig rig, long seed) {
        this.rig = rig;
        random = new Random(seed);
        generations[TAILS] = place(rig.region(firstSize()));
        generations[DATA] = place(rig.region(firstSize()));
        generations[RING] = place(rig.region(RING_BYTES, RegionShape.Kind.RING));
        generations[OTHER_RING] = place(rig.region(RING_BYTES, RegionShape.Kind.RING));
        lastGeneration = generations[OTHER_RING];
        surveyed = view();
    }

    private int firstSize() {
        return random.nextInt(4) == 0 ? random.nextInt(8, REGION_BYTES) : REGION_BYTES;
    }

    /** Some regions are as if in a chosen or an exposed file. */
    private int place(int generation) {
        if (random.nextInt(5) == 0) {
            rig.memory().forceInEachGroup(generation);
        }
        return generation;
    }

    void drop(int name) {
        int generation = generations[name];
        unseenChanges.add(() -> rig.drop(generation));
    }

    void make(int name) {
        int replaced = generations[name];
        generations[name] = ++lastGeneration;
        unseenChanges.add(
                name >= RING
                        ? () -> place(rig.replace(replaced, RING_BYTES, RegionShape.Kind.RING))
                        : () -> place(rig.replace(replaced, REGION_BYTES)));
    }

    /** No region grows past {@link #REGION_BYTES}. */
    void grow(int name, int bytes) {
        int generation = generations[name];
        unseenChanges.add(() -> rig.grow(generation, bytes, REGION_BYTES));
        hasUnseenGrowth = true;
    }

    boolean hasUnseenGrowth() {
        return hasUnseenGrowth;
    }

    /** The last survey as the engine has it, which can tell that it is out of date. */
    Regions forEngine() {
        FakeRegions seen = surveyed;
        return new Regions() {
            @Override
            public List<RegionShape> live() {
                return seen.live();
            }

            @Override
            public Absence absence(int generation) {
                return seen.absence(generation);
            }

            @Override
            public boolean mayHaveGrown(int generation) {
                return hasUnseenGrowth;
            }
        };
    }

    int generation(int name) {
        return generations[name];
    }

    boolean isSurveyed() {
        return unseenChanges.isEmpty();
    }

    /** Brings the changes to the worker's memory and view. The engine must be at rest, or dead. */
    void survey() {
        if (!isSurveyed()) {
            unseenChanges.forEach(Runnable::run);
            unseenChanges.clear();
            hasUnseenGrowth = false;
            surveyed = view();
        }
    }

    /** The regions as of the last survey. */
    FakeRegions surveyed() {
        return surveyed;
    }

    private FakeRegions view() {
        FakeRegions all = rig.view();
        return new FakeRegions(all.live(), all.replaced(), lastGeneration + 1);
    }

    /** Puts the latest generation in place of each name. */
    Call lookUp(Call call) {
        return switch (call) {
            case Call.Flush _ -> call;
            case Call.Fenced(Call inner) -> Call.fenced(lookUp(inner));
            case Call.Asking(int slot, Call inner) -> Call.asking(slot, lookUp(inner));
            case Call.When(int region, long offset, long value, Call inner) ->
                Call.when(generations[region], offset, value, lookUp(inner));
            case Call.Append(AppendOperands pointer, String payload) -> Call.append(lookUp(pointer), payload);
            case Call.Scatter scatter -> lookUpEntries(scatter);
            case Call.Guarded(int region, long offset, Call.Scatter scatter) ->
                new Call.Guarded(generations[region], offset, lookUpEntries(scatter));
            case Call.Push(int ring, String payload) -> Call.push(generations[ring], payload);
            case Call.Add(int region, long offset, long value) -> Call.add(generations[region], offset, value);
        };
    }

    private Call.Scatter lookUpEntries(Call.Scatter named) {
        return new Call.Scatter(named.entries().stream()
                .map(entry -> Call.entry(generations[entry.region()], entry.offset(), entry.payload()))
                .toList());
    }

    private AppendOperands lookUp(AppendOperands named) {
        AppendOperands pointer = new AppendOperands(
                generations[named.pointerRegion()],
                named.pointerOffset(),
                generations[named.dataRegion()],
                named.base(),
                named.capacity());
        return pointers.computeIfAbsent(pointer, _ -> pointer);
    }
}
