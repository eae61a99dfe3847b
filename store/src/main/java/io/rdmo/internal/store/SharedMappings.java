package io.rdmo.internal.store;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.WeakHashMap;

/**
 * The mappings whose segments this process has given to the application: one for each file. Only the garbage collector
 * can tell when such a segment is unused, and it knows nothing of mappings or disk. This class therefore asks for a
 * collection when either grows scarce, as the JDK does for direct buffers. Thread-safe.
 */
public final class SharedMappings {
    /** Half of the 65,530 mappings that Linux allows a process, past which the JVM aborts. */
    private static final int MAX_MAPPINGS = 32_768;

    /** More than the regions of a directory, so that an application that uses them all causes no collection. */
    private static final int MAPPINGS_BETWEEN_COLLECTIONS = 10_000;

    private static final int MAX_DROPPED = 512;
    private static final long MAX_DROPPED_BYTES = 1L << 30;

    /** The file key stays unique, since an inode is not reused while it is mapped. */
    private record Key(Object file, long size) {}

    private record DroppedFile(Path file, long size, boolean isChosen) {}

    @FunctionalInterface
    interface Mapper {
        MemorySegment map(Arena arena) throws IOException;
    }

    private static final Map<Key, WeakReference<MemorySegment>> BY_FILE = new HashMap<>();

    /** Counts live mappings. A slice keeps its scope and mapping reachable, but not the segment it was cut from. */
    private static final Set<MemorySegment.Scope> SCOPES = Collections.newSetFromMap(new WeakHashMap<>());

    private static final List<DroppedFile> DROPPED_SINCE_COLLECTION = new ArrayList<>();
    private static int mappedSinceCollection;

    private SharedMappings() {}

    public static MemorySegment of(StoredRegion region) throws IOException {
        ExposedBuffer own = region.own();
        if (own != null) {
            return own.bytes();
        }
        region.requireMappable();
        return of(region.file(), region.shape().size(), region::map);
    }

    static synchronized MemorySegment of(Path file, long size, Mapper mapper) throws IOException {
        Key key = new Key(fileKey(file), size);
        WeakReference<MemorySegment> known = BY_FILE.get(key);
        MemorySegment bytes = known == null ? null : known.get();
        if (bytes == null) {
            if (++mappedSinceCollection > MAPPINGS_BETWEEN_COLLECTIONS || SCOPES.size() >= MAX_MAPPINGS) {
                collect();
            }
            if (SCOPES.size() >= MAX_MAPPINGS) {
                throw new IOException("cannot map " + file + ": this process has the bytes of " + MAX_MAPPINGS
                        + " regions, which is the limit: let go of the segments of those that it no longer uses,"
                        + " and run the JVM without -XX:+DisableExplicitGC");
            }
            bytes = mapper.map(Arena.ofAuto());
            BY_FILE.put(key, new WeakReference<>(bytes));
            SCOPES.add(bytes.scope());
        }
        return bytes;
    }

    static Object fileKey(Path file) throws IOException {
        return Objects.requireNonNull(
                Files.readAttributes(file, BasicFileAttributes.class).fileKey());
    }

    /** Call this once rdmo itself no longer holds the segment of a region that has been dropped. */
    static synchronized void dropped(StoredRegion region) {
        DROPPED_SINCE_COLLECTION.add(
                new DroppedFile(region.file(), region.shape().size(), region.isChosen()));
        long deletedBytes = DROPPED_SINCE_COLLECTION.stream()
                .filter(dropped -> !dropped.isChosen || !Files.exists(dropped.file))
                .mapToLong(DroppedFile::size)
                .sum();
        if (DROPPED_SINCE_COLLECTION.size() >= MAX_DROPPED
                || deletedBytes > Math.min(MAX_DROPPED_BYTES, freeBytesNear(region.file()) / 2)) {
            collect();
        }
    }

    /** The free space in the file's nearest existing folder. The file and its target's folder may both be gone. */
    private static long freeBytesNear(Path file) {
        Path folder = Disk.parent(file);
        return Files.exists(folder) ? folder.toFile().getUsableSpace() : freeBytesNear(folder);
    }

    private static void collect() {
        System.gc();
        BY_FILE.values().removeIf(reference -> reference.refersTo(null));
        DROPPED_SINCE_COLLECTION.clear();
        mappedSinceCollection = 0;
    }
}
