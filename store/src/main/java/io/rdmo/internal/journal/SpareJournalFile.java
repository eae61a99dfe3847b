package io.rdmo.internal.journal;

import io.rdmo.internal.os.Holes;
import io.rdmo.internal.store.SegmentFiles;
import io.rdmo.internal.store.TargetStore;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;

/**
 * An expired journal file that is kept to become the next file, with its pages and blocks already allocated. Retention
 * supplies a spare only while there is none, and only the thread that creates the next file takes the spare.
 */
public record SpareJournalFile(Path path) {
    private static final byte[] ZEROS = new byte[64 << 10];

    public SpareJournalFile(TargetStore target) {
        this(target.journal().resolveSibling("journal.spare"));
    }

    /** Keeps an expired file as the spare, if a spare is useful. No reader of history may have the file mapped. */
    public void keep(Path expired) throws IOException {
        if (!SegmentFiles.hasDiskForSpares(expired)) {
            Files.deleteIfExists(path);
        } else if (!Files.exists(path) && SegmentFiles.hasOneName(expired) && JournalFile.isReusable(expired)) {
            Files.move(expired, path, StandardCopyOption.ATOMIC_MOVE);
        }
    }

    /** Turns the spare into an empty journal file, allocated up to that offset. Returns false without a spare. */
    boolean reuse(Path file, int expectedEnd) throws IOException {
        if (!Files.exists(path)) {
            return false;
        } else if (!SegmentFiles.hasOneName(path)) {
            Files.delete(path);
            return false;
        }
        // Erase before the rename, so that a kill leaves no old entries under a journal file's name.
        try (RandomAccessFile spare = new RandomAccessFile(path.toFile(), "rw")) {
            long kept = 0;
            for (; kept < Math.min(expectedEnd, JournalFile.BYTES); kept += ZEROS.length) {
                spare.write(ZEROS);
            }
            spare.setLength(JournalFile.BYTES);
            Holes.punch(path, kept, JournalFile.BYTES);
        }
        SegmentFiles.reuse(path, JournalFile.blankStart(file), file);
        return true;
    }
}
