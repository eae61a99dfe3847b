package io.rdmo.internal.endpoint;

import org.jspecify.annotations.Nullable;

/** What a shared endpoint keeps for one thread. It does not refer to that thread, so it goes when the thread does. */
final class ThreadState {
    final long threadId = Thread.currentThread().threadId();
    final FlushAnswers flushes;

    // Only its own thread uses these.
    boolean isFenceWaiting;

    @Nullable
    SharedBatch openBatch;

    /** The sequence of its last request. Guarded by the endpoint's lock. */
    long lastSequence;

    ThreadState(FlushAnswers flushes) {
        this.flushes = flushes;
    }
}
