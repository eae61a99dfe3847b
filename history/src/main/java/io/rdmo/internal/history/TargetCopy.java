package io.rdmo.internal.history;

import io.rdmo.internal.request.Progress;
import io.rdmo.internal.store.Catalogue;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.Position;
import io.rdmo.internal.store.StoredRegion;
import io.rdmo.internal.store.TargetStore;
import java.io.IOException;
import java.nio.file.Path;
import java.util.function.IntPredicate;

/** Copies a target's catalogue, counters and small records. The caller copies the regions, queues and journal. */
public record TargetCopy(TargetStore original, TargetStore copy) {
    /** Where the copy has the bytes of a region of the original. */
    public Path fileOf(StoredRegion region) {
        return copy.catalogue().ownFile(region);
    }

    /** Creates an endpoint with an empty queue. */
    public EndpointStore startEndpoint(String name, long id) throws IOException {
        EndpointStore endpoint = copy.endpoint(name);
        endpoint.make(id);
        return endpoint;
    }

    /**
     * Copies the counters. Call after copying the queue up to the tail, so what expired meanwhile counts as expired.
     *
     * @param boot the boot in which the tail is valid. After a restart, the copy needs the same repair as the original
     */
    public void finishEndpoint(EndpointStore endpoint, Counters from, Progress applied, Counters.Tail tail, long boot)
            throws IOException {
        try (Counters to = endpoint.counters()) {
            to.setUnnamed(from.isUnnamed());
            to.setPaused(from.isPaused());
            to.setTold(Math.min(from.told(), applied.sequence));
            to.setExpiredCheckpoint(from.expiredCheckpoint());
            to.expire(from.historyStart(), from.expiredVolume());
            to.setNewestFile(Math.max(Position.file(tail.end()), Position.file(from.historyStart()) - 1));
            to.setTail(tail.sequence(), tail.volume(), tail.checkpoint(), tail.end());
            to.setBoot(boot);
            // An export that is moved into place keeps its inodes, so nothing else would show that it is a copy.
            to.notePossibleLoss(tail.checkpoint());
            from.possibleLoss().ifPresent(to::notePossibleLoss);
            to.setUnforcedMemo(from.hasUnforcedMemo() && !original.isThisBoot(boot));
            from.copySurvivorsTo(to);
            if (!original.isThisBoot(boot)) {
                from.forcedCommits().forEach(forced -> to.noteForcedCommit(forced.position(), forced.word()));
            }
            // A copy is forced whole, so a break found later in its backlog is damage, and not due to a power cut.
            to.setForcedTail(original.isThisBoot(boot) ? tail : from.forcedTail());
            applied.ledgerChanged = true;
            to.settle(applied);
        }
        original.endpoint(endpoint.name()).gaps().copyTo(endpoint.gaps());
    }

    /** Copies the catalogue, marks, gaps, events and control file. A left-out region's bytes stay on another host. */
    public void finish(Catalogue.View regions, IntPredicate isLeftOut, long newestEntry) throws IOException {
        original.catalogue().copyTo(copy.catalogue(), regions, isLeftOut);
        for (StoredRegion region : regions.stored()) {
            if (region.isRing() && !isLeftOut.test(region.generation())) {
                original.marks().afterCopy(region, copy.marks(), fileOf(region));
            }
        }
        original.gaps().copyTo(copy.gaps());
        original.events().copyTo(copy.events());
        original.control().copyTo(copy.control(), newestEntry);
    }
}
