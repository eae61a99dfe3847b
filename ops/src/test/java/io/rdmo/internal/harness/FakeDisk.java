package io.rdmo.internal.harness;

import io.rdmo.internal.engine.Durability;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.memory.RingLayout;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;

/** The disk under a target's regions. It remembers what each store replaced, until a force covers that store. */
final class FakeDisk {
    private record Unforced(long serial, int generation, long offset, String replaced) {}

    private final TargetMemory memory;
    private final Durability durability;
    private final Random random;
    private final List<Unforced> stores = new ArrayList<>();
    private final Set<Integer> rings = new HashSet<>();
    private final Set<Integer> forcedInEachGroup = new HashSet<>();
    private long serial;

    FakeDisk(TargetMemory memory, Durability durability, Random random) {
        this.memory = memory;
        this.durability = durability;
        this.random = random;
    }

    void create(RegionShape region) {
        if (region.kind() == RegionShape.Kind.RING) {
            rings.add(region.generation());
        }
    }

    void forceInEachGroup(int generation) {
        forcedInEachGroup.add(generation);
    }

    boolean mayDeferForce(int generation) {
        return !forcedInEachGroup.contains(generation);
    }

    void forceAll() {
        stores.clear();
    }

    void beforeStore(int generation, long offset, int length) {
        // Without forces the list would only grow, and nothing is promised of a power cut.
        if (durability == Durability.POWER_LOSS) {
            stores.add(new Unforced(++serial, generation, offset, Call.text(memory.load(generation, offset, length))));
        }
    }

    /** Starts a force, and returns what finishes it. It covers no store that lands in between. */
    Runnable startForce(int generation) {
        long covered = serial;
        return () -> stores.removeIf(store -> store.generation == generation && store.serial <= covered);
    }

    /** Forces at once just the stores that lie wholly in the range, which is less than any real disk does. */
    void forceRange(int generation, long offset, long length) {
        stores.removeIf(store -> store.generation == generation
                && store.offset >= offset
                && store.offset + store.replaced.length() <= offset + length);
    }

    void drop(int generation) {
        stores.removeIf(store -> store.generation == generation);
    }

    /**
     * Keeps, loses or tears each unforced store, so that a byte ends with any value it has had since its force. A ring's
     * header lies in one sector, so it ends as it was at some one moment.
     */
    void cutPower() {
        Set<Integer> headersGoingBack = new HashSet<>(rings);
        for (Unforced store : stores.reversed()) {
            if (store.offset < RingLayout.DATA && rings.contains(store.generation)) {
                if (random.nextInt(4) == 0) {
                    headersGoingBack.remove(store.generation);
                }
                if (headersGoingBack.contains(store.generation)) {
                    memory.store(store.generation, store.offset, Call.bytes(store.replaced));
                }
                continue;
            }
            int length = store.replaced.length();
            int start = random.nextBoolean() ? 0 : random.nextInt(length + 1);
            int end = random.nextBoolean() ? length : random.nextInt(start, length + 1);
            if (random.nextInt(3) > 0) {
                memory.store(store.generation, store.offset + start, Call.bytes(store.replaced.substring(start, end)));
            }
        }
        stores.clear();
    }
}
