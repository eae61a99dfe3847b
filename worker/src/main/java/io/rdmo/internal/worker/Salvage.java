package io.rdmo.internal.worker;

import io.rdmo.internal.engine.GroupRecord;
import io.rdmo.internal.journal.JournalDirectory;
import io.rdmo.internal.store.Control;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Damage;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.Gap;
import io.rdmo.internal.store.Position;
import io.rdmo.internal.store.StoredRegion;
import io.rdmo.internal.store.TargetStore;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Lets a target go on past damage, and records each loss. A running worker notices within a second. */
public final class Salvage {
    private final TargetStore target;
    private final Consumer<String> report;

    /** {@code report} receives one line for each gap. */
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

    /** Skips the damage in the whole target. Throws for an unreadable endpoint only after doing all the rest. */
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
        String fault = findFault(mark, gapsById);
        if (fault == null || control.newestEntry() != mark) {
            return;
        }
        String loss;
        if (target.syncPoints().owesRedo()) {
            loss = "the groups since the last sync point cannot be written again, so their requests may be missing or"
                    + " appear twice: ";
        } else if (control.isGroupOpen()) {
            loss = "the group that was being written runs again, and its appends may appear twice: ";
        } else {
            loss = "no request was lost, only its record: ";
        }
        record(loss + fault);
        startJournalAfresh(mark);
    }

    /**
     * Call in the first worker after an unclean restart. The last group may name requests that the queues lost, whose
     * sequences are reused. Recovery would wait for the lost requests for ever, or treat new ones as already run.
     */
    void skipGroupThatOutlivedItsBatches() throws IOException {
        long mark = target.control().newestEntry();
        JournalTail end;
        try {
            end = JournalTail.read(target, mark);
        } catch (Damage | IllegalArgumentException unreadable) {
            if (target.syncPoints().owesRedo()) {
                // In a copy of a busy target, the journal has gone on past the sync point that the control file names.
                target.syncPoints().mark();
                skipGroupThatOutlivedItsBatches();
            }
            return;
        }
        Optional<String> loser = end.findLoser(target);
        if (loser.isPresent()) {
            record("the last group names requests of " + loser.get()
                    + " that did not outlive the restart or the copy, so what is"
                    + " left of it runs again, and its appends may appear twice");
            startJournalAfresh(mark);
        }
    }

    private void startJournalAfresh(long mark) throws IOException {
        Control control = target.control();
        int newest = new JournalDirectory(target.journal()).numbers().stream().reduce(Position.file(mark), Math::max);
        // The deferred groups lose their records, so their writes to the regions must be on disk first.
        target.syncPoints().make();
        if (target.syncPoints().owesRedo()) {
            // The counters stay behind the entries that are not redone, and that is no sign of a restore.
            control.setCheckedAfter(0);
        }
        control.setGroupOpen(false);
        control.setNewestEntry(Position.of(newest + 1, 0));
        target.syncPoints().mark();
    }

    /** Returns why a worker could not recover from the journal, or null if it could. */
    private @Nullable String findFault(long mark, Map<Long, List<Gap>> gapsById) throws IOException {
        try {
            JournalTail end = JournalTail.read(target, mark);
            boolean lacksBatches = end.runAgain() && end.groups().stream().anyMatch(group -> hasLoss(group, gapsById));
            boolean redoLacksBatches = target.syncPoints().owesRedo()
                    && (end.findProvenLoser(target).isPresent() || !end.canReadProvenBatches(target));
            return lacksBatches || redoLacksBatches ? "it needs batches that are lost" : null;
        } catch (Damage | IllegalArgumentException damage) {
            return Failures.explain(damage);
        }
    }

    private static boolean hasLoss(GroupRecord group, Map<Long, List<Gap>> gapsById) {
        for (GroupRecord.Run run : group.runs()) {
            List<Gap> gaps = gapsById.get(run.endpoint());
            long end = run.firstSequence() + run.count();
            if (gaps == null
                    || (run.status() == GroupRecord.APPLIED
                            && gaps.stream()
                                    .anyMatch(gap -> Math.max(gap.firstSequence(), run.firstSequence())
                                            < Math.min(gap.lastSequence() + 1, end)))) {
                return true;
            }
        }
        return false;
    }

    private void record(String detail) throws IOException {
        Gap gap = Gap.withoutRequests(detail);
        target.gaps().add(gap);
        report.accept("target " + target.name() + ": " + gap.detail());
    }
}
