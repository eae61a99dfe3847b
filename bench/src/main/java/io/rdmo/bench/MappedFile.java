package io.rdmo.bench;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.rdmo.internal.os.HugePages;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Path;

/** The memory that a peer writes to. Like rdmo's regions, it is a file in huge pages where those can be had. */
final class MappedFile {
    private MappedFile() {}

    static MemorySegment map(Path file, long size, Arena arena) throws IOException {
        try (FileChannel channel = FileChannel.open(file, CREATE, READ, WRITE)) {
            MemorySegment memory = channel.map(FileChannel.MapMode.READ_WRITE, 0, size, arena);
            HugePages.advise(memory.address(), size);
            return memory;
        }
    }

    /** Maps it for the life of the process, and writes zeros to it, so that no round pays for its pages. */
    static MemorySegment touched(Path file, long size) throws IOException {
        return map(file, size, Arena.global()).fill((byte) 0);
    }
}
