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

/** Fills a new target with the catalogue, counters and small records of another. Its caller brings the bulk. */
public record TargetCopy(TargetStore original, TargetStore copy) {
    /** Where the copy has the bytes of a region of the original. */
    public Path fileOf(StoredRegion region) {
        return copy.catalogue().ownFile(region);
    }

    /** Makes an endpoint with an empty queue. */
    public EndpointStore startEndpoint(String name, long id) throws IOException {
        EndpointStore endpoint = copy.endpoint(name);
        endpoint.make(id);
        return endpoint;
    }

    /**
     * Call it once its queue has the original's up to that tail, so that what expired meanwhile counts as expired.
     *
     * @param boot the one in which the tail is true. After a restart the copy must be mended as the original would be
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
            from.copySurvivorsTo(to);
            if (!original.isThisBoot(boot)) {
                from.forcedCommits().forEach(forced -> to.noteForcedCommit(forced.position(), forced.word()));
            }
            // A copy is forced whole. A break that is found in its backlog later is damage, and no power cut's work.
            to.setForcedTail(original.isThisBoot(boot) ? tail : from.forcedTail());
            applied.ledgerChanged = true;
            to.settle(applied);
        }
        original.endpoint(endpoint.name()).gaps().copyTo(endpoint.gaps());
    }

    /** Copies the rest. The bytes of a generation that is left out stay on another host. */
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
