package io.rdmo.internal.store;

import io.rdmo.internal.memory.RegionShape;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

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
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            if (channel.size() < shape.size()) {
                throw new IOException(
                        file + " has " + channel.size() + " bytes, and region " + name + " has " + shape.size());
            }
            return channel.map(FileChannel.MapMode.READ_WRITE, 0, shape.size(), arena);
        }
    }
}
