package io.rdmo.internal.worker;

import io.rdmo.internal.engine.GroupRecord;
import io.rdmo.internal.engine.Journal;
import io.rdmo.internal.journal.JournalDirectory;
import io.rdmo.internal.journal.JournalFile;
import io.rdmo.internal.queue.QueueReader;
import io.rdmo.internal.queue.QueueRecovery;
import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Damage;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.FailedForce;
import io.rdmo.internal.store.TargetStore;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * The groups that the next recovery reads: the journal's last group, or all the groups that are owed a redo.
 *
 * @param runAgain whether recovery will run the groups again, and so needs their batches
 * @param isUnproven whether nothing shows that the last group's batches were forced, or that the group reached memory
 */
record JournalTail(List<GroupRecord> groups, boolean runAgain, boolean isUnproven) {
    /** Throws {@link Damage} or {@link IllegalArgumentException} if the groups cannot be read. */
    static JournalTail read(TargetStore target, long mark) throws IOException {
        JournalDirectory files = new JournalDirectory(target.journal());
        JournalFile file = files.openNewest(mark);
        if (file == null) {
            return new JournalTail(List.of(), false, false);
        }
        try (file) {
            Journal.Last last = Objects.requireNonNull(file.last());
            long first = target.syncPoints().owesRedo() ? target.syncPoints().firstDeferred() : 0;
            List<MemorySegment> toRedo = files.deferredRecords(file, first);
            return new JournalTail(
                    (toRedo.isEmpty() ? List.of(last.record()) : toRedo)
                            .stream().map(GroupRecord::read).toList(),
                    !last.published() || !toRedo.isEmpty(),
                    !last.published() && file.newestPosition() > mark);
        }
    }

    /**
     * Erases the journal's last entry if power loss spared it and took its batches, which are forced at the same time.
     * Nothing of that group was written to memory or answered. The caller holds the target's lock.
     */
    static void eraseIfItOutlivedItsBatches(TargetStore target) throws IOException {
        long mark = target.control().newestEntry();
        try {
            JournalTail end = read(target, mark);
            if (!end.isUnproven
                    || findLoser(target, List.of(end.groups.getLast())).isEmpty()) {
                return;
            }
        } catch (Damage | IllegalArgumentException reportedByRecovery) {
            return;
        }
        try (JournalFile file = Objects.requireNonNull(new JournalDirectory(target.journal()).openNewest(mark))) {
            file.eraseNewest();
        } catch (UncheckedIOException e) {
            throw FailedForce.of(target.journal(), e);
        }
    }

    /** Throws if a redo needs lost requests, whose sequences may since have been given to other requests. */
    static void requireBatchesToRedo(TargetStore target) throws IOException {
        if (target.syncPoints().owesRedo()) {
            Optional<String> loser =
                    read(target, target.control().newestEntry()).findLoser(target);
            if (loser.isPresent()) {
                throw new Damage("the queue of endpoint " + loser.get()
                        + " has lost requests that were forced to disk, and that must run again after the restart");
            }
        }
    }

    /** Finds an endpoint whose queue, after a restart or a copy, ends before requests that the groups name. */
    Optional<String> findLoser(TargetStore target) throws IOException {
        return findLoser(target, groups);
    }

    /** Finds an endpoint whose queue has lost requests that were forced to disk. Such a loss is damage. */
    Optional<String> findProvenLoser(TargetStore target) throws IOException {
        return findLoser(target, proven());
    }

    private List<GroupRecord> proven() {
        return isUnproven ? groups.subList(0, groups.size() - 1) : groups;
    }

    /** A redo may start before an endpoint's applied position, where {@link QueueSalvage} seeks no damage. */
    boolean canReadProvenBatches(TargetStore target) throws IOException {
        Map<Long, GroupRecord.Start> starts = new HashMap<>();
        Map<Long, Long> volumes = new HashMap<>();
        for (GroupRecord group : proven()) {
            group.starts().forEach(start -> starts.putIfAbsent(start.endpoint(), start));
            group.endpoints().forEach(after -> volumes.put(after.endpoint(), after.volume()));
        }
        for (String name : target.endpointNames()) {
            try (Counters counters = target.endpoint(name).counters()) {
                GroupRecord.Start start = starts.get(counters.id());
                if (start != null
                        && !reaches(target.endpoint(name), counters, start, volumes.getOrDefault(counters.id(), 0L))) {
                    return false;
                }
            } catch (IOException reportedByScan) {
                // The scan reports an endpoint that cannot be opened as a separate fault.
            }
        }
        return true;
    }

    private static boolean reaches(EndpointStore endpoint, Counters counters, GroupRecord.Start start, long volume)
            throws IOException {
        try (QueueReader reader = QueueReader.blocking(endpoint, counters, start.toProgress())) {
            BatchCursor batch = new BatchCursor();
            while (reader.volume() < volume && reader.next(batch)) {
                reader.release();
            }
            return reader.volume() >= volume;
        } catch (Damage damage) {
            return false;
        }
    }

    private static Optional<String> findLoser(TargetStore target, List<GroupRecord> groups) throws IOException {
        Map<Long, GroupRecord.After> named = new HashMap<>();
        groups.forEach(group -> group.endpoints().forEach(after -> named.put(after.endpoint(), after)));
        for (String name : target.endpointNames()) {
            if (hasLost(target.endpoint(name), named)) {
                return Optional.of(name);
            }
        }
        return Optional.empty();
    }

    private static boolean hasLost(EndpointStore endpoint, Map<Long, GroupRecord.After> named) throws IOException {
        Counters counters;
        try {
            counters = endpoint.counters();
        } catch (IOException reportedByScan) {
            return false;
        }
        try (counters) {
            GroupRecord.After after = named.get(counters.id());
            if (after == null) {
                return false;
            }
            QueueRecovery.repairAfterRebootOrCopy(endpoint, counters);
            return !counters.hasSurvived(after.sequence(), after.volume());
        }
    }
}
