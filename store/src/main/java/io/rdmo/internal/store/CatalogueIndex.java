package io.rdmo.internal.store;

import io.rdmo.internal.memory.RegionShape;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntPredicate;
import java.util.stream.Stream;

/**
 * The contents of a {@link Catalogue}'s file, in memory: the live regions and the latest dropped ones. The catalogue's
 * monitor guards every field but {@link #byGeneration}, which views read without locking.
 */
final class CatalogueIndex {
    final Map<String, StoredRegion> live = new TreeMap<>();
    final Map<Integer, StoredRegion> byGeneration = new ConcurrentHashMap<>();

    /** In the order in which the regions were dropped. */
    final List<StoredRegion> dropped = new ArrayList<>();

    CatalogueLog.Cursor end;
    int newestGeneration;
    int entriesSinceSnapshot;

    /** The bytes of the entries that would drop every live region. */
    int bytesOfDrops;

    /** The size at which each live region that has grown was created, by generation. */
    final Map<Integer, Long> firstSizes = new HashMap<>();

    private final BitSet takenSlots = new BitSet();

    CatalogueIndex(List<CatalogueEntry> snapshot, CatalogueLog.Cursor end) {
        this.end = end;
        newestGeneration = end.snapshot().newestGeneration();
        snapshot.forEach(this::take);
    }

    void append(List<CatalogueEntry> entries, CatalogueLog.Cursor newEnd) {
        entries.forEach(this::take);
        entriesSinceSnapshot += entries.size();
        end = newEnd;
    }

    private void take(CatalogueEntry entry) {
        StoredRegion region = entry.region();
        takenSlots.set(RegionShape.slot(region.generation()), !entry.dropped());
        byGeneration.put(region.generation(), region);
        newestGeneration = Math.max(newestGeneration, region.generation());
        StoredRegion before = entry.dropped() ? live.remove(region.name()) : live.put(region.name(), region);
        if (before != null) {
            bytesOfDrops -= new CatalogueEntry(before, true).bytes().length;
        }
        if (entry.dropped()) {
            dropped.add(region);
            firstSizes.remove(region.generation());
        } else {
            bytesOfDrops += entry.bytes().length;
            if (before != null && before.generation() == region.generation() && before.size() < region.size()) {
                firstSizes.putIfAbsent(region.generation(), before.size());
            }
        }
    }

    /** The size at which a live region was created. */
    long firstSize(StoredRegion region) {
        return firstSizes.getOrDefault(region.generation(), region.size());
    }

    /** The entries of a live region in a snapshot: one at its first size if it has grown, and one as it is. */
    List<CatalogueEntry> restate(StoredRegion region) {
        return Stream.of(region.withSize(firstSize(region)), region)
                .distinct()
                .map(stated -> new CatalogueEntry(stated, false))
                .toList();
    }

    /** A generation that has never been used, and whose slot no live region has; or 0 if none is left. */
    int nextGeneration(IntPredicate isUnfit) {
        int generation = newestGeneration + 1;
        while (generation > 0 && (takenSlots.get(RegionShape.slot(generation)) || isUnfit.test(generation))) {
            generation++;
        }
        return Math.max(generation, 0);
    }
}
