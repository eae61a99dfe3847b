package io.rdmo.internal.store;

import io.rdmo.internal.engine.Regions;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.memory.RingLayout;
import io.rdmo.internal.store.CatalogueLog.Snapshot;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A target's regions. Each call first catches up with other processes' changes. Reading takes no lock that another
 * process can hold, and only a {@link CatalogueEditor} writes. Thread-safe.
 */
public final class Catalogue {
    public static final int MAX_REGIONS = 4096;
    public static final int MAX_REGIONS_IN_DIRECTORY = 8192;
    public static final long MAX_REGION_BYTES = 8L << 40;

    final TargetStore target;
    final CatalogueLog log;
    final RegionCount count;
    private final DroppedRegions droppedLongAgo;
    private @Nullable CatalogueIndex index;

    /** The catalogue's length in the control file when the index last caught up. */
    private long seenLength;

    Catalogue(TargetStore target, Path path) {
        this.target = target;
        log = new CatalogueLog(path);
        count = new RegionCount(target.directory(), target.name());
        droppedLongAgo = new DroppedRegions(path);
    }

    public synchronized Optional<StoredRegion> find(String name) throws IOException {
        return Optional.ofNullable(catchUp().live.get(Names.check("region", name)));
    }

    /** The live region of that generation. */
    synchronized Optional<StoredRegion> find(int generation) throws IOException {
        CatalogueIndex now = catchUp();
        return Optional.ofNullable(now.byGeneration.get(generation))
                .filter(region -> region.equals(now.live.get(region.name())));
    }

    /** The live regions, by name. */
    public synchronized List<StoredRegion> list() throws IOException {
        return List.copyOf(catchUp().live.values());
    }

    /** The live regions that have files on the worker's host, which leaves out exposed memory. */
    public List<StoredRegion> listHere() throws IOException {
        return list().stream().filter(region -> region.exposedAt() == null).toList();
    }

    /** The region's name for use in a message. Never fails, even for an unknown generation. */
    public String nameOf(int generation) {
        try {
            return recall(generation).map(StoredRegion::name).orElse("of generation " + generation);
        } catch (IOException damaged) {
            return "of generation " + generation;
        }
    }

    /** Whether a live region has that name, or a dropped region that history may still mention had it. */
    public boolean hasHad(String name) throws IOException {
        return read(now -> now.byGeneration.values().stream()
                        .anyMatch(region -> region.name().equals(name)))
                || droppedLongAgo.has(name);
    }

    /** The region that has or had that generation. A region dropped long ago has only its name and shape. */
    public Optional<StoredRegion> recall(int generation) throws IOException {
        Optional<StoredRegion> listed = read(now -> Optional.ofNullable(now.byGeneration.get(generation)));
        return listed.isPresent() ? listed : droppedLongAgo.find(generation);
    }

    public DroppedRegions droppedLongAgo() {
        return droppedLongAgo;
    }

    public View view() throws IOException {
        return read(now -> new View(now, seenLength, target.control()));
    }

    /** The dropped regions that are in the view but not in the earlier view, except those with chosen files. */
    public synchronized List<StoredRegion> droppedOwn(View view, @Nullable View earlier) {
        int known = earlier != null && earlier.index == view.index ? earlier.drops : 0;
        return view.index.dropped.subList(known, view.drops).stream()
                .filter(region -> !region.isChosen())
                .toList();
    }

    /** Throws {@link IllegalArgumentException} unless the name and size are valid for that kind of region. */
    public static void check(String name, long size, RegionShape.Kind kind) {
        Names.check("region", name);
        if (size < 1 || size > MAX_REGION_BYTES) {
            throw new IllegalArgumentException("region " + name + " cannot have " + size + " bytes: use 1 to 8 TiB");
        }
        if (kind == RegionShape.Kind.RING && size < RingLayout.MIN_BYTES) {
            throw new IllegalArgumentException(
                    "ring " + name + " cannot have " + size + " bytes: use at least " + RingLayout.MIN_BYTES);
        }
    }

    /** Waits for exclusive access to this target's regions, which lasts until the editor is closed. */
    public CatalogueEditor edit() throws IOException {
        return new CatalogueEditor(this);
    }

    /**
     * Creates a region. If an identical region exists, returns that region without taking a lock. So too if the region
     * has grown from or past that size, since a program may create its regions at each start.
     *
     * @param file the file for the region's bytes, or null for a file inside the directory
     */
    StoredRegion create(String name, long size, RegionShape.Kind kind, @Nullable Path file) throws IOException {
        check(name, size, kind);
        try (ChosenFile chosen = file == null ? null : new ChosenFile(target.directory(), file)) {
            StoredRegion region = find(name).orElse(null);
            if (region == null) {
                if (chosen != null) {
                    // Lock the file before the catalogue, so that waiting for the file blocks no other region.
                    chosen.lock();
                }
                try (CatalogueEditor editor = edit()) {
                    Optional<StoredRegion> madeMeanwhile = find(name);
                    region = madeMeanwhile.isPresent() ? madeMeanwhile.get() : editor.make(name, size, kind, chosen);
                }
            }
            if (!hasCovered(region, size)
                    || region.shape().kind() != kind
                    || (chosen != null && !chosen.backs(region))) {
                throw conflict(region);
            }
            return region;
        }
    }

    /** Whether the size lies between the region's first size and its present size. */
    private boolean hasCovered(StoredRegion region, long size) throws IOException {
        return size == region.size() || (size < region.size() && size >= read(now -> now.firstSize(region)));
    }

    /**
     * Grows a plain region, and returns it if it exists. The caller then announces the change.
     *
     * @throws IllegalArgumentException if the region is larger, a ring or exposed
     */
    public Optional<StoredRegion> grow(String name, long size) throws IOException {
        check(name, size, RegionShape.Kind.PLAIN);
        try (CatalogueEditor editor = edit()) {
            StoredRegion region = find(name).orElse(null);
            return region == null ? Optional.empty() : Optional.of(editor.grow(region, size));
        }
    }

    /** Removes the region from the catalogue and returns it, if it exists. The region's file stays. */
    Optional<StoredRegion> drop(String name) throws IOException {
        if (find(name).isEmpty()) {
            return Optional.empty();
        }
        try (CatalogueEditor editor = edit()) {
            return editor.drop(name);
        }
    }

    IllegalArgumentException conflict(StoredRegion region) {
        return new IllegalArgumentException("target " + target.name() + " already has another region " + region.name()
                + (region.isRing() ? ", a ring of " : ", of ") + region.shape().size() + " bytes in " + region.place()
                + ": drop it first");
    }

    /**
     * Fills an empty catalogue with a view's live regions, and all the dropped regions that are remembered. A region
     * with a chosen file gets a file inside the copy, unless the region is left out.
     */
    public void copyTo(Catalogue copy, View view, IntPredicate isLeftOut) throws IOException {
        Set<Integer> live = view.stored.stream().map(StoredRegion::generation).collect(Collectors.toSet());
        List<CatalogueEntry> entries = new ArrayList<>();
        long length = Format.HEADER_BYTES + 1;
        Snapshot snapshot = read(now -> {
            now.dropped.stream()
                    .filter(region -> !live.contains(region.generation()))
                    .forEach(region -> entries.add(new CatalogueEntry(movedInside(region), true)));
            int newest = now.newestGeneration;
            return new Snapshot(newest, length, 0, newest, now.end.snapshot().newestLeftOut());
        });
        for (StoredRegion region : view.stored) {
            StoredRegion copied = isLeftOut.test(region.generation()) ? region : movedInside(region);
            entries.addAll(read(now -> now.restate(copied)));
        }
        droppedLongAgo.copyTo(copy.droppedLongAgo);
        copy.log.replace(snapshot, entries);
        copy.target.control().raiseCatalogueLength(length);
        copy.count.set(live.size());
    }

    private static StoredRegion movedInside(StoredRegion region) {
        Path file = CatalogueEntry.ownFile(region.name(), region.generation());
        return region.isChosen() ? new StoredRegion(region.name(), region.shape(), file, true) : region;
    }

    /** Where the directory keeps, or would keep, the file of that region. */
    public Path ownFile(StoredRegion region) {
        return log.ownFile(region.name(), region.generation());
    }

    synchronized <T> T read(Function<CatalogueIndex, T> question) throws IOException {
        return question.apply(catchUp());
    }

    private CatalogueIndex catchUp() throws IOException {
        return index != null && target.control().catalogueLength() == seenLength ? index : reread();
    }

    /** Reads the file even if the catalogue's length has not changed, as is the case after a compaction. */
    synchronized CatalogueIndex reread() throws IOException {
        long length = target.control().catalogueLength();
        CatalogueLog.News news;
        try {
            news = log.read(index == null ? null : index.end, length);
        } finally {
            // The path may have led to nothing, or to another target's file.
            target.requirePresent();
        }
        if (news.restated() != null || index == null) {
            index = new CatalogueIndex(Objects.requireNonNull(news.restated()), news.end());
        }
        index.append(news.appended(), news.end());
        seenLength = length;
        return index;
    }

    /** The catalogue at one moment. A view never blocks, so the engine can use it. */
    public static final class View implements Regions {
        private final CatalogueIndex index;
        private final List<StoredRegion> stored;
        private final List<RegionShape> shapes;
        private final Set<String> liveNames;
        private final Map<Integer, Long> firstSizes;
        private final int drops;
        private final int newestLeftOut;
        private final long length;
        private final Control control;

        private View(CatalogueIndex index, long length, Control control) {
            this.index = index;
            this.length = length;
            this.control = control;
            stored = List.copyOf(index.live.values());
            shapes = stored.stream().map(StoredRegion::shape).toList();
            liveNames = Set.copyOf(index.live.keySet());
            firstSizes = Map.copyOf(index.firstSizes);
            drops = index.dropped.size();
            newestLeftOut = index.end.snapshot().newestLeftOut();
        }

        public List<StoredRegion> stored() {
            return stored;
        }

        /** The size at which one of the view's regions was created. */
        public long firstSize(StoredRegion region) {
            return firstSizes.getOrDefault(region.generation(), region.size());
        }

        public boolean isCurrent() {
            return control.catalogueLength() == length;
        }

        @Override
        public List<RegionShape> live() {
            return shapes;
        }

        @Override
        public boolean mayHaveGrown(int generation) {
            return !isCurrent();
        }

        @Override
        public Absence absence(int generation) {
            // The index keeps growing, so its answer is valid only if the view is still current afterwards.
            StoredRegion gone = index.byGeneration.get(generation);
            if (!isCurrent()) {
                return Absence.NOT_SEEN_YET;
            } else if (gone != null) {
                return liveNames.contains(gone.name()) ? Absence.REPLACED : Absence.UNKNOWN;
            }
            return generation > 0 && generation <= newestLeftOut ? Absence.DROPPED_LONG_AGO : Absence.UNKNOWN;
        }
    }
}
