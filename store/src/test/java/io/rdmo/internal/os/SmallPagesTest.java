package io.rdmo.internal.os;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.rdmo.internal.store.Disk;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SmallPagesTest {
    private static final int KIB = 1 << 10;

    @Test
    void onlyThePagesThatTheWriterAsksForAreReadAhead(@TempDir Path directory) throws IOException {
        assumeFalse(Files.getFileStore(directory).type().equals("tmpfs"), "tmpfs reads nothing");
        Path file = directory.resolve("ring");
        try (RandomAccessFile sparse = new RandomAccessFile(file.toFile(), "rw");
                Arena arena = Arena.ofShared()) {
            sparse.setLength(1000 * KIB);
            MemorySegment bytes = Disk.map(file, sparse.length(), MapMode.READ_WRITE, arena);
            SmallPages pages = new SmallPages(bytes);

            bytes.asSlice(0, 256 * KIB).fill((byte) 1);
            assertThat(bytes.asSlice(256 * KIB, 1).isLoaded()).isFalse();

            pages.readBeyond(0, 256 * KIB);
            await().until(bytes.asSlice(256 * KIB, 256 * KIB)::isLoaded);
            assertThat(bytes.asSlice(512 * KIB, 1).isLoaded()).isFalse();

            pages.readBeyond(760 * KIB, 150 * KIB);
            await().until(bytes.asSlice(910 * KIB)::isLoaded);
        }
    }
}
