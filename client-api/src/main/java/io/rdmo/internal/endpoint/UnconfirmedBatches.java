package io.rdmo.internal.endpoint;

import io.rdmo.internal.backend.BatchSink;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The batches of a shared remote endpoint that have their sequences, and that the worker has not confirmed. Sequences
 * have no gaps, so taking one batch back takes back every later batch too. Guarded by the endpoint's lock.
 */
final class UnconfirmedBatches {
    /** One call's batch. */
    static final class Batch {
        final BatchSink.Receipt receipt;
        final long sequenceBefore;
        final long lastSequence;
        final List<PendingResult> results;
        final Duration timeout;
        final long spentNanos;

        /** The caller's state, once the call has been written. */
        @Nullable
        ThreadState caller;

        /** Why the batch was taken back, if it was. */
        @Nullable
        IOException failure;

        private Batch(
                BatchSink.Receipt receipt,
                long sequenceBefore,
                long lastSequence,
                List<PendingResult> results,
                Duration timeout,
                long spentNanos) {
            this.receipt = receipt;
            this.sequenceBefore = sequenceBefore;
            this.lastSequence = lastSequence;
            this.results = results;
            this.timeout = timeout;
            this.spentNanos = spentNanos;
        }
    }

    private final Deque<Batch> batches = new ArrayDeque<>();
    private @Nullable Batch fresh;

    void add(
            BatchSink.Receipt receipt,
            long sequenceBefore,
            long lastSequence,
            List<PendingResult> results,
            Duration timeout,
            long spentNanos) {
        // A lone flush is taken back only with an earlier batch.
        if (oldestAwaited() != null || receipt.isAwaited()) {
            fresh = new Batch(receipt, sequenceBefore, lastSequence, results, timeout, spentNanos);
            batches.add(fresh);
        }
    }

    /** Returns the batch that the lock's holder has added, if its caller must wait for it. */
    @Nullable
    Batch takeFresh(ThreadState caller) {
        Batch taken = fresh;
        if (taken == null) {
            return null;
        }
        fresh = null;
        taken.caller = caller;
        return taken.receipt.isAwaited() ? taken : null;
    }

    /** The oldest batch for which a caller still waits, or null. */
    @Nullable
    Batch oldestAwaited() {
        Batch oldest;
        while ((oldest = batches.peek()) != null && (oldest.receipt.isQueued() || !oldest.receipt.isAwaited())) {
            batches.remove();
        }
        return oldest;
    }

    /** Undoes a batch that the sink has retracted, and every later one. */
    void retractFrom(Batch first, IOException why) {
        for (Batch newest; (newest = batches.peekLast()) != null && first.failure == null; ) {
            batches.removeLast();
            newest.failure = newest.equals(first)
                    ? why
                    : new IOException("another thread's call before it has failed: " + why.getMessage(), why);
            newest.results.forEach(PendingResult::retract);
            if (newest.caller != null && !newest.receipt.isAwaited()) {
                newest.caller.retractedFlushes.put(newest.lastSequence, newest.failure);
            }
            newest.receipt.markRetracted();
        }
    }
}
