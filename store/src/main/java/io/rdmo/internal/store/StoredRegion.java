package io.rdmo.internal.store;

import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.os.FutexWord;
import io.rdmo.internal.os.HugePages;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * A region as the catalogue records it.
 *
 * @param isChosen whether the user chose the region's file, which then outlives the region
 * @param exposedAt where the memory is exposed from, or null if the region's file is on this host
 */
public record StoredRegion(
        String name,
        RegionShape shape,
        Path file,
        boolean isChosen,
        @Nullable ExposedLocation exposedAt) {
    /** Stands for the file of exposed memory that has no file. */
    public static final Path NO_FILE = Path.of("");

    /** A larger region is likely to be used sparsely, where each small write would then cost 2 MiB. */
    private static final long MAX_BYTES_IN_HUGE_PAGES = 4L << 30;

    public StoredRegion(String name, RegionShape shape, Path file, boolean isChosen) {
        this(name, shape, file, isChosen, null);
    }

    /** The region's memory if this process exposes it, or else null. */
    public @Nullable ExposedBuffer own() {
        return exposedAt == null ? null : ExposedBuffer.find(exposedAt.memory());
    }

    /** Whether {@link #map} can find the region's bytes on this host. */
    public boolean isWithinReach() {
        try {
            return exposedAt == null
                    || own() != null
                    || (!file.equals(NO_FILE) && ExposedBuffer.idOf(file) == exposedAt.memory());
        } catch (IOException anotherHosts) {
            return false;
        }
    }

    /** The signal for the words of an exposed region. */
    public FutexWord exposedSignal() {
        ExposedBuffer own = own();
        return own != null ? own.signal() : ExposedBuffer.unrungSignal();
    }

    /** Describes where the region's bytes are. */
    public String place() {
        return exposedAt == null
                ? file.toString()
                : (file.equals(NO_FILE) ? "the memory" : file) + " of " + exposedAt.host();
    }

    public int generation() {
        return shape.generation();
    }

    public long size() {
        return shape.size();
    }

    /** The same region at another size. */
    public StoredRegion withSize(long size) {
        return new StoredRegion(name, shape.withSize(size), file, isChosen, exposedAt);
    }

    public boolean isRing() {
        return shape.kind() == RegionShape.Kind.RING;
    }

    /** Maps the region for a client. Only the worker asks for a ring's huge pages, since it knows whether it forces. */
    public MemorySegment map(Arena arena) throws IOException {
        return map(arena, !isRing());
    }

    /** Maps the region. Huge pages are faster unless they are forced, when a one-byte write sends 2 MiB to disk. */
    public MemorySegment map(Arena arena, boolean inHugePages) throws IOException {
        ExposedBuffer own = own();
        if (own != null) {
            return own.bytes();
        }
        requireMappable();
        MemorySegment bytes = Disk.map(file, shape.size(), MapMode.READ_WRITE, arena);
        if (inHugePages && shape.size() <= MAX_BYTES_IN_HUGE_PAGES) {
            HugePages.advise(bytes.address(), bytes.byteSize());
        }
        return bytes;
    }

    void requireMappable() throws IOException {
        if (!isWithinReach()) {
            throw new IOException("region " + name + " cannot be mapped here: it is in " + place());
        } else if (own() == null) {
            requireWhole();
        }
    }

    /** A longer file is whole: a grow extends the file before the catalogue has the new size, and may die in between. */
    public void requireWhole() throws IOException {
        try {
            long size = Files.size(file);
            if (size < shape.size()) {
                throw new Damage(file + " has " + size + " bytes, and region " + name + " has " + shape.size());
            }
            if (isRing()) {
                RingHeader.check(this);
            }
        } catch (NoSuchFileException e) {
            throw new Damage(file + ", the file of region " + name + ", is missing");
        }
    }

    /** Restores a missing or truncated file to its size, with zeros. A ring that has lost its header starts empty. */
    public void regrow() throws IOException {
        FileCreator.FORCED.file(file, new byte[0], shape.size());
        try (RandomAccessFile out = new RandomAccessFile(file.toFile(), "rw")) {
            out.setLength(Math.max(out.length(), shape.size()));
        }
        if (isRing()) {
            RingHeader.repair(this);
        }
    }
}
