package io.rdmo.internal.queue;

import io.rdmo.internal.os.Holes;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.Position;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The files of a queue's history: where it is, and the freeing of its oldest batches under a live writer and reader. */
public final class QueueHistory {
    /** What a file takes beyond its batches, at most: Chronicle's header, index and metadata, and directories. */
    public static final long FILE_OVERHEAD_BYTES = 160 << 10;

    private QueueHistory() {}

    /** Frees all before a position, which no reader may be behind. A writer's last batch must not be before it. */
    public static void trim(Path queue, long position) throws IOException {
        int kept = Position.file(position);
        for (Path part : QueueFiles.parts(queue).headMap(kept, false).values()) {
            List<Integer> numbers = QueueFiles.numbers(part);
            if (numbers.isEmpty() || numbers.getLast() < kept) {
                Disk.deleteTree(part);
                continue;
            }
            for (int number : numbers) {
                if (number < kept) {
                    Files.deleteIfExists(QueueFiles.inPart(part, number));
                }
            }
        }
        // A slow endpoint stays in one file for ever, and a thousand of those would hold far more than is retained.
        Path file = QueueFiles.find(queue, kept);
        if (Position.offset(position) > QueueFiles.HEAD_BYTES && Files.exists(file)) {
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment bytes = Disk.map(file, Position.offset(position), MapMode.READ_WRITE, arena);
                Holes.punch(bytes.address(), QueueFiles.HEAD_BYTES, bytes.byteSize());
            }
        }
    }

    /** A file with batches, up to that offset if it is the last. */
    public record Piece(Path file, long end) {}

    /** The files that exist of those between two positions, in order. */
    public static List<Piece> between(Path queue, long start, long end) throws IOException {
        List<Piece> pieces = new ArrayList<>();
        for (Path part : QueueFiles.parts(queue).values()) {
            for (int number : QueueFiles.numbers(part)) {
                if (number >= Position.file(start) && number <= Position.file(end)) {
                    long bytes = number == Position.file(end) ? Position.offset(end) : QueueFiles.BYTES;
                    pieces.add(new Piece(QueueFiles.inPart(part, number), bytes));
                }
            }
        }
        return pieces;
    }
}
