package io.rdmo.internal.store;

import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.IntSummaryStatistics;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Gatherers;

/**
 * The names and shapes of regions that were dropped too long ago for the catalogue, and that history may still name.
 * These records are part of history: only history's readers need them, and they expire with it. Thread-safe.
 *
 * <p>Each file has a header and then {@link CatalogueEntry catalogue entries}, and never changes. The file's name has
 * the number of the journal file that it expires with, then its lowest and highest generation.
 */
public final class DroppedRegions {
    /** Bounds the disk of a target that drops regions far faster than its history expires. */
    static final int MAX_FILES = 2048;

    private static final Format FORMAT = new Format("list of dropped regions", "RDMODROP", 1);
    private static final Pattern NAME = Pattern.compile("(\\d{10})\\.(\\d{10})-(\\d{10})");
    private static final int REGIONS_IN_A_FILE = 4096;
    private static final int MAX_FILE_BYTES = 1 << 20;
    private static final int CACHED_FILES = 4;

    private record Listed(Path path, long journalFile, long lowest, long highest) {}

    private final Path target;
    private final Path folder;
    private final LinkedHashMap<Path, Map<Integer, StoredRegion>> cache = new LinkedHashMap<>();

    DroppedRegions(Path target) {
        this.target = target;
        folder = target.resolve("dropped");
    }

    /** Records the names and shapes of those regions, until that journal file expires. */
    void add(List<StoredRegion> regions, int journalFile) throws IOException {
        for (List<StoredRegion> part : regions.stream()
                .gather(Gatherers.windowFixed(REGIONS_IN_A_FILE))
                .toList()) {
            IntSummaryStatistics generations =
                    part.stream().mapToInt(StoredRegion::generation).summaryStatistics();
            byte[] entries = CatalogueEntry.bytesOf(part.stream()
                    .map(region -> new StoredRegion(region.name(), region.shape(), StoredRegion.NO_FILE, false))
                    .map(region -> new CatalogueEntry(region, true))
                    .toList());
            FileCreator.FORCED.directory(folder);
            FileCreator.FORCED.replace(
                    folder.resolve(String.format(
                            Locale.ROOT, "%010d.%010d-%010d", journalFile, generations.getMin(), generations.getMax())),
                    ByteBuffer.wrap(FORMAT.blank(Format.HEADER_BYTES + entries.length))
                            .put(Format.HEADER_BYTES, entries)
                            .array());
        }
        List<Listed> files = list();
        for (Listed file : files.subList(0, Math.max(0, files.size() - MAX_FILES))) {
            Files.deleteIfExists(file.path);
        }
    }

    /** Forgets the regions that only journal files before {@code journalFile} could name. */
    public void expireBefore(int journalFile) throws IOException {
        for (Listed file : list()) {
            if (file.journalFile < journalFile) {
                Files.deleteIfExists(file.path);
            }
        }
    }

    synchronized Optional<StoredRegion> find(int generation) throws IOException {
        for (Map<Integer, StoredRegion> regions : cache.values()) {
            if (regions.containsKey(generation)) {
                return Optional.of(regions.get(generation));
            }
        }
        for (Listed file : list()) {
            if (file.lowest <= generation && generation <= file.highest && !cache.containsKey(file.path)) {
                Map<Integer, StoredRegion> regions = read(file.path);
                if (regions.containsKey(generation)) {
                    cache.put(file.path, regions);
                    if (cache.size() > CACHED_FILES) {
                        cache.pollFirstEntry();
                    }
                    return Optional.of(regions.get(generation));
                }
            }
        }
        return Optional.empty();
    }

    boolean has(String name) throws IOException {
        for (Listed file : list()) {
            if (read(file.path).values().stream().map(StoredRegion::name).anyMatch(name::equals)) {
                return true;
            }
        }
        return false;
    }

    void copyTo(DroppedRegions copy) throws IOException {
        for (Listed file : list()) {
            FileCreator.UNFORCED.directory(copy.folder);
            FileCreator.UNFORCED.copy(file.path, copy.folder.resolve(file.path.getFileName()), MAX_FILE_BYTES);
        }
    }

    /** Lists the files, oldest first. */
    private List<Listed> list() throws IOException {
        List<Listed> files = new ArrayList<>();
        for (Path file : Disk.list(folder)) {
            Matcher name = NAME.matcher(file.getFileName().toString());
            if (name.matches()) {
                files.add(new Listed(
                        file,
                        Long.parseLong(name.group(1)),
                        Long.parseLong(name.group(2)),
                        Long.parseLong(name.group(3))));
            }
        }
        return files;
    }

    private Map<Integer, StoredRegion> read(Path file) throws IOException {
        byte[] bytes;
        try (InputStream in = Files.newInputStream(file)) {
            bytes = in.readNBytes(MAX_FILE_BYTES);
        } catch (NoSuchFileException expired) {
            return Map.of();
        }
        FORMAT.correct(file, MemorySegment.ofArray(bytes));
        byte[] entries = Arrays.copyOfRange(bytes, Format.HEADER_BYTES, bytes.length);
        Map<Integer, StoredRegion> regions = new HashMap<>();
        for (CatalogueEntry entry : CatalogueEntry.parse(entries, target, file, Format.HEADER_BYTES)) {
            regions.put(entry.region().generation(), entry.region());
        }
        return regions;
    }
}
