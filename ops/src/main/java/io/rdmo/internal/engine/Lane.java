package io.rdmo.internal.engine;

import io.rdmo.Status;
import io.rdmo.internal.cache.Cache;
import io.rdmo.internal.ops.Conditions;
import io.rdmo.internal.ops.OpsTable;
import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.request.BatchLayout;
import io.rdmo.internal.request.Outcome;
import io.rdmo.internal.request.Outcome.Step;
import io.rdmo.internal.request.Progress;
import io.rdmo.internal.request.Refusal;
import io.rdmo.internal.request.ResultSink;
import io.rdmo.internal.request.ResultTable;
import io.rdmo.internal.request.StatusCodes;
import org.jspecify.annotations.Nullable;

/** One endpoint inside the engine: its place in its queue, its fence and its refusals. */
final class Lane {
    /** An endpoint's turn ends after this many staged bytes, so that a busy endpoint cannot crowd out the rest. */
    static final int TURN_BYTES = 256 << 10;

    /** The fixed charge for each step of a turn, so that empty and refused requests use up the turn too. */
    private static final int STEP_BYTES = 16;

    /** How many words a stalled endpoint prefetches at once. Fetched singly, each word would cost a round trip. */
    private static final int WORDS_AHEAD = 256;

    /** A writer with this many results to collect first is busy for longer than the engine's longest pause. */
    private static final int RESULTS_IN_HAND = ResultTable.SLOTS / 4;

    enum Turn {
        /** The endpoint has no more to stage in this group. */
        DONE,
        HAS_MORE,
        /** Other endpoints' requests kept this endpoint out of the group altogether. */
        CROWDED_OUT
    }

    final long id;
    final Progress progress;
    final BatchCursor request;
    final EndpointQueue queue;

    // The endpoint's progress before the current group.
    long startSequence;
    long startPosition;
    long startVolume;

    boolean paused;
    boolean inGroup;
    boolean owedFirstTurn;
    boolean waitsInRingQueue;

    /** Whether the lane found a ring full at its last try, and gets no turn until the engine looks for room again. */
    boolean parked;

    /** The generation of the full region that blocks the next request, or 0. */
    int fullRegion;

    private final Meter meter;
    private @Nullable Stall stall;

    private final BatchCursor lookahead = new BatchCursor();
    private long prefetchedFrom;
    /** The sequence of the last conditional request whose op waited for a word. */
    private long fetchedUnderCondition;
    /** Whether the current group has results of this endpoint. */
    boolean hasResults;
    /** Whether the writer had many older results in hand at the first of those, and so waits for none of them. */
    private boolean collectsLate;

    Lane(EndpointQueue queue, Progress progress, Meter meter) {
        this.id = queue.id();
        request = new BatchCursor(id);
        this.queue = queue;
        this.progress = progress;
        this.meter = meter;
    }

    /** Stages requests until the endpoint must wait or its turn is over. */
    Turn takeTurn(Group group, Cache cache, Regions regions) {
        long runStart = progress.sequence + 1;
        long spent = 0;
        while (spent < TURN_BYTES && !group.isFull() && seekNext(group)) {
            long recordBytes = request.newBodyBytes();
            long first = request.sequence();
            boolean wantsResult = request.wantsResult();
            Outcome outcome = stage(cache, regions);
            if (outcome == Step.STALLED) {
                // A full ring's head is fetched repeatedly, and all those fetches count as one wait for room.
                setStall(waitsForRoom() ? Stall.RING : Stall.WORD);
                fetchAhead(cache);
                break;
            } else if (outcome == Step.NEEDS_REGION) {
                setStall(Stall.REGION);
                break;
            } else if (outcome == Step.NO_ROOM) {
                setStall(Stall.RING);
                parked = true;
                setFullRegion(request.fullRegion());
                break;
            } else if (outcome == Step.NEEDS_COMMIT) {
                setStall(request.isFenced() && inGroup ? Stall.FENCE : Stall.OVERLAP);
                group.hurry();
                if (!inGroup) {
                    return Turn.CROWDED_OUT;
                }
                break;
            } else if (outcome == Step.STAGED_FLUSH) {
                progress.ledgerChanged |= progress.ledger.flush();
                group.addFlush();
            } else if (outcome instanceof Refusal refusal) {
                group.addRun(this, runStart, request.sequence() - runStart, GroupRecord.APPLIED);
                // The queue keeps refused bytes readable too, so the record's last request charges them to the turn.
                recordBytes = refuse(refusal, group) ? recordBytes : 0;
                runStart = request.sequence();
            }
            hasResults |= wantsResult;
            boolean mayBeAwaited = wantsResult && !collectsLate;
            if (mayBeAwaited) {
                group.addResults(request.sequence() - first);
            } else if (wantsResult) {
                spent += (request.sequence() - first) * ResultTable.ANSWER_BYTES;
            }
            spent += STEP_BYTES + recordBytes;
            setFullRegion(0);
            setStall(null);
            passed(group);
            boolean isAwaited = outcome == Step.STAGED_FLUSH || (mayBeAwaited && group.hasFewResults());
            if (isAwaited && request.isDone() && group.hurriesForFlush()) {
                // The initiator is probably waiting, so looking for another batch would only delay the answer.
                break;
            }
        }
        group.addRun(this, runStart, progress.sequence + 1 - runStart, GroupRecord.APPLIED);
        group.addBytes(spent);
        return spent >= TURN_BYTES ? Turn.HAS_MORE : Turn.DONE;
    }

    /** Prefetches the words of the batch's next requests. Stops at a flush, which would drop the later words. */
    private void fetchAhead(Cache cache) {
        if (prefetchedFrom != request.sequence()) {
            prefetchedFrom = request.sequence();
            lookahead.follow(request);
            for (int left = WORDS_AHEAD; left > 0 && !lookahead.isDone() && lookahead.op() != BatchLayout.FLUSH; ) {
                if (lookahead.isConditional()) {
                    Conditions.prefetch(lookahead, cache);
                    left--;
                }
                left -= OpsTable.of(lookahead.op()).prefetch(lookahead, left, cache);
                lookahead.advance(lookahead.remaining());
            }
        }
    }

    boolean waitsForRoom() {
        return fullRegion != 0;
    }

    void setStall(@Nullable Stall now) {
        if (now != stall) {
            meter.stalls(stall, now);
            stall = now;
        }
    }

    private void setFullRegion(int generation) {
        if (generation != fullRegion) {
            fullRegion = generation;
            queue.waitsForRoom(generation);
        }
    }

    private Outcome stage(Cache cache, Regions regions) {
        Outcome outcome = request.isPlain()
                ? OpsTable.of(request.op()).stage(request, request.remaining(), cache)
                : stageWithChecks(cache);
        if (request.op() == BatchLayout.NO_OP && outcome instanceof Refusal) {
            return eraseResults() ? outcome : Step.NEEDS_REGION;
        }
        if (outcome instanceof Refusal refusal && refusal.status() == Status.UNKNOWN_REGION) {
            return switch (regions.absence(refusal.generation())) {
                case UNKNOWN -> refusal;
                case REPLACED -> new Refusal(Status.STALE_REGION, refusal.generation(), 0, 0, 0);
                case DROPPED_LONG_AGO -> Refusal.droppedLongAgo(refusal.generation());
                case NOT_SEEN_YET -> Step.NEEDS_REGION;
            };
        }
        return outcome instanceof Refusal refusal
                        && (refusal.status() == Status.OUT_OF_BOUNDS || refusal.status() == Status.REGION_FULL)
                        && regions.mayHaveGrown(refusal.generation())
                ? Step.NEEDS_REGION
                : outcome;
    }

    /**
     * A worker may have staged the requests of a gap and died before its journal entry, and the answers that it left
     * would count once the gap is passed. Returns false if the results cannot be reached yet.
     */
    private boolean eraseResults() {
        ResultSink results = queue.results();
        if (results != null) {
            results.erase(request.sequence(), request.sequence() + request.remaining() - 1);
            request.sendResultsTo(results);
            hasResults = true;
        }
        return results != null;
    }

    private Outcome stageWithChecks(Cache cache) {
        if (request.wantsResult() && !hasResults) {
            ResultSink results = queue.results();
            if (results == null) {
                return Step.NEEDS_REGION;
            }
            request.sendResultsTo(results);
            collectsLate = request.hasUncollectedResult(RESULTS_IN_HAND) && request.hasUncollectedResult(1);
        }
        if (request.isFenced() && request.op() != BatchLayout.FLUSH) {
            if (inGroup) {
                return Step.NEEDS_COMMIT;
            }
            if (!progress.ledger.isEmpty()) {
                return Refusal.fenceBroken(progress.ledger.firstSequence());
            }
        }
        return request.isConditional()
                ? stageIfConditionHolds(cache)
                : OpsTable.of(request.op()).stage(request, request.isFenced() ? 1 : request.remaining(), cache);
    }

    /** The condition is tested again at each try, so that it holds at the very place where the request runs. */
    private Outcome stageIfConditionHolds(Cache cache) {
        Outcome outcome = Conditions.test(request, cache);
        if (outcome == null) {
            outcome = OpsTable.of(request.op()).stage(request, 1, cache);
            fetchedUnderCondition = outcome == Step.STALLED ? request.sequence() : fetchedUnderCondition;
            if (outcome == Step.NEEDS_COMMIT) {
                Conditions.keepWord(request, cache);
            }
        } else if (outcome instanceof Refusal && fetchedUnderCondition == request.sequence()) {
            // The word that the op fetched will never be used, and would keep payloads off its place for ever.
            cache.abandonFetches();
        }
        return outcome;
    }

    /** Refuses one request, or the rest of an unreadable record. Returns whether the record is then finished. */
    private boolean refuse(Refusal refusal, Group group) {
        int remaining = request.remaining();
        int count = refusal.status() == Status.MALFORMED && !request.isFenced() ? remaining : 1;
        if (request.op() == BatchLayout.NO_OP || request.op() == BatchLayout.FLUSH) {
            // An unreadable request may have been a flush, whose answer lets the owner rewrite words.
            group.addFlush();
        }
        group.addRun(this, request.sequence(), count, StatusCodes.codeOf(refusal.status()));
        if (request.wantsResult()) {
            request.answer(count, refusal);
            progress.ledger.addRefusedResult(request.sequence() + count - 1, request.op(), refusal.status());
        } else {
            progress.ledger.add(request.sequence(), count, request.op(), refusal);
        }
        if (request.op() == BatchLayout.FLUSH) {
            progress.ledger.flush();
        }
        progress.ledgerChanged = true;
        progress.refused += count;
        request.advance(count);
        return count == remaining;
    }

    /**
     * Puts the cursor on a journalled request, or returns false if the queue cannot deliver the request yet. The lane's
     * progress is not updated, because the journal holds the progress after the group.
     */
    boolean seekJournalled(long sequence) {
        request.skipTo(sequence);
        while (request.isDone() && queue.next(request)) {
            request.skipTo(sequence);
        }
        return !request.isDone();
    }

    /**
     * Opens a journalled group's batches, or returns false if they are not available yet. The volume leaves out a batch
     * in which the group ended, and the sequence leaves out batches that hold only checkpoints.
     */
    boolean openThrough(long sequence, long volume) {
        while (request.lastSequence() < sequence || request.volumeAfter() < volume) {
            request.skipTo(Long.MAX_VALUE);
            if (!queue.next(request)) {
                return false;
            }
        }
        return true;
    }

    /** Puts the cursor on the next request, or returns false if there is none yet or the group filled on the way. */
    private boolean seekNext(Group group) {
        long sequence = progress.sequence + 1;
        request.skipTo(sequence);
        while (request.isDone()) {
            if (!queue.next(request)) {
                return false;
            }
            // A batch that is reopened after a restart must not clear the refusals of its own requests from the ledger.
            progress.ledgerChanged |= progress.ledger.forget(Math.min(request.told(), request.sequence() - 1));
            request.skipTo(sequence);
            if (request.isDone() && request.volumePassed() > progress.volume) {
                // A batch that holds only a checkpoint must still leave the backlog.
                passed(group);
                if (group.isFull()) {
                    return false;
                }
                group.addBytes(STEP_BYTES);
            }
        }
        return true;
    }

    private void passed(Group group) {
        group.join(this);
        progress.sequence = request.sequence() - 1;
        progress.position = request.position();
        progress.volume = Math.max(progress.volume, request.volumePassed());
    }

    void joinGroup() {
        inGroup = true;
        startSequence = progress.sequence;
        startPosition = progress.position;
        startVolume = progress.volume;
    }

    void settle() {
        queue.settle(progress);
        progress.ledgerChanged = false;
        inGroup = false;
        hasResults = false;
    }
}
