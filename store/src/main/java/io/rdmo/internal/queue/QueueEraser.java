package io.rdmo.internal.queue;

import static net.openhft.chronicle.wire.Wires.LENGTH_MASK;
import static net.openhft.chronicle.wire.Wires.META_DATA;
import static net.openhft.chronicle.wire.Wires.SPB_HEADER_SIZE;

import io.rdmo.internal.os.Holes;
import io.rdmo.internal.request.BatchLayout;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;

/** Changes a queue file that has no writer. A reader may have the file mapped. */
public final class QueueEraser {
    private QueueEraser() {}

    /** Erases everything from that offset on, except the excerpt headers that Chronicle can reach from the start. */
    static void eraseFrom(Path file, int offset) throws IOException {
        int header = 0;
        try (RandomAccessFile in = new RandomAccessFile(file.toFile(), "r")) {
            while (header < QueueLayout.BYTES) {
                int word = readInt(in, header);
                int end = QueueFile.padded((long) header + SPB_HEADER_SIZE + (word & LENGTH_MASK));
                boolean isClaim = (word & META_DATA) == 0;
                if (!QueueFile.isExcerpt(word)
                        || end > QueueLayout.BYTES
                        || (isClaim && readInt(in, header + Claim.VERSION) != BatchLayout.CURRENT_VERSION)) {
                    break;
                } else if (isClaim) {
                    new Claim(Claim.firstBatch(header), end).erase(file, offset);
                }
                header = end;
            }
        } catch (FileNotFoundException expired) {
            return;
        }
        Holes.punch(file, Math.max(header, offset), QueueLayout.BYTES);
    }

    /** Erases the batches before that offset. */
    public static void eraseBefore(Path file, int offset) throws IOException {
        int header = 0;
        try (RandomAccessFile in = new RandomAccessFile(file.toFile(), "r")) {
            for (int word = readInt(in, 0);
                    QueueFile.isExcerpt(word) && (word & META_DATA) != 0 && header < offset;
                    word = readInt(in, header)) {
                header = QueueFile.padded((long) header + SPB_HEADER_SIZE + (word & LENGTH_MASK));
            }
            boolean isClaim = readInt(in, header + Claim.VERSION) == BatchLayout.CURRENT_VERSION;
            Holes.punch(file, isClaim ? Claim.firstBatch(header) : header, offset);
        } catch (FileNotFoundException expired) {
            return;
        }
    }

    private static int readInt(RandomAccessFile in, int offset) throws IOException {
        if (offset > in.length() - Integer.BYTES) {
            return 0;
        }
        in.seek(offset);
        return Integer.reverseBytes(in.readInt());
    }

    /** Overwrites the commit word of the batch at that offset. */
    public static void storeCommit(Path file, int offset, long word) throws IOException {
        try (RandomAccessFile out = new RandomAccessFile(file.toFile(), "rw")) {
            out.seek(offset);
            out.writeLong(Long.reverseBytes(word));
        }
    }
}
