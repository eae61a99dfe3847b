package io.rdmo;

import org.jspecify.annotations.Nullable;

/** What a shared endpoint keeps for one thread. It does not refer to that thread, so it goes when the thread does. */
final class Caller {
    final long threadId = Thread.currentThread().threadId();
    final Flushes flushes;

    // Only its own thread uses these.
    boolean isFenceWaiting;

    @Nullable
    Batch openBatch;

    /** The sequence of its last request. Guarded by the endpoint's lock. */
    long lastSequence;

    Caller(Flushes flushes) {
        this.flushes = flushes;
    }
}
