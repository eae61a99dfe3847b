package io.rdmo.internal.worker;

import io.rdmo.internal.exposed.MemoryLink;
import io.rdmo.internal.gateway.ExposedRegions;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.store.Catalogue;
import io.rdmo.internal.store.RegionDrops;
import io.rdmo.internal.store.StoredRegion;
import io.rdmo.internal.store.SyncPoints;
import io.rdmo.internal.store.TargetStore;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Keeps a target's mappings and exposed regions in step with its catalogue, on the supervisor's thread. */
final class MappedRegions implements AutoCloseable {
    private static final int CHECKED_EACH_TIME = 64;

    private final TargetStore target;
    private final ExposedRegions exposedRegions;
    private final Set<Integer> exposed = new HashSet<>();
    private final boolean sync;
    private final Map<Integer, Mapping> mappings = new HashMap<>();
    /** The mappings of regions that were dropped or have grown, which the engine may still be using. */
    private final List<Arena> outdated = new ArrayList<>();

    private Catalogue.@Nullable View view;
    private int nextChecked;

    /** The view whose drops have all been finished. */
    private Catalogue.@Nullable View finished;

    /** @param fileKey the identity of the file behind the mapping */
    private record Mapping(Arena arena, long size, Object fileKey) {}

    /**
     * @param attached the memory of each region that is new or has grown
     * @param deferrable the new regions whose forces may wait for a sync point
     * @param exposed the link to each new region that another host exposes, by generation
     * @param detached the generations that have gone
     */
    record Change(
            Catalogue.View view,
            Map<RegionShape, MemorySegment> attached,
            List<RegionShape> deferrable,
            Map<Integer, MemoryLink> exposed,
            List<Integer> detached) {}

    MappedRegions(TargetStore target, ExposedRegions exposedRegions, boolean sync) {
        this.target = target;
        this.exposedRegions = exposedRegions;
        this.sync = sync;
    }

    boolean isCurrent() {
        return view != null && view.isCurrent();
    }

    /** Maps the new and grown regions. If the catalogue is unchanged, checks some or all files and returns null. */
    @SuppressWarnings("MustBeClosedChecker") // Each arena is closed by tidy or close.
    @Nullable
    Change update(boolean checksAll) throws IOException {
        if (view != null && view.isCurrent()) {
            check(view, checksAll ? Integer.MAX_VALUE : CHECKED_EACH_TIME);
            return null;
        }
        Change change = new Change(
                target.catalogue().view(), new HashMap<>(), new ArrayList<>(), new HashMap<>(), new ArrayList<>());
        Set<Integer> gone = new HashSet<>(mappings.keySet());
        gone.addAll(exposed);
        for (StoredRegion region : change.view.stored()) {
            Mapping old = mappings.get(region.generation());
            if (gone.remove(region.generation()) && (old == null || old.size == region.size())) {
                continue;
            }
            if (region.exposedAt() != null) {
                change.exposed.put(region.generation(), exposedRegions.memoryLink(target.name(), region));
                exposed.add(region.generation());
            } else {
                region.requireWhole();
                Object fileKey = fileKey(region);
                Arena arena = Arena.ofShared();
                mappings.put(region.generation(), new Mapping(arena, region.size(), fileKey));
                if (old != null) {
                    outdated.add(old.arena);
                    // The process that grew the region may not have forced the catalogue's length yet, and no group
                    // at the new size may reach the disk before that size does.
                    target.control().force();
                }
                MemorySegment bytes = region.map(arena, !sync);
                target.marks().beforeWriting(region, bytes, arena, sync);
                change.attached.put(region.shape(), bytes);
                if (SyncPoints.mayDefer(region)) {
                    change.deferrable.add(region.shape());
                }
            }
        }
        for (Integer generation : gone) {
            if (!exposed.remove(generation)) {
                outdated.add(Objects.requireNonNull(mappings.remove(generation)).arena);
            }
            change.detached.add(generation);
        }
        view = change.view;
        return change;
    }

    /** Writes to a file that was deleted, replaced or cut within its last page raise no fault, and are lost. */
    private void check(Catalogue.View current, int most) throws IOException {
        List<StoredRegion> regions = current.stored();
        for (int left = Math.min(regions.size(), most); left > 0; left--) {
            nextChecked = (nextChecked + 1) % regions.size();
            try {
                StoredRegion region = regions.get(nextChecked);
                if (region.exposedAt() != null) {
                    continue;
                }
                region.requireWhole();
                if (!fileKey(region).equals(Objects.requireNonNull(mappings.get(region.generation())).fileKey)) {
                    throw new IOException(region.file() + " has been replaced, and will be mapped again");
                }
            } catch (IOException e) {
                if (current.isCurrent()) {
                    throw e;
                }
            }
        }
    }

    private static Object fileKey(StoredRegion region) throws IOException {
        return Objects.requireNonNull(
                Files.readAttributes(region.file(), BasicFileAttributes.class).fileKey());
    }

    /** Unmaps the regions that the engine has let go of. */
    void tidy() {
        outdated.forEach(Arena::close);
        outdated.clear();
        if (view != null && target.isPresent()) {
            finishDrops(target.catalogue().droppedOwn(view, finished));
            finished = view;
        }
    }

    /** A client that died while dropping a region may have left the region's file, and a ring's reader asleep. */
    private static void finishDrops(List<StoredRegion> drops) {
        for (StoredRegion region : drops) {
            try {
                RegionDrops.removeOwnFile(region);
            } catch (IOException notPermitted) {
                // A file that stays costs only its space, which is no reason to halt the target.
            }
        }
    }

    @Override
    public void close() {
        tidy();
        mappings.values().forEach(mapping -> mapping.arena.close());
    }
}
