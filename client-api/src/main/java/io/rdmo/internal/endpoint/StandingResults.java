package io.rdmo.internal.endpoint;

import io.rdmo.internal.backend.BatchSink;
import io.rdmo.internal.request.Ledger;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The refusals that went to results and still stand, because no result has delivered them and no flush has reported
 * them. The worker knows only the latest of those refusals, and breaks every fence until it is told a later sequence.
 * Guarded by the endpoint's lock.
 */
final class StandingResults {
    enum Purpose {
        FENCE,
        /** A flush leaves out the results that have futures, which are sure to deliver them. */
        FLUSH,
        /** As for a flush, which then reports the refusals, so that they no longer stand. */
        REPORT
    }

    private final Results results;
    private final BatchSink sink;
    /** The latest refusal that the ledger has ever shown. The worker forgets it once it is told. */
    private Ledger.@Nullable RefusedResult latest;

    StandingResults(Results results, BatchSink sink) {
        this.results = results;
        this.sink = sink;
    }

    /** The sequence of the latest refusal that went to a result, as of the sink's last wait, or 0. */
    long latestSequence() {
        Ledger.RefusedResult shown = sink.ledger().refusedResult();
        latest = shown != null ? shown : latest;
        return latest == null ? 0 : latest.sequence();
    }

    /** Returns the calling thread's standing refusals after one sequence and up to another, which has run. */
    List<Ledger.Entry> between(long after, long through, Purpose purpose) {
        if (!results.isInUse() || latestSequence() <= after || latest == null) {
            return List.of();
        }
        List<Ledger.Entry> standing = new ArrayList<>();
        for (PendingResult result : results.ofThisThread()) {
            Ledger.Entry refused = result.standing(through, latest);
            if (refused != null
                    && refused.firstSequence() > after
                    && (purpose == Purpose.FENCE || !result.isBeingDelivered())) {
                standing.add(refused);
                result.isReported = purpose == Purpose.REPORT;
            }
        }
        return standing;
    }

    /** Returns how far the initiator knows of every refusal, which is at least what the worker has been told. */
    long findTold() throws IOException {
        results.hasNews = false;
        long told = sink.told();
        long applied = results.pollApplied();
        if (!sink.awaitApplied(applied, 0) || latestSequence() <= told) {
            return told;
        }
        Ledger.Entry unreported = sink.ledger().between(told, applied);
        long known = unreported == null ? applied : unreported.firstSequence() - 1;
        for (Ledger.Entry refused : between(told, applied, Purpose.FENCE)) {
            known = Math.min(known, refused.firstSequence() - 1);
        }
        return Math.max(told, known);
    }
}
