package io.rdmo.internal.worker;

import io.rdmo.internal.store.Catalogue;
import io.rdmo.internal.store.StoredRegion;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The worker's mappings of a target's regions, which follow its catalogue. The supervisor's thread owns it. */
final class MappedRegions implements AutoCloseable {
    private static final int CHECKED_EACH_TIME = 64;

    private final Catalogue catalogue;
    private final boolean inHugePages;
    private final Map<Integer, Arena> mappings = new HashMap<>();
    private final List<Arena> dropped = new ArrayList<>();
    private Catalogue.@Nullable View view;
    private int nextChecked;

    /**
     * @param attached the memory of each new region, by generation
     * @param detached the generations that have gone
     */
    record Change(Catalogue.View view, Map<Integer, MemorySegment> attached, List<Integer> detached) {}

    MappedRegions(Catalogue catalogue, boolean inHugePages) {
        this.catalogue = catalogue;
        this.inHugePages = inHugePages;
    }

    boolean isCurrent() {
        return view != null && view.isCurrent();
    }

    /** Maps the new regions, or returns null if the catalogue has not changed. */
    @SuppressWarnings("MustBeClosedChecker") // Each arena is closed by tidy or close.
    @Nullable
    Change update() throws IOException {
        if (view != null && view.isCurrent()) {
            checkSome(view);
            return null;
        }
        Change change = new Change(catalogue.view(), new HashMap<>(), new ArrayList<>());
        Set<Integer> gone = new HashSet<>(mappings.keySet());
        for (StoredRegion region : change.view.stored()) {
            if (!gone.remove(region.generation())) {
                Arena arena = Arena.ofShared();
                mappings.put(region.generation(), arena);
                change.attached.put(region.generation(), region.map(arena, inHugePages));
            }
        }
        for (Integer generation : gone) {
            dropped.add(mappings.remove(generation));
            change.detached.add(generation);
        }
        view = change.view;
        return change;
    }

    /** A write to a file that was deleted, or cut within its last page, raises no fault and reaches no reader. */
    private void checkSome(Catalogue.View current) throws IOException {
        List<StoredRegion> regions = current.stored();
        for (int left = Math.min(regions.size(), CHECKED_EACH_TIME); left > 0; left--) {
            nextChecked = (nextChecked + 1) % regions.size();
            try {
                regions.get(nextChecked).requireWhole();
            } catch (IOException e) {
                if (current.isCurrent()) {
                    throw e;
                }
            }
        }
    }

    /** Unmaps the regions that the engine has let go of. */
    void tidy() {
        dropped.forEach(Arena::close);
        dropped.clear();
    }

    @Override
    public void close() {
        tidy();
        mappings.values().forEach(Arena::close);
    }
}
