package io.rdmo.internal.engine;

import io.rdmo.internal.request.Progress;
import io.rdmo.internal.request.Request;

/** The port to one endpoint: batches come in, and progress goes back. No call may block. */
public interface EndpointQueue {
    /** Never used twice in a target; the journal names the endpoint by it. */
    long id();

    /**
     * Opens the next whole batch in the cursor, or returns false if none can be had now. The first is the one at the
     * stored progress, and the rest follow with no gap. Each stays readable until the next {@link #settle}, and the
     * latest beyond it, until another is opened and settled. A call that returns false leaves the cursor and its batch
     * as they were.
     */
    boolean next(Request cursor);

    /**
     * Stores the progress where the initiator and the next worker find it. Doing it twice does no harm. After a
     * restart it may lie beyond the batches that {@link #next} has opened; the engine then skips those in between.
     */
    void settle(Progress progress);
}
