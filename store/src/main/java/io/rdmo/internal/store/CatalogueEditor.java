package io.rdmo.internal.store;

import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.os.LockFile;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The one writer of a target's {@link Catalogue}. An editor holds a lock on that target alone until it is closed. One
 * thread uses an editor.
 */
public final class CatalogueEditor implements AutoCloseable {
    static final Duration PATIENCE = Duration.ofSeconds(10);

    /** In the target's lock file, above the locks of endpoints and of history. */
    private static final long LOCK = 15L << 59;

    private final Catalogue catalogue;
    private final TargetStore target;
    private final LockFile locks;

    CatalogueEditor(Catalogue catalogue) throws IOException {
        this.catalogue = catalogue;
        target = catalogue.target;
        target.requirePresent();
        locks = LockFile.open(target.locks());
        try {
            if (!locks.lock(LOCK, PATIENCE)) {
                throw new IOException(
                        "another process has stopped in the middle of making, growing or dropping a region of target "
                                + target.name() + ": let it go on, or end it");
            }
            // The last editor may have died between a compaction and its entry.
            catalogue.reread();
            target.olderControl().catchUpWithCatalogue();
        } catch (IOException | RuntimeException e) {
            locks.close();
            throw e;
        }
    }

    /** Creates a region. No live region may have that name. */
    StoredRegion make(String name, long size, RegionShape.Kind kind, @Nullable ChosenFile chosen) throws IOException {
        try {
            claimPlace(name);
            RegionShape shape = new RegionShape(nextGeneration(name), size, kind);
            if (chosen != null) {
                chosen.makeOrAdopt(size);
                return enter(new StoredRegion(name, shape, chosen.path(), true));
            }
            Path file = catalogue.log.ownFile(name, shape.generation());
            FileCreator.FORCED.file(file, new byte[0], size);
            try {
                return enter(new StoredRegion(name, shape, file, false));
            } catch (IOException notEntered) {
                Files.deleteIfExists(file);
                throw notEntered;
            }
        } finally {
            recount();
        }
    }

    private StoredRegion enter(StoredRegion region) throws IOException {
        if (region.isRing() && region.exposedAt() == null) {
            RingHeader.makeOrAdopt(region, target.control().identity());
        }
        new Compaction(catalogue).runIfDue();
        CatalogueEntry entry = new CatalogueEntry(region, false);
        commit(entry, catalogue.read(now -> now.bytesOfDrops) + entry.bytes().length);
        return region;
    }

    /**
     * Records memory that another host exposes. If the region of that name is the same memory, the region keeps its
     * generation. If that region is different exposed memory, the new region replaces it.
     */
    public StoredRegion enterExposed(
            String name, long size, RegionShape.Kind kind, Path file, ExposedLocation exposedAt) throws IOException {
        Catalogue.check(name, size, kind);
        StoredRegion old = catalogue.find(name).orElse(null);
        try {
            if (old == null) {
                claimPlace(name);
            } else if (old.exposedAt() == null) {
                throw catalogue.conflict(old);
            } else if (old.exposedAt().memory() == exposedAt.memory()
                    && old.shape().equals(new RegionShape(old.generation(), size, kind))) {
                StoredRegion again = new StoredRegion(name, old.shape(), file, true, exposedAt);
                return again.equals(old) ? old : enter(again);
            } else {
                commit(new CatalogueEntry(old, true), 0);
            }
            return enter(
                    new StoredRegion(name, new RegionShape(nextGeneration(name), size, kind), file, true, exposedAt));
        } finally {
            recount();
        }
    }

    /**
     * Extends a live region's file, forces it, and only then records the new size. So a kill or power loss in between
     * leaves a file that is too long, which does no harm, and never one that is too short.
     */
    StoredRegion grow(StoredRegion region, long size) throws IOException {
        requireGrowable(region, size);
        if (size == region.size()) {
            return region;
        }
        // Extending a file that was cut short would hide the damage behind zeros.
        region.requireWhole();
        try (RandomAccessFile file = new RandomAccessFile(region.file().toFile(), "rw")) {
            long length = file.length();
            try {
                file.setLength(Math.max(length, size));
                Disk.force(region.file());
                return enter(region.withSize(size));
            } catch (IOException failure) {
                if (region.equals(catalogue.reread().live.get(region.name()))) {
                    file.setLength(length);
                }
                throw failure;
            }
        }
    }

    private static void requireGrowable(StoredRegion region, long size) {
        String name = region.name();
        if (region.isRing()) {
            throw new IllegalArgumentException("region " + name + " is a ring, which cannot grow: create a larger ring,"
                    + " and move its writers and readers to that");
        } else if (size < region.size()) {
            throw new IllegalArgumentException("region " + name + " has " + region.size()
                    + " bytes, and cannot shrink to " + size + ": give a larger size, or create another region");
        } else if (size > region.size() && region.exposedAt() != null) {
            throw new IllegalArgumentException("region " + name + " is exposed from " + region.place()
                    + ", and cannot grow: flush and stop its writers, and then expose larger memory under that name,"
                    + " which is a new generation");
        }
    }

    /** Needs no free disk, since creating a region reserves the space for the entry that drops it. */
    Optional<StoredRegion> drop(String name) throws IOException {
        Optional<StoredRegion> region = catalogue.find(name);
        if (region.isPresent()) {
            commit(new CatalogueEntry(region.get(), true), 0);
            recount();
        }
        return region;
    }

    private void claimPlace(String name) throws IOException {
        int live = catalogue.read(now -> now.live.size());
        if (live >= Catalogue.MAX_REGIONS) {
            throw new IllegalArgumentException("target " + target.name() + " already has " + Catalogue.MAX_REGIONS
                    + " regions, which is the limit");
        }
        catalogue.count.claim(live + 1, name);
    }

    private void recount() {
        try {
            catalogue.count.set(catalogue.read(now -> now.live.size()));
        } catch (IOException setByTheNextEditor) {
            // At worst the count is now too high. The change itself has succeeded.
        }
    }

    /**
     * Skips any generation whose file exists. Such a file is either empty, left by a creator that died, or holds the
     * bytes of a region that an older copy of the catalogue lacks.
     */
    private int nextGeneration(String name) throws IOException {
        int generation =
                catalogue.read(now -> now.nextGeneration(free -> Files.exists(catalogue.log.ownFile(name, free))));
        if (generation == 0) {
            throw new IllegalArgumentException("target " + target.name() + " has used up its " + Integer.MAX_VALUE
                    + " generations of regions: use a new target");
        }
        return generation;
    }

    private void commit(CatalogueEntry entry, int spareBytes) throws IOException {
        Control control = target.control();
        CatalogueLog.Cursor end = catalogue.log.append(catalogue.read(now -> now.end), entry, spareBytes);
        control.raiseCatalogueLength(end.length());
        control.force();
        catalogue.log.seal(end);
    }

    @Override
    public void close() {
        locks.close();
    }
}
