package io.rdmo.internal.store;

import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.os.HugePages;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Path;

/**
 * A region as the catalogue has it.
 *
 * @param placed whether the user chose its file, which then outlives the region
 */
public record StoredRegion(String name, RegionShape shape, Path file, boolean placed) {
    /** A larger region is likely to be used sparsely, where each small write would then cost 2 MiB. */
    private static final long MAX_BYTES_IN_HUGE_PAGES = 4L << 30;

    public int generation() {
        return shape.generation();
    }

    public MemorySegment map(Arena arena) throws IOException {
        MemorySegment bytes = Disk.map(file, shape.size(), MapMode.READ_WRITE, arena);
        if (bytes.byteSize() < shape.size()) {
            throw new IOException(
                    file + " has " + bytes.byteSize() + " bytes, and region " + name + " has " + shape.size());
        }
        if (shape.size() <= MAX_BYTES_IN_HUGE_PAGES) {
            HugePages.advise(bytes.address(), shape.size());
        }
        return bytes;
    }
}
