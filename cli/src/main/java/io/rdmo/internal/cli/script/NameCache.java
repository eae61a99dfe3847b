package io.rdmo.internal.cli.script;

import io.rdmo.Pointer;
import io.rdmo.Region;
import io.rdmo.RejectedException;
import io.rdmo.Scatter;
import io.rdmo.Target;
import io.rdmo.internal.ops.AppendOperands;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SequencedMap;
import java.util.stream.Collectors;

/**
 * The regions and pointers that a script has named. Each name is looked up once, so a whole script sees one generation.
 * Pointers are kept because a batch packs the appends through one {@link Pointer} object into a run.
 */
final class NameCache {
    private static final int KEPT_POINTERS = 8192;
    private static final int LISTED_REGIONS = 20;

    /** All that tells one pointer from another. */
    record PointerKey(Region region, long offset, Region data, long base, long capacity) {}

    private final Target target;
    private final Map<String, Region> regions = new HashMap<>();
    private final SequencedMap<PointerKey, Pointer> pointers = new LinkedHashMap<>();
    private final Scatter scatter = new Scatter();

    NameCache(Target target) {
        this.target = target;
    }

    /** Throws {@link IllegalArgumentException} if the target has no such region. */
    Region region(String name) {
        try {
            return regions.computeIfAbsent(name, target::region);
        } catch (RejectedException e) {
            String others = target.regions().stream()
                    .limit(LISTED_REGIONS)
                    .map(Region::name)
                    .collect(Collectors.joining(", "));
            throw new IllegalArgumentException(
                    e.status() + ": target " + target.name() + " has no region " + name
                            + (others.isEmpty() ? ", nor any other" : "; its regions include " + others),
                    e);
        }
    }

    /** The region's latest size, which through a connection takes a lookup. */
    long latestSize(Region region) {
        try {
            target.region(region.name());
        } catch (RejectedException dropped) {
            // A dropped region grows no more.
        }
        return region.size();
    }

    /** Clears and returns the scatter that every line reuses, since its buffer may have grown large. */
    Scatter emptyScatter() {
        return scatter.clear();
    }

    /** Throws {@link RejectedException} if the pointer's word or slice is misplaced. */
    Pointer pointer(PointerKey key) {
        Pointer pointer = pointers.get(key);
        if (pointer == null) {
            Pointer whole = key.region().pointer(key.offset(), key.data());
            pointer = key.capacity() == AppendOperands.WHOLE_REGION ? whole : whole.slice(key.base(), key.capacity());
            if (pointers.size() == KEPT_POINTERS) {
                pointers.pollFirstEntry();
            }
            pointers.put(key, pointer);
        }
        return pointer;
    }
}
