package io.rdmo.internal.history;

import io.rdmo.internal.store.StoredRegion;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Caches the names and sizes of regions, and accepts any generation, even an unknown one. One thread uses it. */
public final class RegionNames {
    private final History history;
    private final Map<Integer, StoredRegion> known = new HashMap<>();

    public RegionNames(History history) {
        this.history = history;
    }

    /** The region's name, or {@code #} and the generation if no region ever had that generation. */
    public String nameOf(int generation) {
        StoredRegion region = find(generation);
        return region != null ? region.name() : "#" + generation;
    }

    /** The region's size, or -1 if no region ever had that generation. */
    public long sizeOf(int generation) {
        StoredRegion region = find(generation);
        return region != null ? region.shape().size() : -1;
    }

    private @Nullable StoredRegion find(int generation) {
        return known.computeIfAbsent(
                generation, unknown -> history.region(unknown).orElse(null));
    }
}
