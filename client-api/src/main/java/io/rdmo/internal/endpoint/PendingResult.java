package io.rdmo.internal.endpoint;

import io.rdmo.internal.request.Ledger;
import io.rdmo.internal.request.Refusal;
import io.rdmo.internal.request.ResultTable;
import io.rdmo.internal.request.ResultTable.Answer;
import io.rdmo.internal.store.Waits;
import java.lang.invoke.VarHandle;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import org.jspecify.annotations.Nullable;

/**
 * One request's result, from the moment that its slot is reserved. Any thread may use it. Whoever moves its state to
 * {@code TAKEN} stores the outcome and frees the slot, so the slot is freed just once.
 */
public final class PendingResult {
    /** The request is being written, or is in a batch that is not committed. */
    private static final int RESERVED = 0;

    private static final int ENQUEUED = 1;
    private static final int TAKEN = 2;
    /** The answer has been copied here, and the slot is no longer this result's. */
    private static final int ANSWERED = 3;

    private static final int DISCARDED = 4;
    /** The request has run, and the table does not have its answer. */
    private static final int LOST = 5;
    /** The endpoint was closed before the answer came. */
    private static final int CLOSED = 6;

    /** The state is a number, since storing a reference would cost each result the collector's barrier. */
    private static final AtomicIntegerFieldUpdater<PendingResult> STATE =
            AtomicIntegerFieldUpdater.newUpdater(PendingResult.class, "state");

    public final int slot;
    final Results results;
    /** The thread that asked on a shared endpoint, or else null. */
    final @Nullable Thread asker;

    /** Whether {@link Results#enterCollector} guards the step from {@code ENQUEUED}. */
    private final boolean isBiased;

    /** The request's place in its batch, from 1. Only the thread that builds the batch uses it. */
    int place;

    /** Whether a flush has reported the refusal. Guarded by the endpoint's lock. */
    boolean isReported;

    private volatile int state;

    // Each is published by the store of the state that follows it.
    private long sequence;
    private long value;
    private @Nullable Answer refused;

    // Changed under this object's monitor.
    private volatile @Nullable CompletableFuture<Void> arrival;
    /** How many futures are waiting to collect the result. */
    private int futures;

    PendingResult(Results results, int slot, @Nullable Thread asker, boolean isBiased) {
        this.isBiased = isBiased;
        this.results = results;
        this.slot = slot;
        this.asker = asker;
    }

    /** The request's sequence, or 0 if it is not enqueued. */
    public long sequence() {
        return state == RESERVED ? 0 : sequence;
    }

    /** The caller has the endpoint, so no close can come between. */
    void enqueued(long given) {
        sequence = given;
        STATE.lazySet(this, ENQUEUED);
    }

    /** Undoes {@link #enqueued} and frees the stored claim, for a batch that is taken back. The slot stays reserved. */
    void retract() {
        if (leaveEnqueued(RESERVED)) {
            results.claim(slot, ResultTable.FREE);
        }
    }

    void watchIfWanted() {
        if (arrival != null) {
            results.futures.watch(this);
        }
    }

    /** Frees the slot of a request that will not be enqueued. Does nothing for any other request. */
    public void discard() {
        if (STATE.compareAndSet(this, RESERVED, DISCARDED)) {
            results.release(slot);
            watchIfWanted();
        }
    }

    /** Whether {@link #collect} would return or throw at once, other than for a batch that is not committed. */
    public boolean isDone() {
        int now = state;
        return now == ENQUEUED ? results.hasRun(sequence) : now != RESERVED;
    }

    /** Waits for the answer, and collects it. */
    public void collect(Duration timeout) {
        if (!tryCollect()) {
            results.await(sequence, timeout);
            tryCollect();
        }
    }

    /** Waits for the answer, and returns a result that has the answer and no slot. This result keeps its slot. */
    public PendingResult peek(Duration timeout) {
        if (state == ENQUEUED && !results.hasRun(sequence)) {
            results.await(sequence, timeout);
        }
        if (state == ENQUEUED) {
            PendingResult copy = new PendingResult(results, slot, asker, false);
            copy.sequence = sequence;
            copy.state = copy.copyAnswer();
            // If another thread has collected this result meanwhile, the slot may have been another request's.
            VarHandle.acquireFence();
            if (state == ENQUEUED) {
                return copy;
            }
        }
        awaitTaker();
        if (state != LOST) {
            requireAnswered();
        }
        return this;
    }

    /** Copies the answer here and frees the slot, or returns false if the request has not run yet. */
    public boolean tryCollect() {
        if (state == ENQUEUED) {
            if (!results.hasRun(sequence)) {
                return false;
            } else if (leaveEnqueued(TAKEN)) {
                int outcome = copyAnswer();
                // A thread that sees the outcome may at once fence, ask again or close, so the state is stored last.
                results.collected(slot, outcome == ANSWERED && refused == null);
                STATE.lazySet(this, outcome);
            }
        }
        return state == ANSWERED || requireAnswered();
    }

    /** Moves the state on from {@code ENQUEUED}, and returns false if it has moved on already. */
    private boolean leaveEnqueued(int next) {
        Bias bias = isBiased ? results.enterCollector() : null;
        if (bias == null) {
            return STATE.compareAndSet(this, ENQUEUED, next);
        }
        try {
            boolean isFirst = state == ENQUEUED;
            if (isFirst) {
                STATE.lazySet(this, next);
            }
            return isFirst;
        } finally {
            bias.exit();
        }
    }

    /** Returns the state that is to follow {@code TAKEN}. */
    private int copyAnswer() {
        Answer answer = results.answer(slot, sequence);
        if (answer != null && answer.refusal() != null) {
            refused = new Answer(0, answer.op(), answer.refusal());
        } else if (answer != null) {
            value = answer.value();
        }
        return answer == null ? LOST : ANSWERED;
    }

    private boolean requireAnswered() {
        awaitTaker();
        return switch (state) {
            case RESERVED ->
                throw new IllegalStateException("this result's batch is not committed yet: commit it first");
            case ENQUEUED -> tryCollect();
            case DISCARDED -> throw new IllegalStateException("this result's batch was discarded");
            case LOST -> throw results.lost(sequence);
            case CLOSED -> throw results.closedUnder(sequence);
            default -> true;
        };
    }

    private void awaitTaker() {
        while (state == TAKEN) {
            Waits.giveWay();
        }
    }

    /** Why the request of a collected result was refused, or null if it was applied. */
    public @Nullable Refusal refusal() {
        return refused == null ? null : refused.refusal();
    }

    /** Returns the value of a collected result, or throws for its refusal in the words of a flush. */
    public long value() {
        if (refused != null) {
            throw results.session.refused(Objects.requireNonNull(refused.asEntry(sequence)), "");
        }
        return value;
    }

    /** The refusal that stands in this result, among the requests up to that sequence, or null. */
    Ledger.@Nullable Entry standing(long through, Ledger.RefusedResult latest) {
        if (state != ENQUEUED || sequence > through || isReported) {
            return null;
        }
        Answer stored = results.answer(slot, sequence);
        if (stored == null && sequence == latest.sequence()) {
            stored = new Answer(0, latest.op(), Refusal.withLostDetail(latest.status()));
        }
        return stored == null ? null : stored.asEntry(sequence);
    }

    /** Returns a future that completes once {@link #isDone}. The caller later calls {@link #dropFuture}. */
    public CompletableFuture<Void> arrival() {
        CompletableFuture<Void> future;
        synchronized (this) {
            futures++;
            future = arrival;
            if (future != null) {
                return future;
            }
            future = new CompletableFuture<>();
            arrival = future;
        }
        if (state != RESERVED) {
            results.futures.watch(this);
        }
        return future;
    }

    /** Whether a future is waiting to collect the result, or the result has just been collected. */
    synchronized boolean isBeingDelivered() {
        return futures > 0 || state != ENQUEUED;
    }

    /** Whether the result has come, and a future is yet to collect it. */
    boolean isDueToFuture() {
        return state == ENQUEUED && isBeingDelivered() && results.hasRun(sequence);
    }

    public synchronized void dropFuture() {
        futures--;
    }

    /** Completes the future. Its callbacks run here, so hold no lock. */
    void arrive() {
        Objects.requireNonNull(arrival).complete(null);
    }

    /** Keeps an answer that has come, for a caller who asks after the endpoint's close. The claim stays stored. */
    void close() {
        if (state == ENQUEUED && results.hasRun(sequence) && leaveEnqueued(TAKEN)) {
            STATE.lazySet(this, copyAnswer());
        } else if (!leaveEnqueued(CLOSED) && !STATE.compareAndSet(this, RESERVED, CLOSED)) {
            // The table must stay open for a thread that is copying the answer.
            awaitTaker();
        }
        watchIfWanted();
    }
}
