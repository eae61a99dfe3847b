package io.rdmo.internal.store;

import io.rdmo.internal.request.Ledger;
import io.rdmo.internal.store.CatalogueLog.Snapshot;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Rewrites a catalogue with only its live regions, the latest dropped regions, and those that unreported refusals name.
 * The other dropped regions go to {@link DroppedRegions} first, unless no request can have named them. Each step is
 * atomic, and can be repeated. Only the catalogue's editor runs a compaction.
 */
final class Compaction {
    static final int REMEMBERED_DROPS = 4096;
    static final int ENTRIES_BETWEEN = 4096;

    private final Catalogue catalogue;
    private final Set<Integer> namedByRefusals = new HashSet<>();
    private boolean hasBacklog;

    Compaction(Catalogue catalogue) {
        this.catalogue = catalogue;
    }

    void runIfDue() throws IOException {
        if (catalogue.read(now -> now.entriesSinceSnapshot) < ENTRIES_BETWEEN) {
            return;
        }
        // Read the backlogs before the journal's position, since requests move from a backlog to the journal.
        for (String endpoint : catalogue.target.endpointNames()) {
            lookAt(catalogue.target.endpoint(endpoint));
        }
        long journalPosition = catalogue.target.control().newestEntry();

        // Only the calling editor changes the index, so the index is stable here.
        CatalogueIndex index = catalogue.reread();
        Snapshot last = index.end.snapshot();
        boolean wasIdle = !hasBacklog && journalPosition == last.journalPosition();
        int newestNamed = wasIdle ? last.newestNamed() : index.newestGeneration;
        int newestLeftOut = last.newestLeftOut();
        List<CatalogueEntry> kept = new ArrayList<>();
        List<StoredRegion> forHistory = new ArrayList<>();
        int old = index.dropped.size() - REMEMBERED_DROPS;
        for (StoredRegion region : index.dropped) {
            if (old-- <= 0 || namedByRefusals.contains(region.generation())) {
                kept.add(new CatalogueEntry(region, true));
                continue;
            }
            newestLeftOut = Math.max(newestLeftOut, region.generation());
            if (region.generation() <= newestNamed) {
                forHistory.add(region);
            }
            if (!region.isChosen()) {
                finishDrop(region);
            }
        }
        index.live.values().forEach(region -> kept.addAll(index.restate(region)));

        catalogue.droppedLongAgo().add(forHistory, Math.max(1, Position.file(journalPosition)));
        catalogue.log.replace(
                new Snapshot(index.newestGeneration, index.end.length(), journalPosition, newestNamed, newestLeftOut),
                kept);
        catalogue.reread();
    }

    /** Removes the region's file. The process that dropped it may have died, and no worker will see it again. */
    private static void finishDrop(StoredRegion region) {
        try {
            RegionDrops.removeOwnFile(region);
        } catch (IOException notPermitted) {
            // A leftover file costs only space, which is no reason to refuse new regions.
        }
    }

    private void lookAt(EndpointStore endpoint) {
        try (Counters counters = endpoint.confinedCounters()) {
            hasBacklog |= counters.tail().sequence() > counters.appliedSequence();
            Ledger ledger = new Ledger();
            counters.readLedger(ledger);
            Ledger.Entry unreported = ledger.between(counters.told(), Long.MAX_VALUE);
            if (unreported != null && namedByRefusals.size() < REMEMBERED_DROPS) {
                namedByRefusals.add(unreported.first().generation());
            }
        } catch (IOException | RuntimeException unreadable) {
            hasBacklog = true;
        }
    }
}
