package io.rdmo.internal.store;

import io.rdmo.internal.memory.RegionShape;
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
    public int generation() {
        return shape.generation();
    }

    public MemorySegment map(Arena arena) throws IOException {
        MemorySegment bytes = Disk.map(file, shape.size(), MapMode.READ_WRITE, arena);
        if (bytes.byteSize() < shape.size()) {
            throw new IOException(
                    file + " has " + bytes.byteSize() + " bytes, and region " + name + " has " + shape.size());
        }
        return bytes;
    }
}
