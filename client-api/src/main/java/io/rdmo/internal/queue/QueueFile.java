package io.rdmo.internal.queue;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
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
        try (FileChannel channel = FileChannel.open(path)) {
            if (channel.size() < QueueFiles.BYTES) {
                throw new IOException(path + " is damaged: it has been cut to " + channel.size() + " bytes");
            }
            bytes = channel.map(FileChannel.MapMode.READ_ONLY, 0, QueueFiles.BYTES, arena);
        }
        view = bytes.asByteBuffer();
    }

    void unmap() {
        arena.close();
    }
}
