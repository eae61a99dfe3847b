package io.rdmo.internal.worker;

import io.rdmo.internal.os.Holes;
import io.rdmo.internal.queue.QueueLayout;
import io.rdmo.internal.queue.SpareQueueFiles;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.Position;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Lists the files of a queue's history, and frees its oldest batches while its writer and reader run. */
public final class QueueRetention {
    /** What a file takes beyond its batches, at most: Chronicle's header, index and metadata, and directories. */
    public static final long FILE_OVERHEAD_BYTES = 160 << 10;

    private QueueRetention() {}

    /**
     * How many expired files a streaming writer may keep as spares: enough for a step of history, and to refill a
     * drained backlog. The writer creates a file only when it has no spare, so spares never raise its peak use of disk.
     */
    public static int mostSpares(long stepBytes, long backlogBytes) {
        return (int) Math.min(Math.ceilDiv(stepBytes, QueueLayout.BYTES) + backlogBytes / QueueLayout.BYTES + 2, 1024);
    }

    /**
     * Frees what lies before the start of history. Returns false if some is left for a later call.
     *
     * @param isRead whether a reader of history is running. Files are then only deleted, which changes no mapping
     */
    public static boolean trim(Path queue, Counters counters, int mostSpares, boolean isRead) throws IOException {
        long position = counters.historyStart();
        int kept = Position.file(position);
        int reusing = counters.reusingPart();
        for (Map.Entry<Integer, Path> entry :
                QueueLayout.parts(queue).headMap(kept, false).entrySet()) {
            Path part = entry.getValue();
            List<Integer> numbers = QueueLayout.numbers(part);
            if (numbers.isEmpty() || numbers.getLast() < kept) {
                Disk.deleteTree(part);
                continue;
            }
            for (int number : numbers) {
                if (number < kept && entry.getKey() == reusing && !isRead) {
                    SpareQueueFiles.keep(part, number, mostSpares);
                }
                if (number < kept) {
                    Files.deleteIfExists(QueueLayout.inPart(part, number));
                }
            }
            if (counters.reusingPart() != entry.getKey()) {
                SpareQueueFiles.delete(part);
            }
        }
        if (Position.offset(position) <= QueueLayout.HEAD_BYTES) {
            return true;
        } else if (isRead || reusing != 0) {
            return false;
        }
        // A slow endpoint stays in one file for ever, and a thousand of those would hold far more than is retained.
        Holes.punch(QueueLayout.find(queue, kept), QueueLayout.HEAD_BYTES, Position.offset(position));
        return true;
    }

    /** A queue file, and the offset up to which it counts: its whole size unless it is the last piece. */
    public record Piece(Path file, long end) {}

    /** The queue files that still exist between two positions, in order. */
    public static List<Piece> between(Path queue, long start, long end) throws IOException {
        List<Piece> pieces = new ArrayList<>();
        for (Path part : QueueLayout.parts(queue).values()) {
            for (int number : QueueLayout.numbers(part)) {
                if (number >= Position.file(start) && number <= Position.file(end)) {
                    long bytes = number == Position.file(end) ? Position.offset(end) : QueueLayout.BYTES;
                    pieces.add(new Piece(QueueLayout.inPart(part, number), bytes));
                }
            }
        }
        return pieces;
    }
}
