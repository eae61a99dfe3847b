package io.rdmo.internal.store;

import io.rdmo.internal.engine.Regions;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.memory.RingLayout;
import io.rdmo.internal.os.LockFile;
import io.rdmo.internal.store.CatalogueLog.Entry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A target's regions. Each call first catches up with what other processes have done. Any thread may use it. */
public final class Catalogue {
    public static final int MAX_REGIONS = 4096;
    public static final long MAX_REGION_BYTES = 8L << 40;

    private final Directory directory;
    private final String target;
    private final Control control;
    private final CatalogueLog log;
    private final Map<String, StoredRegion> live = new TreeMap<>();
    private final Map<Integer, StoredRegion> everyRegion = new HashMap<>();
    private final List<StoredRegion> droppedOwn = new ArrayList<>();
    private final BitSet takenSlots = new BitSet();
    private long length = Format.HEADER_BYTES;
    private int newestGeneration;

    Catalogue(Directory directory, String target, Control control, CatalogueLog log) {
        this.directory = directory;
        this.target = target;
        this.control = control;
        this.log = log;
    }

    public synchronized Optional<StoredRegion> find(String name) throws IOException {
        catchUp();
        return Optional.ofNullable(live.get(Names.check("region", name)));
    }

    synchronized Optional<StoredRegion> find(int generation) throws IOException {
        return list().stream()
                .filter(region -> region.generation() == generation)
                .findAny();
    }

    /** The live regions, by name. */
    public synchronized List<StoredRegion> list() throws IOException {
        catchUp();
        return List.copyOf(live.values());
    }

    /** The live regions whose files are this host's to look after. */
    public List<StoredRegion> listHere() throws IOException {
        return list().stream().filter(region -> region.home() == null).toList();
    }

    /** A name for a message, for any generation at all. */
    public synchronized String nameOf(int generation) {
        try {
            return recall(generation).map(StoredRegion::name).orElse("of generation " + generation);
        } catch (IOException damaged) {
            return "of generation " + generation;
        }
    }

    public synchronized boolean hasHad(String name) throws IOException {
        catchUp();
        return everyRegion.values().stream().anyMatch(region -> region.name().equals(name));
    }

    /** The region that has or had that generation. */
    public synchronized Optional<StoredRegion> recall(int generation) throws IOException {
        catchUp();
        return Optional.ofNullable(everyRegion.get(generation));
    }

    public synchronized View view() throws IOException {
        return new View(list(), List.copyOf(droppedOwn), Map.copyOf(everyRegion), length, control);
    }

    /**
     * Makes a region, or returns the one that is already the same.
     *
     * @param file where its bytes go, or null for a file inside the directory
     */
    StoredRegion create(String name, long size, RegionShape.Kind kind, @Nullable Path file) throws IOException {
        check(name, size, kind);
        try (LockFile _ = directory.lockCatalogues()) {
            PlacedFile placed = file == null ? null : new PlacedFile(directory, file);
            StoredRegion existing = find(name).orElse(null);
            if (existing != null) {
                return requireSame(existing, size, kind, placed);
            }
            RegionShape shape = new RegionShape(nextGeneration(), size, kind);
            Path backing = placed == null ? log.ownFile(name, shape.generation()) : placed.path();
            if (placed == null) {
                // A maker that died before its entry counted may have left one of another size.
                Files.deleteIfExists(backing);
                Maker.FORCED.file(backing, new byte[0], size);
            } else {
                placed.makeOrAdopt(size);
            }
            StoredRegion region = new StoredRegion(name, shape, backing, placed != null);
            if (region.isRing()) {
                RingHeader.makeOrAdopt(region);
            }
            return commit(new Entry(region, false));
        }
    }

    /** Throws {@link IllegalArgumentException} unless a region could be so. */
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

    /**
     * Enters memory that another host offers. It keeps the generation of the region of that name if that is the same
     * memory, and takes the place of one that is another host's other memory.
     */
    public StoredRegion enterOffered(String name, long size, RegionShape.Kind kind, Path file, Home home)
            throws IOException {
        check(name, size, kind);
        try (LockFile _ = directory.lockCatalogues()) {
            StoredRegion old = find(name).orElse(null);
            if (old != null && old.home() == null) {
                throw conflict(old);
            }
            boolean isSame = old != null
                    && old.home() != null
                    && old.home().memory() == home.memory()
                    && old.shape().equals(new RegionShape(old.generation(), size, kind));
            if (old != null && !isSame) {
                commit(new Entry(old, true));
            }
            RegionShape shape = old != null && isSame ? old.shape() : new RegionShape(nextGeneration(), size, kind);
            StoredRegion region = new StoredRegion(name, shape, file, true, home);
            return region.equals(old) ? region : commit(new Entry(region, false));
        }
    }

    /** Takes the region out of the catalogue and returns it, if there is one. Its file stays. */
    Optional<StoredRegion> drop(String name) throws IOException {
        try (LockFile _ = directory.lockCatalogues()) {
            Optional<StoredRegion> region = find(name);
            if (region.isPresent()) {
                commit(new Entry(region.get(), true));
            }
            return region;
        }
    }

    private StoredRegion requireSame(StoredRegion region, long size, RegionShape.Kind kind, @Nullable PlacedFile file)
            throws IOException {
        RegionShape shape = region.shape();
        if (shape.size() != size || shape.kind() != kind || (file != null && !file.backs(region))) {
            throw conflict(region);
        }
        return region;
    }

    private IllegalArgumentException conflict(StoredRegion region) {
        return new IllegalArgumentException("target " + target + " already has another region " + region.name()
                + (region.isRing() ? ", a ring of " : ", of ") + region.shape().size() + " bytes in " + region.place()
                + ": drop it first");
    }

    /**
     * Gives an empty catalogue all the entries of a view. Those regions that had a file elsewhere get one in the copy,
     * unless they are left out.
     */
    void copyTo(Catalogue copy, View view, IntPredicate isLeftOut) throws IOException {
        List<Entry> entries = new ArrayList<>();
        log.read(Format.HEADER_BYTES, view.length, entry -> {
            StoredRegion region = entry.region();
            boolean moves = region.placed() && !isLeftOut.test(region.generation());
            Path file = CatalogueLog.relativeOwnFile(region.name(), region.generation());
            entries.add(
                    moves
                            ? new Entry(new StoredRegion(region.name(), region.shape(), file, true), entry.dropped())
                            : entry);
        });
        copy.control.setCatalogueLength(copy.log.write(Format.HEADER_BYTES, entries.toArray(Entry[]::new)));
    }

    /** Where the directory keeps, or would keep, the file of that region. */
    Path ownFile(StoredRegion region) {
        return log.ownFile(region.name(), region.generation());
    }

    private synchronized int nextGeneration() {
        if (live.size() >= MAX_REGIONS) {
            throw new IllegalArgumentException(
                    "target " + target + " already has " + MAX_REGIONS + " regions, which is the limit");
        }
        int generation = Math.incrementExact(newestGeneration);
        while (takenSlots.get(RegionShape.slot(generation))) {
            generation = Math.incrementExact(generation);
        }
        return generation;
    }

    private synchronized StoredRegion commit(Entry entry) throws IOException {
        control.setCatalogueLength(log.write(length, entry));
        control.force();
        length = control.catalogueLength();
        take(entry);
        return entry.region();
    }

    private void catchUp() throws IOException {
        long end = control.catalogueLength();
        if (end != length) {
            log.read(length, end, this::take);
            length = end;
        }
    }

    private void take(Entry entry) {
        StoredRegion region = entry.region();
        takenSlots.set(RegionShape.slot(region.generation()), !entry.dropped());
        everyRegion.put(region.generation(), region);
        newestGeneration = Math.max(newestGeneration, region.generation());
        if (entry.dropped()) {
            StoredRegion gone = live.remove(region.name());
            if (gone != null && !gone.placed()) {
                droppedOwn.add(gone);
            }
        } else {
            live.put(region.name(), region);
        }
    }

    /** The catalogue at one moment. It never blocks, so the engine can use it. */
    public static final class View implements Regions {
        private final List<StoredRegion> stored;
        private final List<StoredRegion> droppedOwn;
        private final List<RegionShape> shapes;
        private final Set<String> liveNames;
        private final Map<Integer, StoredRegion> everyRegion;
        private final long length;
        private final Control control;

        private View(
                List<StoredRegion> stored,
                List<StoredRegion> droppedOwn,
                Map<Integer, StoredRegion> everyRegion,
                long length,
                Control control) {
            this.stored = stored;
            this.droppedOwn = droppedOwn;
            this.everyRegion = everyRegion;
            this.length = length;
            this.control = control;
            shapes = stored.stream().map(StoredRegion::shape).toList();
            liveNames = stored.stream().map(StoredRegion::name).collect(Collectors.toSet());
        }

        public List<StoredRegion> stored() {
            return stored;
        }

        /** The dropped regions whose files were the directory's, in the order of their drops. */
        public List<StoredRegion> droppedOwn() {
            return droppedOwn;
        }

        public boolean isCurrent() {
            return control.catalogueLength() == length;
        }

        @Override
        public List<RegionShape> live() {
            return shapes;
        }

        @Override
        public Absence absence(int generation) {
            if (!isCurrent()) {
                return Absence.NOT_SEEN_YET;
            }
            StoredRegion gone = everyRegion.get(generation);
            return gone != null && liveNames.contains(gone.name()) ? Absence.REPLACED : Absence.UNKNOWN;
        }
    }
}
