package io.rdmo.internal.endpoint;

import java.util.concurrent.CompletableFuture;
import java.time.Duration;
import io.rdmo.internal.request.Ledger;
import org.jspecify.annotations.Nullable;
import java.util.Objects;
import io.rdmo.internal.request.Refusal;
import io.rdmo.internal.request.ResultTable.Answer;

/**
 * One request's result, from the moment that its slot is reserved. Any thread may use it. Its monitor guards each change
 * of its state, so that the slot is freed just once.
 */
public final class PendingResult {
    enum State {
        /** The request is being written, or is in a batch that is not committed. */
        RESERVED,
        ENQUEUED,
        /** The answer has been copied here, and the slot is no longer this result's. */
        COLLECTED,
        DISCARDED,
        /** The request has run, and the table does not have its answer. */
        LOST,
        /** The endpoint was closed before the answer came. */
        CLOSED
    }

    final Results results;
    public final int slot;
    /** The thread that asked on a shared endpoint, or else null. */
    final @Nullable Thread asker;

    /** The request's place in its batch, from 1. Only the thread that builds the batch uses it. */
    int place;

    /** Whether a flush has reported the refusal. Guarded by the endpoint's lock. */
    boolean isReported;

    private State state = State.RESERVED;
    private long sequence;
    private @Nullable Answer answer;
    private @Nullable CompletableFuture<Void> arrival;
    /** How many futures are waiting to collect the result. */
    private int futures;

    PendingResult(Results results, int slot, @Nullable Thread asker) {
        this.results = results;
        this.slot = slot;
        this.asker = asker;
    }

    /** The request's sequence, or 0 if it is not enqueued. */
    public synchronized long sequence() {
        return sequence;
    }

    void enqueued(long given) {
        boolean isWatched;
        synchronized (this) {
            sequence = given;
            state = state == State.RESERVED ? State.ENQUEUED : state;
            isWatched = arrival != null;
        }
        if (isWatched) {
            results.futures.watch(this);
        }
    }

    /** Frees the slot of a request that will not be enqueued. Does nothing for any other request. */
    public void discard() {
        synchronized (this) {
            if (state != State.RESERVED) {
                return;
            }
            state = State.DISCARDED;
            results.release(slot);
            if (arrival == null) {
                return;
            }
        }
        results.futures.watch(this);
    }

    /** Whether {@link #collect} would return or throw at once, other than for a batch that is not committed. */
    public boolean isDone() {
        long awaited;
        synchronized (this) {
            if (state != State.ENQUEUED) {
                return state != State.RESERVED;
            }
            awaited = sequence;
        }
        return results.hasRun(awaited);
    }

    /** Waits for the answer, frees the slot, and returns the answer. */
    public Answer collect(Duration timeout) {
        Answer known = tryCollect();
        if (known == null) {
            results.await(sequence(), timeout);
            known = Objects.requireNonNull(tryCollect());
        }
        return known;
    }

    /** Returns the answer and frees the slot, or returns null if the request has not run yet. */
    public synchronized @Nullable Answer tryCollect() {
        if (state == State.ENQUEUED && results.hasRun(sequence)) {
            answer = results.answer(slot, sequence);
            state = answer == null ? State.LOST : State.COLLECTED;
            results.collected(slot, answer);
        }
        return switch (state) {
            case ENQUEUED, COLLECTED -> answer;
            case RESERVED -> throw new IllegalStateException("this result's batch is not committed yet: commit it first");
            case DISCARDED -> throw new IllegalStateException("this result's batch was discarded");
            case LOST -> throw results.lost(sequence);
            case CLOSED -> throw results.closedUnder(sequence);
        };
    }

    /** The refusal that stands in this result, among the requests up to that sequence, or null. */
    synchronized Ledger.@Nullable Entry standing(long through, Ledger.RefusedResult latest) {
        // A future is sure to deliver the result, so a flush need not race with it.
        if (state != State.ENQUEUED || sequence > through || isReported || futures > 0) {
            return null;
        }
        Answer stored = results.answer(slot, sequence);
        if (stored == null && sequence == latest.sequence()) {
            stored = new Answer(0, latest.op(), Refusal.withLostDetail(latest.status()));
        }
        return stored == null || stored.refusal() == null
                ? null
                : new Ledger.Entry(sequence, sequence, 1, stored.op(), stored.refusal(), true);
    }

    /** Returns a future that completes once {@link #isDone}, for a caller who then collects or calls {@link #dropFuture}. */
    public CompletableFuture<Void> arrival() {
        CompletableFuture<Void> future;
        boolean mustWatch;
        synchronized (this) {
            futures++;
            if (arrival != null) {
                return arrival;
            }
            future = new CompletableFuture<>();
            arrival = future;
            mustWatch = state != State.RESERVED;
        }
        if (mustWatch) {
            results.futures.watch(this);
        }
        return future;
    }

    public synchronized void dropFuture() {
        futures--;
    }

    /** Completes the future, if there is one. Its callbacks run here, so hold no lock. */
    void arrive() {
        CompletableFuture<Void> future;
        synchronized (this) {
            future = arrival;
        }
        if (future != null) {
            future.complete(null);
        }
    }

    /** Keeps an answer that has come, for a caller who asks after the endpoint's close. The claim stays stored. */
    void close() {
        boolean isWatched;
        synchronized (this) {
            if (state == State.ENQUEUED && results.hasRun(sequence)) {
                answer = results.answer(slot, sequence);
                state = answer == null ? State.LOST : State.COLLECTED;
            } else if (state == State.ENQUEUED || state == State.RESERVED) {
                state = State.CLOSED;
            }
            isWatched = arrival != null;
        }
        if (isWatched) {
            results.futures.watch(this);
        }
    }

    /** Says what a refusal of this result's request means, in the words of a flush. */
    public RuntimeException refused(int op, Refusal refusal) {
        return results.session.refused(new Ledger.Entry(sequence(), sequence(), 1, op, refusal, true), "");
    }
}
