package io.rdmo.internal.engine;

import io.rdmo.internal.cache.Cache;
import io.rdmo.internal.memory.Memory;
import io.rdmo.internal.memory.RegionShape;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * The regions and endpoints that have changed since the last sync point, and are not forced. Until the next sync point,
 * only the journal and the queues preserve those changes through power loss.
 */
final class DeferredForces {
    private final Cache cache;
    private final Memory memory;
    private final Journal journal;
    private final Set<RegionShape> regions = new LinkedHashSet<>();
    private final Set<Lane> lanes = new LinkedHashSet<>();

    DeferredForces(Cache cache, Memory memory, Journal journal) {
        this.cache = cache;
        this.memory = memory;
        this.journal = journal;
    }

    /**
     * Whether the staged group's forces can wait. Readers of guarded rows open only the region's file, so they cannot
     * be made to wait for recovery, and a redo would take their rows back. A redo leaves a ring alone.
     */
    boolean canTakeGroup() {
        if (cache.hasGuards()) {
            return false;
        }
        List<RegionShape> written = cache.writtenRegions();
        for (int i = 0; i < written.size(); i++) {
            if (!memory.mayDeferForce(written.get(i).generation())) {
                return false;
            }
        }
        return true;
    }

    /** Defers the forces of the staged group's regions, and of the given endpoints' progress. */
    void takeGroup(List<Lane> endpoints) {
        List<RegionShape> written = cache.writtenRegions();
        for (int i = 0; i < written.size(); i++) {
            regions.add(written.get(i));
        }
        for (int i = 0; i < endpoints.size(); i++) {
            lanes.add(endpoints.get(i));
        }
    }

    /** Makes a sync point, unless nothing is deferred. Every group given to {@link #takeGroup} must be settled. */
    void force() {
        if (lanes.isEmpty()) {
            return;
        }
        regions.forEach(region -> memory.force(region.generation()));
        lanes.forEach(lane -> lane.queue.forceProgress());
        // Without its published mark, the last group would be rerun and undo an owner's writes after the sync point.
        journal.force();
        journal.markSyncPoint();
        regions.clear();
        lanes.clear();
    }
}
