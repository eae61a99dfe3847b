package io.rdmo.internal.engine;

import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.request.Progress;

/** The port to one endpoint: batches come in, and progress goes back. Only the forces may block. */
public interface EndpointQueue {
    /** Never used twice in a target; the journal names the endpoint by it. */
    long id();

    /**
     * Opens the next whole batch in the cursor, or returns false if none can be had now. The first is the one at the
     * stored progress, and the rest follow with no gap. Each stays readable until the next {@link #settle}, and the
     * latest beyond it, until another is opened and settled. A call that returns false leaves the cursor and its batch
     * as they were. Batches that an operator has given up for lost come as one {@link BatchCursor#openGap gap}.
     */
    boolean next(BatchCursor cursor);

    /**
     * Stores the progress where the initiator and the next worker find it. Doing it twice does no harm. After a
     * restart it may lie beyond the batches that {@link #next} has opened; the engine then skips those in between.
     * Retention may delete them first, so the queue must either keep them until it has opened them, or go on from the
     * stored position.
     */
    void settle(Progress progress);

    /** Goes back to the batch at that progress. It is called only before the first {@link #next}. */
    void rewind(Progress progress);

    /** Hears which region its next request has no room in, by generation, or 0 when that is over. */
    default void waitsForRoom(int generation) {}

    /**
     * Returns once every batch that {@link #next} has opened would survive power loss. Called only for {@link
     * Durability#POWER_LOSS}.
     */
    void forceBatches();

    /** Returns once the stored progress would survive power loss, even if an earlier worker stored it. */
    void forceProgress();
}
