package io.rdmo.internal.journal;

import io.rdmo.internal.engine.GroupRecord;
import io.rdmo.internal.store.Damage;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.Position;
import io.rdmo.internal.store.TargetStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads a journal's entries by position, and steps over damage. One thread uses a reader, which writes nothing. */
public final class JournalReader implements AutoCloseable {
    public sealed interface Found {
        long position();
    }

    /** A whole entry. The ledgers in its record are valid only until the next call to the reader. */
    public record Entry(long position, long timeMillis, boolean published, GroupRecord record) implements Found {}

    /** Some entries from here on are lost. */
    public record Break(long position, String why) implements Found {}

    private final TargetStore target;
    private final JournalDirectory files;
    private final int oldestFile;
    private final long start;
    private @Nullable JournalFile file;

    /** The caller must keep the files from expiring. */
    public JournalReader(TargetStore target) throws IOException {
        this.target = target;
        files = new JournalDirectory(target.journal());
        int marked = Math.max(1, Position.file(target.control().newestEntry()));
        oldestFile = files.numbers().stream().reduce(marked, Math::min);
        long oldestEntry = target.control().oldestEntry();
        start = Position.file(oldestEntry) == oldestFile ? oldestEntry : Position.of(oldestFile, 0);
    }

    public int oldestFile() {
        return oldestFile;
    }

    /** Every entry before this position has expired. */
    public long start() {
        return start;
    }

    /** The numbers of the files that are retained now, in ascending order. */
    public List<Integer> numbers() throws IOException {
        return files.numbers();
    }

    public Path path(int number) {
        return files.path(number);
    }

    /** The position of the newest entry. No later entry has been applied to memory. */
    public long newest() throws IOException {
        long newest = target.control().newestEntry();
        // The control file can lag: a worker can die before updating it, and a power cut can undo the update.
        while (!target.hasWorker() && after(newest, Long.MAX_VALUE) instanceof Entry later) {
            newest = later.position();
        }
        return newest;
    }

    /** The entry or break after a position returned earlier (0 for the start), or null if it is past {@code end}. */
    public @Nullable Found after(long position, long end) throws IOException {
        int number = Math.max(oldestFile, Position.file(position));
        int first = number == oldestFile
                ? Math.max(JournalFile.FIRST_ENTRY, Position.offset(start))
                : JournalFile.FIRST_ENTRY;
        int offset = position < Position.of(number, first) ? first : following(position);
        for (; number > 0 && Position.of(number, offset) <= end; number++, offset = JournalFile.FIRST_ENTRY) {
            if (offset == 0) {
                continue;
            }
            long next = Position.of(number, offset);
            boolean mustExist = number == Position.file(end);
            try {
                if (mustExist || !map(number).endsAt(offset)) {
                    return at(next);
                }
            } catch (Damage damage) {
                return Files.exists(path(number)) ? new Break(next, Failures.explain(damage)) : missing(next, end);
            }
        }
        return null;
    }

    /** Returns one break for a whole run of missing files, since a damaged control file can imply a billion. */
    private Break missing(long position, long end) throws IOException {
        int first = Position.file(position);
        int last = files.numbers().stream()
                .filter(number -> number > first)
                .map(number -> number - 1)
                .reduce(Position.file(end - JournalFile.FIRST_ENTRY), Math::min);
        String more = last == first ? "" : ", and so are the " + (last - first) + " files after it";
        return new Break(
                Math.max(position, Position.of(last, JournalFile.FIRST_ENTRY)), path(first) + " is missing" + more);
    }

    /** The offset of the next entry, or 0 if the rest of the file cannot be read. */
    private int following(long position) throws IOException {
        try {
            JournalFile current = map(Position.file(position));
            return current.claimedEnd(Position.offset(position));
        } catch (Damage toldAlready) {
            return 0;
        }
    }

    /** Returns the entry at that position, or throws {@link Damage} if no whole entry is there. */
    public Entry at(long position) throws IOException {
        JournalFile current = map(Position.file(position));
        int offset = Position.offset(position);
        String fault = "is torn";
        try {
            if (current.isWhole(offset)) {
                GroupRecord record = GroupRecord.read(current.record(offset));
                return new Entry(position, current.timeMillis(offset), current.isPublished(offset), record);
            }
        } catch (IllegalArgumentException e) {
            fault = "is not one that rdmo writes: " + e.getMessage();
        }
        throw new Damage(path(current.number) + " is damaged: the entry at offset " + offset + " " + fault);
    }

    /** How far through its file the entry at that position is, from 0 to 1. Walks the whole file. */
    public double depth(long position) throws IOException {
        JournalFile current = map(Position.file(position));
        int end = Position.offset(position);
        for (int next = end; next != 0; next = current.claimedEnd(next)) {
            end = next;
        }
        return (double) Position.offset(position) / end;
    }

    /** The offset after the entry at {@code newest} if that entry is in the given file, or else the file's size. */
    public int endOf(int number, long newest) throws IOException {
        int end = number == Position.file(newest) ? following(newest) : 0;
        return end != 0 ? end : JournalFile.BYTES;
    }

    /** Marks the newest entry published, in a copy whose regions hold that whole group. Ignores damage. */
    public static void markPublished(TargetStore copy, long position) throws IOException {
        try {
            JournalFile newest = new JournalDirectory(copy.journal()).openNewest(position);
            if (newest != null) {
                newest.markPublished();
                newest.close();
            }
        } catch (Damage reportedAsAGap) {
            return;
        }
    }

    private JournalFile map(int number) throws IOException {
        if (file == null || file.number != number) {
            close();
            try {
                file = new JournalFile(path(number), number);
            } catch (NoSuchFileException e) {
                throw new Damage(path(number) + " is missing");
            }
        }
        return file;
    }

    @Override
    public void close() {
        if (file != null) {
            file.close();
            file = null;
        }
    }
}
