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
 * An expired file that waits to be the journal's next, whose pages and blocks are then there already. Retention offers
 * one only while there is none, and only the thread that makes the next file takes it.
 */
public record SpareJournalFile(Path path) {
    private static final byte[] ZEROS = new byte[64 << 10];

    public SpareJournalFile(TargetStore target) {
        this(target.journal().resolveSibling("journal.spare"));
    }

    /** Takes a file that no reader of history has mapped, if it is of use. */
    public void offer(Path expired) throws IOException {
        if (!SegmentFiles.hasDiskForSpares(expired)) {
            Files.deleteIfExists(path);
        } else if (!Files.exists(path) && SegmentFiles.hasOneName(expired) && JournalFile.isReusable(expired)) {
            Files.move(expired, path, StandardCopyOption.ATOMIC_MOVE);
        }
    }

    /** Makes it an empty journal file at that path, with its disk up to that offset. Returns false if there is none. */
    boolean reuse(Path file, int expectedEnd) throws IOException {
        if (!Files.exists(path)) {
            return false;
        } else if (!SegmentFiles.hasOneName(path)) {
            Files.delete(path);
            return false;
        }
        // Before the rename, so that a kill leaves no old entries under a journal file's name.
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
