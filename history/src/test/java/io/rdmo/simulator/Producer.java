package io.rdmo.simulator;

import io.rdmo.internal.harness.Call;
import io.rdmo.internal.harness.Initiator;
import io.rdmo.internal.ops.AppendOperands;
import io.rdmo.internal.request.BatchLayout;
import io.rdmo.internal.request.Ledger;
import io.rdmo.simulator.Action.Fate;
import java.util.ArrayList;
import java.util.List;

/**
 * A program that feeds one endpoint from an input that it can read again. Each batch's checkpoint counts the input so
 * far, and that is all that a producer knows after it has died.
 */
final class Producer {
    final Initiator initiator;
    private final List<List<Call>> input = new ArrayList<>();
    private int enqueuedBatches;
    private boolean dead;

    Producer(Initiator initiator) {
        this.initiator = initiator;
    }

    void send(List<Call> calls, Fate fate) {
        input.add(calls);
        if (fate != Fate.DIES_BEFORE_ENQUEUE) {
            catchUp();
        }
        dead = fate != Fate.LIVES;
    }

    void die() {
        dead = true;
    }

    /** Resumes if need be, and enqueues the rest of the input. */
    void catchUp() {
        if (dead) {
            long checkpoint = initiator.reopen();
            enqueuedBatches = checkpoint == BatchLayout.NO_CHECKPOINT ? 0 : (int) checkpoint;
            dead = false;
        }
        for (; enqueuedBatches < input.size(); enqueuedBatches++) {
            initiator.sendWithCheckpoint(input.get(enqueuedBatches), enqueuedBatches + 1L);
        }
    }

    /** Whether the queue holds all of the input, once and in order. */
    boolean hasEnqueuedItsInput() {
        long sequence = 0;
        for (List<Call> batch : input) {
            for (Call call : batch) {
                if (++sequence > initiator.enqueued()
                        || !initiator.sent(sequence).call().equals(call)) {
                    return false;
                }
            }
        }
        return sequence == initiator.enqueued();
    }

    /** The latest flush that is answered, or 0. */
    long answeredFlush() {
        long sequence = initiator.applied();
        while (sequence > 0 && !isFlush(sequence)) {
            sequence--;
        }
        return sequence;
    }

    /** Whether that flush's answer tells of its own requests alone. An old or a lost one shares a later one's. */
    boolean hasOwnAnswer(long flush) {
        int later = 0;
        for (long sequence = flush + 1; sequence <= initiator.enqueued(); sequence++) {
            later += isFlush(sequence) ? 1 : 0;
        }
        return later < Ledger.DISTINCT_FLUSHES && !initiator.queue().isLost(flush);
    }

    /** Whether a request that no answered flush covers may read or write that word. */
    boolean mayUse(int generation, long offset) {
        return usesAfter(answeredFlush(), generation, offset);
    }

    /** Whether any of its requests, answered or not, may read or write that word. */
    boolean everUses(int generation, long offset) {
        return usesAfter(0, generation, offset);
    }

    private boolean usesAfter(long last, int generation, long offset) {
        for (long sequence = last + 1; sequence <= initiator.enqueued(); sequence++) {
            if (uses(initiator.sent(sequence).call(), new Span(generation, offset, Long.BYTES))) {
                return true;
            }
        }
        return false;
    }

    /** The first request that is not applied, if that is a push, or else null. */
    Call.Push nextPush() {
        if (initiator.applied() == initiator.enqueued()) {
            return null;
        }
        return Call.bare(initiator.sent(initiator.applied() + 1).call()) instanceof Call.Push push ? push : null;
    }

    private boolean isFlush(long sequence) {
        return Call.bare(initiator.sent(sequence).call()) instanceof Call.Flush;
    }

    private static boolean uses(Call call, Span word) {
        return switch (call) {
            case Call.Flush _, Call.Push _ -> false;
            case Call.Add(int region, long offset, long _) -> word.overlaps(region, offset, Long.BYTES);
            case Call.Guarded(int region, long offset, Call.Scatter scatter) ->
                word.overlaps(region, offset, Long.BYTES) || uses(scatter, word);
            case Call.Fenced(Call inner) -> uses(inner, word);
            case Call.Asking(int _, Call inner) -> uses(inner, word);
            case Call.When(int region, long offset, long _, Call inner) ->
                word.overlaps(region, offset, Long.BYTES) || uses(inner, word);
            case Call.Append(AppendOperands pointer, String _) ->
                word.overlaps(pointer.pointerRegion(), pointer.pointerOffset(), Long.BYTES)
                        || word.overlaps(
                                pointer.dataRegion(), pointer.base(), Model.capacity(pointer, Catalogue.REGION_BYTES));
            case Call.Scatter(List<Call.Entry> entries) ->
                entries.stream()
                        .anyMatch(entry -> word.overlaps(
                                entry.region(), entry.offset(), entry.payload().length()));
        };
    }

    private record Span(int generation, long offset, long length) {
        boolean overlaps(int otherGeneration, long otherOffset, long otherLength) {
            return generation == otherGeneration && offset < otherOffset + otherLength && otherOffset < offset + length;
        }
    }
}
