package io.rdmo.internal.worker;

import io.rdmo.internal.engine.GroupRecord;
import io.rdmo.internal.journal.JournalDirectory;
import io.rdmo.internal.journal.JournalFile;
import io.rdmo.internal.store.Control;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Damage;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.Position;
import io.rdmo.internal.store.TargetStore;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A lower bound, or floor, on each endpoint's applied sequence. Counters below their floor were restored from an older
 * copy, and would make requests run twice. The floors come from a {@link FloorsFile} and from the journal files written
 * since. Only the supervisor's thread uses this class.
 */
final class AppliedFloors {
    private final Control control;
    private final JournalDirectory files;
    private final Path path;
    private final long checkedAfter;

    /** Counters that outlived power loss may lack the outcome of the entries from this position on. */
    private final long firstToRedo;
    /** The floors when the worker began to serve the target, by endpoint id. Some endpoints may have gone since. */
    private final Map<Long, Long> earlier = new HashMap<>();
    /** The floors of the named endpoints that this worker has opened, by id. */
    private final Map<Long, Long> named = new HashMap<>();

    private final Deque<Integer> unread;
    private int storedFile;
    private int notedFile;

    /** @param journalEnd the position of the journal's newest entry */
    AppliedFloors(TargetStore target, long journalEnd) throws IOException {
        control = target.control();
        files = new JournalDirectory(target.journal());
        path = target.journal().resolveSibling("floors");
        if (control.checkedAfter() == 0) {
            if (Files.deleteIfExists(path)) {
                Disk.force(Disk.parent(path));
            }
            control.setCheckedAfter(journalEnd);
        }
        checkedAfter = control.checkedAfter();
        long firstDeferred = target.syncPoints().firstDeferred();
        firstToRedo = firstDeferred != 0 ? firstDeferred : Long.MAX_VALUE;
        FloorsFile stored = FloorsFile.read(path);
        earlier.putAll(stored.sequences());
        storedFile = stored.journalFile();
        unread = new ArrayDeque<>(files.numbers());
        unread.removeIf(number -> number < Math.max(storedFile, Position.file(checkedAfter)));
    }

    /** Throws if the endpoint's counters are older than what is known to have run. */
    void requireReached(EndpointStore endpoint, Counters counters) throws IOException {
        readJournal();
        long floor = Math.max(earlier.getOrDefault(counters.id(), 0L), named.getOrDefault(counters.id(), 0L));
        note(counters, Math.max(floor, counters.appliedSequence()));
        if (counters.appliedSequence() < floor) {
            String why = "the files of " + endpoint + " were restored from an older copy: its requests up to " + floor
                    + " have run, and its counters say " + counters.appliedSequence()
                    + "; put the newer files back, restore the whole target, or run rdmo endpoint drop "
                    + endpoint.name() + " --force --target " + endpoint.target().name();
            counters.haltReason().set(why);
            throw new IOException(why);
        }
    }

    /** Remembers where the worker left an endpoint, whose files may be replaced before it is opened again. */
    void letGo(ServedEndpoint endpoint) {
        note(endpoint.counters, endpoint.progress.sequence);
    }

    /** Remembers how far the served endpoints have got, if the journal has moved on to another file. */
    void note(List<ServedEndpoint> served) {
        notedFile = Position.file(control.newestEntry());
        if (notedFile > storedFile) {
            served.forEach(endpoint -> note(endpoint.counters, endpoint.counters.appliedSequence()));
        }
    }

    private void note(Counters counters, long sequence) {
        if (counters.isDropped() || counters.isUnnamed()) {
            named.remove(counters.id());
        } else {
            named.merge(counters.id(), sequence, Math::max);
        }
    }

    /**
     * Writes the floors file. The engine must have been between groups since the last {@link #note(List)}, so that the
     * noted groups have been forced if they are going to be.
     *
     * @param hasUnopened whether some endpoint's counters cannot be read. That endpoint's id is unknown, and it is the
     *     likeliest to be restored from a backup, so every earlier floor is kept
     */
    void store(boolean hasUnopened) {
        if (notedFile > storedFile) {
            try {
                Map<Long, Long> floors = new HashMap<>(named);
                if (hasUnopened) {
                    readJournal();
                    earlier.forEach((id, sequence) -> floors.merge(id, sequence, Math::max));
                }
                new FloorsFile(notedFile, floors).write(path);
                storedFile = notedFile;
            } catch (IOException retriedAtTheNextScan) {
                // A full disk must not halt the target for the sake of a check.
            }
        }
    }

    /** A file that cannot be opened just now stays unread, for the next call. */
    private void readJournal() throws IOException {
        for (; !unread.isEmpty(); unread.remove()) {
            read(unread.element());
        }
    }

    /** Ignores the file's last entry, since a worker may have died before it stored that entry's outcome. */
    private void read(int number) throws IOException {
        JournalFile file;
        try {
            file = new JournalFile(files.path(number), number);
        } catch (NoSuchFileException | Damage expiredOrUnreadable) {
            return;
        }
        try (file) {
            int entry = JournalFile.FIRST_ENTRY;
            for (int previous = 0; file.isWhole(entry); previous = entry, entry = file.claimedEnd(entry)) {
                long position = Position.of(number, previous);
                if (previous != 0 && position > checkedAfter && position < firstToRedo) {
                    note(file.record(previous));
                }
            }
        }
    }

    private void note(MemorySegment record) {
        try {
            GroupRecord.visitEndpoints(
                    record, 0, record.byteSize(), (id, sequence, _, _) -> earlier.merge(id, sequence, Math::max));
        } catch (IllegalArgumentException reportedByHistory) {
            return;
        }
    }
}
