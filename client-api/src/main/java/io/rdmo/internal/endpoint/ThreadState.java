package io.rdmo.internal.endpoint;

import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A shared endpoint's state for one thread. Holds no reference to the thread, so both can be collected. */
final class ThreadState {
    final long threadId = Thread.currentThread().threadId();
    final FlushAnswers flushes;

    // Only the owning thread uses these two.
    boolean isFenceWaiting;

    @Nullable
    SharedBatch openBatch;

    /** The sequence of the thread's last request. Guarded by the endpoint's lock. */
    long lastSequence;

    /** Why each of the thread's flushes was taken back while the thread waited for its answer. Guarded likewise. */
    final Map<Long, IOException> retractedFlushes = new HashMap<>();

    ThreadState(FlushAnswers flushes) {
        this.flushes = flushes;
    }
}
