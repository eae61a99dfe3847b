package io.rdmo.internal.history;

import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.FileCreator;
import io.rdmo.internal.store.StoredRegion;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.IntConsumer;

/** Rebuilds a target's regions in sparse files in a hidden directory. Closing deletes the files that were not kept. */
public final class ReplayFiles implements Replay.ImageFactory, AutoCloseable {
    private record ImageFile(StoredRegion region, Arena arena, RegionImage image) {}

    private final History history;
    private final Path draft;
    private final Set<String> wanted;
    private final NavigableMap<String, ImageFile> imageFiles = new TreeMap<>();
    private final NavigableSet<String> dropped = new TreeSet<>();
    private IntConsumer onReplaced = _ -> {};

    /** @param wanted the names of the regions to rebuild, in whichever generation history is at */
    public ReplayFiles(History history, Path directory, Set<String> wanted) throws IOException {
        this.history = history;
        this.wanted = wanted;
        draft = Disk.hiddenSibling(directory.resolve("draft"));
        FileCreator.UNFORCED.directory(draft);
    }

    public Replay replay() throws IOException {
        Replay replay = new Replay(history, this);
        onReplaced = replay::discard;
        return replay;
    }

    @Override
    public boolean wants(int generation) {
        String name = history.region(generation).map(StoredRegion::name).orElse(null);
        if (name != null && !wanted.contains(name) && dropped.size() < RangeSummary.LISTED) {
            dropped.add(name);
        }
        return name != null && wanted.contains(name);
    }

    @Override
    @SuppressWarnings("MustBeClosedChecker") // The ImageFile owns the arena.
    public RegionImage start(RegionShape shape, boolean startsBlank) throws IOException {
        StoredRegion latest = history.region(shape.generation()).orElseThrow();
        String name = latest.name();
        ImageFile earlier = imageFiles.remove(name);
        if (earlier != null) {
            onReplaced.accept(earlier.region.generation());
            earlier.arena.close();
            Files.delete(earlier.region.file());
        }
        RegionShape largest = shape.withSize(Math.max(shape.size(), latest.size()));
        StoredRegion region = new StoredRegion(name, largest, draft.resolve(name), false);
        region.regrow();
        Arena arena = Arena.ofConfined();
        RegionImage image = new RegionImage(shape, region.map(arena), startsBlank, size -> scratch(size, arena));
        imageFiles.put(name, new ImageFile(region, arena, image));
        return image;
    }

    private MemorySegment scratch(long size, Arena arena) {
        Path file = Disk.hiddenSibling(draft.resolve("scratch"));
        try {
            FileCreator.UNFORCED.file(file, new byte[0], size);
            MemorySegment bytes = Disk.map(file, size, MapMode.READ_WRITE, arena);
            Files.delete(file);
            return bytes;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The latest image under that name, if any group has used such a region. */
    public Optional<RegionImage> image(String name) {
        return Optional.ofNullable(imageFiles.get(name)).map(ImageFile::image);
    }

    /** The first hundred names that history uses and that are not wanted. */
    public List<String> leftOut() {
        return List.copyOf(dropped);
    }

    /** Moves each image's file out of the hidden directory, under its region's name. This ends the replay. */
    public void keep() throws IOException {
        for (ImageFile imageFile : imageFiles.values()) {
            try (RandomAccessFile file =
                    new RandomAccessFile(imageFile.region.file().toFile(), "rw")) {
                // The file has room for grows that came after the replay's end.
                file.setLength(imageFile.image.shape().size());
            }
            Files.move(imageFile.region.file(), draft.resolveSibling(imageFile.region.name()));
        }
    }

    /** Where the files are until they are kept. */
    public Path draft() {
        return draft;
    }

    @Override
    public void close() throws IOException {
        imageFiles.values().forEach(imageFile -> imageFile.arena.close());
        imageFiles.clear();
        Disk.deleteTree(draft);
    }
}
