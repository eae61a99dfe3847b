package io.rdmo.internal.endpoint;

import io.rdmo.Status;
import io.rdmo.internal.backend.BatchSink;
import io.rdmo.internal.request.Ledger;
import io.rdmo.internal.store.Waits;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The answers of an endpoint's flushes. A flush answers for the refusals before it that no earlier flush has reported.
 * The worker forgets a refusal once it is reported, so this class keeps the refusal for flushes that are awaited later.
 * Only the thread that has the endpoint uses an instance.
 *
 * <p>A shared endpoint has an instance for each thread. The worker does not know which thread made a refused request,
 * so each thread is told of every refusal that may be its own, even if another thread's flush has reported it.
 */
public final class FlushAnswers {
    static final int MAX_REPORTS = 1024;

    /** The refusals that were unreported when a flush threw: those after {@code told}, in the ledger or in results. */
    private record Report(long told, Ledger ledger, List<Ledger.Entry> inResults) {}

    private final EndpointSession session;
    private final BatchSink sink;
    private final long earlierWritersSequence;

    /** A ring of the latest flushes' sequences, to catch a caller who awaits a request that is not a flush. */
    private final long[] latest = new long[Ledger.DISTINCT_FLUSHES];

    /** Keyed by the sequence of the flush that threw. Each report starts where the previous report ends. */
    private final NavigableMap<Long, Report> reports = new TreeMap<>();

    /** A shared endpoint's refusals, including those that the worker has forgotten. Null if not shared. */
    private final @Nullable Ledger history;

    /** Refusals up to this sequence need no report to this thread, unless no flush at all has reported them. */
    private long ownTold = Long.MAX_VALUE;

    private long started;
    private long answered;

    /** No refusal that went to one of this thread's results stands up to this sequence. */
    private long resultsChecked;
    /** The flushes up to this sequence have lost their reports. */
    private long forgotten;

    FlushAnswers(EndpointSession session, @Nullable Ledger history) {
        this.session = session;
        this.history = history;
        sink = session.sink;
        earlierWritersSequence = sink.sequence();
        resultsChecked = session.firstTold;
    }

    void started(long sequence) {
        latest[slot(started++)] = sequence;
    }

    /** Waits for the flush's answer for the rest of the timeout, of which the call has used {@code spentNanos}. */
    public void await(long flush, Duration timeout, long spentNanos) {
        if (!tryAnswer(flush, Waits.nanos(timeout) - spentNanos)) {
            throw session.pending(flush, timeout);
        }
    }

    /** Returns false if the flush has no answer after that long. */
    boolean tryAnswer(long flush, long nanos) {
        requireFlush(flush);
        if (flush <= told()) {
            Map.Entry<Long, Report> report = reports.ceilingEntry(flush);
            if (report != null) {
                answer(flush, report.getValue());
            }
            return true;
        }
        if (!isApplied(flush, nanos)) {
            return false;
        }
        answered = Math.max(answered, flush);
        if (hasRefusalThrough(flush)) {
            answer(flush, report(flush));
        }
        resultsChecked = Math.max(resultsChecked, flush);
        return true;
    }

    /** Once a flush has answered for this thread's last request, all refusals so far are other threads'. */
    void skipOthersRefusals(long lastOwnRequest) {
        if (lastOwnRequest <= answered) {
            ownTold = session.sequence();
        }
    }

    /** Called when the requests after that sequence have been taken back, so that other requests take their sequences. */
    void rewindTo(long sequence) {
        ownTold = Math.min(ownTold, sequence);
    }

    /** The worker lets a fenced request pass a refusal that any thread's flush reported, so check for this thread. */
    void requireFenceUnbroken() {
        Ledger.Entry refused = history != null && ownTold < sink.told() ? history.between(ownTold, sink.told()) : null;
        if (refused == null) {
            refused = sum(
                    session.standing.between(resultsChecked, sink.told(), StandingResults.Purpose.FENCE),
                    sink.told(),
                    null);
        }
        if (refused != null) {
            throw session.errors.rejected(
                    "request",
                    Status.FENCE_BROKEN,
                    "it is fenced, and request " + refused.firstSequence() + " before it was refused, which no flush"
                            + " of this thread has reported: close any batch, and flush");
        }
    }

    private long told() {
        return Math.min(ownTold, sink.told());
    }

    private Ledger ledger() {
        if (history == null) {
            return sink.ledger();
        }
        history.takeIn(sink.ledger());
        return history;
    }

    /** Whether a flush would find nothing to wait for, and nothing to report. */
    public boolean isSettled() {
        long last = session.sequence();
        return isApplied(last, 0) && !hasRefusalThrough(last);
    }

    private boolean isApplied(long sequence, long nanos) {
        try {
            return sink.awaitApplied(sequence, nanos);
        } catch (IOException | UncheckedIOException | InternalError e) {
            throw unanswered(sequence, e);
        }
    }

    private boolean hasRefusalThrough(long sequence) {
        try {
            return ledger().between(told(), sequence) != null
                    || !session.standing
                            .between(resultsChecked, sequence, StandingResults.Purpose.FLUSH)
                            .isEmpty();
        } catch (UncheckedIOException | InternalError e) {
            throw unanswered(sequence, e);
        }
    }

    private RuntimeException unanswered(long sequence, Throwable cause) {
        return session.fail("no answer can come for request " + sequence + " of " + session + ": ", cause);
    }

    private Report report(long flush) {
        Report report = new Report(
                told(), new Ledger(), session.standing.between(resultsChecked, flush, StandingResults.Purpose.REPORT));
        report.ledger.copyFrom(ledger());
        reports.put(flush, report);
        if (reports.size() > MAX_REPORTS) {
            forgotten = reports.pollFirstEntry().getKey();
        }
        ownTold = Math.max(ownTold, flush);
        resultsChecked = Math.max(resultsChecked, flush);
        // Told may pass other threads' refusals, so the latest must be noted before the worker forgets it.
        session.standing.latestSequence();
        session.tell(flush);
        // The reported refusals may have kept the worker from being told of later ones, which results have delivered.
        session.results.hasNews = true;
        return report;
    }

    private void answer(long flush, Report report) {
        Ledger.Entry inLedger = report.ledger.between(report.told, flush);
        Ledger.Entry refused = sum(report.inResults, flush, inLedger);
        if (refused == null) {
            return;
        }
        throw session.refused(
                refused,
                inLedger != null && (inLedger.firstSequence() <= report.told || inLedger.lastSequence() > flush)
                        ? "; more than " + Ledger.DISTINCT_FLUSHES
                                + " flushes had refusals at once, so those up to request " + inLedger.lastSequence()
                                + " are counted together: rdmo inspect lists each"
                        : "");
    }

    private static Ledger.@Nullable Entry sum(List<Ledger.Entry> refusals, long through, Ledger.@Nullable Entry more) {
        Ledger.Entry sum = more;
        for (Ledger.Entry refused : refusals) {
            sum = refused.firstSequence() <= through ? refused.with(sum) : sum;
        }
        return sum;
    }

    private void requireFlush(long sequence) {
        long oldest = Math.max(0, started - latest.length);
        for (long flush = started - 1; flush >= oldest; flush--) {
            if (latest[slot(flush)] == sequence) {
                return;
            }
        }
        if (oldest == 0 || sequence <= earlierWritersSequence || sequence > latest[slot(oldest)]) {
            throw new IllegalArgumentException("request " + sequence + " is not a flush of this "
                    + (history == null ? "writer" : "thread") + " of " + session);
        } else if (sequence <= forgotten) {
            throw new IllegalArgumentException(
                    "the answer of flush " + sequence + " of " + session + " is no longer kept, since " + MAX_REPORTS
                            + " later flushes have reported refusals: rdmo inspect shows its requests");
        }
    }

    private int slot(long flush) {
        return (int) (flush % latest.length);
    }
}
