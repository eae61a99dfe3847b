package io.rdmo.internal.worker;

import io.rdmo.internal.engine.GroupRecord;
import io.rdmo.internal.engine.Journal;
import io.rdmo.internal.queue.QueueEnd;
import io.rdmo.internal.queue.QueueSalvage;
import io.rdmo.internal.store.Control;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Damage;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.Gaps.Gap;
import io.rdmo.internal.store.Position;
import io.rdmo.internal.store.StoredRegion;
import io.rdmo.internal.store.TargetStore;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Lets a target go on past damage, and records each loss. A worker may be running, and takes it up within a second. */
public final class Salvage {
    private final TargetStore target;
    private final Consumer<String> report;

    /** {@code report} hears of each gap, as a line. */
    public Salvage(TargetStore target, Consumer<String> report) {
        this.target = target;
        this.report = report;
    }

    public void skipInQueue(EndpointStore endpoint) throws IOException {
        endpoint.gaps()
                .replaceIfDamaged()
                .ifPresent(gap -> report.accept("endpoint " + endpoint.name() + ": " + gap.detail()));
        for (Gap gap : QueueSalvage.skipDamage(endpoint)) {
            report.accept("endpoint " + endpoint.name() + ": " + gap.detail());
        }
    }

    /** Does all that it can before it throws for an endpoint that cannot be read. */
    public void skipEverywhere() throws IOException {
        target.gaps()
                .replaceIfDamaged()
                .ifPresent(gap -> report.accept("target " + target.name() + ": " + gap.detail()));
        long mark = target.control().newestEntry();
        List<String> names = target.endpointNames();
        IOException unreadable = null;
        Map<Long, List<Gap>> gapsById = new HashMap<>();
        for (String name : names) {
            EndpointStore endpoint = target.endpoint(name);
            try (Counters counters = endpoint.counters()) {
                gapsById.put(counters.id(), List.of());
                skipInQueue(endpoint);
                gapsById.put(counters.id(), endpoint.gaps().read());
            } catch (IOException e) {
                unreadable = endpoint.exists() ? e : unreadable;
            }
        }
        for (StoredRegion region : target.catalogue().listHere()) {
            try {
                region.requireWhole();
            } catch (Damage damage) {
                record("the lost bytes are now zeros: " + damage.getMessage());
                region.regrow();
            }
        }
        // A healthy worker's group may name an endpoint that is newer than the list, and is not lost.
        if (names.containsAll(target.endpointNames())) {
            skipInJournal(mark, gapsById);
        }
        target.announce();
        if (unreadable != null) {
            throw unreadable;
        }
    }

    private void skipInJournal(long mark, Map<Long, List<Gap>> gapsById) throws IOException {
        Control control = target.control();
        JournalFiles files = new JournalFiles(target.journal());
        String fault = findFault(files, mark, gapsById);
        if (fault == null || control.newestEntry() != mark) {
            return;
        }
        record((control.isGroupOpen()
                        ? "the group that was being written runs again, and its appends may appear twice: "
                        : "no request was lost, only its record: ")
                + fault);
        startJournalAfresh(files, mark);
    }

    /**
     * For the first worker after an unclean restart. The last group may name requests that the queues lost, and whose
     * sequences are given out again: recovery would wait for those for ever, or take new requests as already run.
     */
    void skipGroupThatOutlivedItsBatches() throws IOException {
        JournalFiles files = new JournalFiles(target.journal());
        long mark = target.control().newestEntry();
        List<GroupRecord.After> named;
        try {
            Journal.Last last = readLast(files, mark);
            named = last == null ? List.of() : GroupRecord.read(last.record()).endpoints();
        } catch (Damage | IllegalArgumentException reportedByRecovery) {
            return;
        }
        for (String name : target.endpointNames()) {
            if (hasLost(target.endpoint(name), named)) {
                record("the last group names requests of " + name
                        + " that did not outlive the restart or the copy, so what is"
                        + " left of it runs again, and its appends may appear twice");
                startJournalAfresh(files, mark);
                return;
            }
        }
    }

    private static boolean hasLost(EndpointStore endpoint, List<GroupRecord.After> named) throws IOException {
        Counters counters;
        try {
            counters = endpoint.counters();
        } catch (IOException reportedBySurvey) {
            return false;
        }
        try (counters) {
            for (GroupRecord.After after : named) {
                if (after.endpoint() == counters.id()) {
                    QueueEnd.mendAfterRebootOrCopy(endpoint, counters);
                    return !counters.hasSurvived(after.sequence(), after.volume());
                }
            }
            return false;
        }
    }

    private static Journal.@Nullable Last readLast(JournalFiles files, long mark) throws IOException {
        JournalFile file = files.openNewest(mark);
        if (file == null) {
            return null;
        }
        Journal.Last last = file.last();
        file.unmap();
        return last;
    }

    private void startJournalAfresh(JournalFiles files, long mark) throws IOException {
        Control control = target.control();
        int newest = files.numbers().stream().reduce(Position.file(mark), Math::max);
        control.setGroupOpen(false);
        control.setNewestEntry(Position.of(newest + 1, 0));
        control.force();
    }

    /** Why a worker could not recover from the journal, if that is so. */
    private static @Nullable String findFault(JournalFiles files, long mark, Map<Long, List<Gap>> gapsById)
            throws IOException {
        try {
            Journal.Last last = readLast(files, mark);
            return last == null ? null : findLoss(GroupRecord.read(last.record()), last.published(), gapsById);
        } catch (Damage | IllegalArgumentException damage) {
            return Failures.explain(damage);
        }
    }

    private static @Nullable String findLoss(GroupRecord group, boolean published, Map<Long, List<Gap>> gapsById) {
        for (GroupRecord.Run run : published ? List.<GroupRecord.Run>of() : group.runs()) {
            List<Gap> gaps = gapsById.get(run.endpoint());
            long end = run.firstSequence() + run.count();
            if (gaps == null
                    || (run.status() == GroupRecord.APPLIED
                            && gaps.stream()
                                    .anyMatch(gap -> Math.max(gap.firstSequence(), run.firstSequence())
                                            < Math.min(gap.lastSequence() + 1, end)))) {
                return "it needs batches that are lost";
            }
        }
        return null;
    }

    private void record(String detail) throws IOException {
        Gap gap = Gap.told(detail);
        target.gaps().add(gap);
        report.accept("target " + target.name() + ": " + gap.detail());
    }
}
