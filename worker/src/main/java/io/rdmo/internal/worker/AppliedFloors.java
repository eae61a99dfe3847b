package io.rdmo.internal.worker;

import io.rdmo.internal.engine.GroupRecord;
import io.rdmo.internal.store.Control;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Damage;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.Position;
import io.rdmo.internal.store.TargetStore;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.NoSuchFileException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How far each endpoint is known to have run, apart from its own counters. Counters that say less were put back from an
 * older copy, and would have requests run twice. It reads the journal from its newest file backwards, and only until it
 * meets the endpoint that it is asked about. The supervisor's thread uses it.
 */
final class AppliedFloors {
    /** Bounds what a start spends on an endpoint that has long been idle. It is some 500,000 of the smallest groups. */
    private static final long MAX_READ_BYTES = 64 << 20;

    private final JournalFiles files;
    private final long checkedAfter;
    private @Nullable Deque<Integer> unread;
    private final Map<Long, Long> sequences = new HashMap<>();
    private long readBytes;

    /** @param journalEnd the position of the journal's newest entry */
    AppliedFloors(TargetStore target, long journalEnd) {
        Control control = target.control();
        if (control.checkedAfter() == 0) {
            control.setCheckedAfter(journalEnd);
        }
        checkedAfter = control.checkedAfter();
        files = new JournalFiles(target.journal());
    }

    /** Throws if the endpoint's counters are older than what is known to have run. */
    void requireReached(EndpointStore endpoint, Counters counters) throws IOException {
        if (unread == null) {
            unread = new ArrayDeque<>(files.numbers());
            unread.removeIf(number -> number < Position.file(checkedAfter));
        }
        while (!sequences.containsKey(counters.id()) && !unread.isEmpty() && readBytes < MAX_READ_BYTES) {
            read(unread.removeLast());
        }
        long floor = sequences.getOrDefault(counters.id(), 0L);
        if (counters.appliedSequence() < floor) {
            String why = "the files of " + endpoint + " were restored from an older copy: its requests up to " + floor
                    + " have run, and its counters say " + counters.appliedSequence()
                    + "; put the newer files back, restore the whole target, or run rdmo endpoint drop "
                    + endpoint.name() + " --force --target " + endpoint.target().name();
            counters.problem().set(why);
            throw new IOException(why);
        }
    }

    /** Remembers where the worker left an endpoint, whose files may be replaced before it is opened again. */
    void letGo(ServedEndpoint endpoint) {
        if (endpoint.counters.isDropped() || endpoint.counters.isUnnamed()) {
            sequences.remove(endpoint.id());
        } else {
            sequences.merge(endpoint.id(), endpoint.progress.sequence, Math::max);
        }
    }

    /** Only an entry with another after it counts, since a worker may have died before it stored the last's outcome. */
    private void read(int number) throws IOException {
        JournalFile file;
        try {
            file = new JournalFile(files.path(number), number);
        } catch (NoSuchFileException | Damage expiredOrUnreadable) {
            return;
        }
        try {
            int entry = JournalFile.FIRST_ENTRY;
            for (int previous = 0; file.isWhole(entry); previous = entry, entry = file.claimedEnd(entry)) {
                if (previous != 0 && Position.of(number, previous) > checkedAfter) {
                    note(file.record(previous));
                }
            }
            readBytes += entry;
        } finally {
            file.unmap();
        }
    }

    private void note(MemorySegment record) {
        try {
            GroupRecord.visitEndpoints(
                    record, 0, record.byteSize(), (id, sequence, _, _) -> sequences.merge(id, sequence, Math::max));
        } catch (IllegalArgumentException reportedByHistory) {
            return;
        }
    }
}
