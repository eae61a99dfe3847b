package io.rdmo.internal.store;

import io.rdmo.internal.request.Ledger;
import io.rdmo.internal.store.CatalogueLog.Snapshot;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Rewrites a catalogue with only its live regions, the latest dropped ones, and those that standing refusals name. The
 * other dropped regions go to {@link DroppedRegions} first, unless no request can have named them. Each step is whole or
 * absent, and can be repeated. Its caller is the catalogue's editor.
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
        // In this order, since requests pass from a backlog to the journal.
        for (String endpoint : catalogue.target.endpointNames()) {
            lookAt(catalogue.target.endpoint(endpoint));
        }
        long journalPosition = catalogue.target.control().newestEntry();

        // Only the editor's own entries change the listing, so it stands still here.
        CatalogueIndex listing = catalogue.reread();
        Snapshot last = listing.end.snapshot();
        boolean wasIdle = !hasBacklog && journalPosition == last.journalPosition();
        int newestNamed = wasIdle ? last.newestNamed() : listing.newestGeneration;
        int newestLeftOut = last.newestLeftOut();
        List<CatalogueEntry> kept = new ArrayList<>();
        List<StoredRegion> forHistory = new ArrayList<>();
        int old = listing.dropped.size() - REMEMBERED_DROPS;
        for (StoredRegion region : listing.dropped) {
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
        listing.live.values().forEach(region -> kept.add(new CatalogueEntry(region, false)));

        catalogue.droppedLongAgo().add(forHistory, Math.max(1, Position.file(journalPosition)));
        catalogue.log.replace(
                new Snapshot(
                        listing.newestGeneration, listing.end.length(), journalPosition, newestNamed, newestLeftOut),
                kept);
        catalogue.reread();
    }

    /** Its dropper may have died, and no worker will hear of the region after this. */
    private static void finishDrop(StoredRegion region) {
        try {
            TargetStore.removeOwnFile(region);
        } catch (IOException notPermitted) {
            // A file that stays costs only its space, which is no reason to make no more regions.
        }
    }

    private void lookAt(EndpointStore endpoint) {
        try (Counters counters = endpoint.confinedCounters()) {
            hasBacklog |= counters.tail().sequence() > counters.appliedSequence();
            Ledger ledger = new Ledger();
            counters.readLedger(ledger);
            Ledger.Entry standing = ledger.between(counters.told(), Long.MAX_VALUE);
            if (standing != null && namedByRefusals.size() < REMEMBERED_DROPS) {
                namedByRefusals.add(standing.first().generation());
            }
        } catch (IOException | RuntimeException unreadable) {
            hasBacklog = true;
        }
    }
}
