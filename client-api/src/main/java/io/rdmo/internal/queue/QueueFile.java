package io.rdmo.internal.queue;

import io.rdmo.internal.os.HugePages;
import io.rdmo.internal.store.Disk;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Path;

/** One file of a queue, mapped read-only. It holds no descriptor, and one thread may map it for another. */
final class QueueFile {
    final int number;
    final Path path;
    final MemorySegment bytes;
    final ByteBuffer view;
    private final Arena arena = Arena.ofShared();

    QueueFile(Path directory, int number) throws IOException {
        this.number = number;
        path = QueueFiles.path(directory, number);
        bytes = Disk.map(path, QueueFiles.BYTES, MapMode.READ_ONLY, arena);
        long size = bytes.byteSize();
        if (size < QueueFiles.BYTES) {
            arena.close();
            throw new IOException(path + " is damaged: it has been cut to " + size + " bytes");
        }
        HugePages.leaveRoom(bytes.address(), size);
        view = Disk.unguardedView(bytes);
    }

    void unmap() {
        arena.close();
    }
}
