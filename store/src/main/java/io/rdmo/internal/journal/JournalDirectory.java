package io.rdmo.internal.journal;

import io.rdmo.internal.engine.GroupRecord;
import io.rdmo.internal.store.Damage;
import io.rdmo.internal.store.Position;
import io.rdmo.internal.store.SegmentFiles;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The directory of a journal, whose files are numbered from 1. */
public record JournalDirectory(Path directory) {
    public Path path(int number) {
        return new SegmentFiles(directory).path(number);
    }

    /** The numbers of the journal's files, in ascending order. */
    public List<Integer> numbers() throws IOException {
        return new SegmentFiles(directory).numbers();
    }

    /**
     * Opens the file with the newest entry, or returns null if the journal starts afresh. Changes no file.
     *
     * @param mark the control file's newest entry. Later entries may be torn, and have not been applied to memory
     */
    @Nullable
    public JournalFile openNewest(long mark) throws IOException {
        return openNewest(mark, false);
    }

    /** Like {@link #openNewest(long)}, for a worker, which will force each new entry if {@code isForced}. */
    @Nullable
    public JournalFile openNewest(long mark, boolean isForced) throws IOException {
        for (int number : numbers().reversed()) {
            if (number < Position.file(mark)) {
                break;
            }
            int known = number == Position.file(mark) ? Position.offset(mark) : 0;
            try {
                JournalFile file = new JournalFile(path(number), number, known, isForced);
                if (!file.isEmpty()) {
                    return file;
                }
                file.close();
            } catch (Damage damage) {
                if (known != 0) {
                    throw damage;
                }
            }
        }
        if (Position.offset(mark) != 0) {
            throw new Damage(path(Position.file(mark)) + " is missing");
        }
        return null;
    }

    /**
     * Copies the records since the last sync point. They lie in one file, as a sync point precedes each new file.
     *
     * @param newest the file with the newest entry, if there is one
     * @param first the position of the first deferred entry, which a power cut may have erased; or 0
     */
    public List<MemorySegment> deferredRecords(@Nullable JournalFile newest, long first) throws Damage {
        if (first == 0 || newest == null || first > newest.newestPosition()) {
            return List.of();
        }
        List<MemorySegment> records =
                Position.file(first) == newest.number ? newest.recordsFrom(Position.offset(first)) : List.of();
        if (records.isEmpty() || !records.stream().allMatch(JournalDirectory::isDeferred)) {
            throw new Damage(path(Position.file(first)) + " is damaged: the entries from offset "
                    + Position.offset(first) + " are not those since the last sync point");
        }
        return records;
    }

    private static boolean isDeferred(MemorySegment record) {
        try {
            return GroupRecord.read(record).isDeferred();
        } catch (IllegalArgumentException notARecord) {
            return false;
        }
    }
}
