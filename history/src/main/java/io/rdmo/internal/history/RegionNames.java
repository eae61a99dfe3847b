package io.rdmo.internal.history;

import io.rdmo.internal.store.StoredRegion;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Names and sizes for any generation at all, quickly. One thread uses it. */
public final class RegionNames {
    private final History history;
    private final Map<Integer, StoredRegion> known = new HashMap<>();

    public RegionNames(History history) {
        this.history = history;
    }

    /** Its name, or {@code #} and the generation if no region ever had that. */
    public String nameOf(int generation) {
        StoredRegion region = find(generation);
        return region != null ? region.name() : "#" + generation;
    }

    /** Its size, or -1. */
    public long sizeOf(int generation) {
        StoredRegion region = find(generation);
        return region != null ? region.shape().size() : -1;
    }

    private @Nullable StoredRegion find(int generation) {
        return known.computeIfAbsent(
                generation, unknown -> history.region(unknown).orElse(null));
    }
}
