package io.rdmo.internal.engine;

import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.request.Progress;
import io.rdmo.internal.request.ResultSink;
import org.jspecify.annotations.Nullable;

/** The engine's port to one endpoint: batches come in, and progress goes back. Only the force methods may block. */
public interface EndpointQueue {
    /** The id by which the journal names the endpoint. It is never used twice in a target. */
    long id();

    /**
     * Opens the next whole batch in the cursor, or returns false and changes nothing if no batch is available now.
     * Batches come in order with none skipped, starting with the batch at the stored progress. Each batch stays
     * readable until the next {@link #settle}, and the latest batch until another is opened and settled. Batches that
     * an operator has given up for lost come as one {@link BatchCursor#openGap gap}.
     */
    boolean next(BatchCursor cursor);

    /**
     * Stores the progress where the initiator and the next worker find it. The call is idempotent. After a restart the
     * progress may lie beyond the batches that {@link #next} has opened, and the engine then skips the batches in
     * between. Retention may delete those batches, so the queue must either keep them until it has opened them, or
     * continue from the stored position.
     */
    void settle(Progress progress);

    /** Goes back to the batch at the given progress. Called only before the first {@link #next}. */
    void rewind(Progress progress);

    /** Reports the generation of the full region that blocks the endpoint's next request, or 0 when the wait ends. */
    default void waitsForRoom(int generation) {}

    /**
     * Where the results of the requests that are being staged go, or null if such requests must wait for now. What the
     * sink has been given survives the worker's death.
     */
    default @Nullable ResultSink results() {
        return ResultSink.NONE;
    }

    /** Returns once the results would survive power loss. Called only for {@link Durability#POWER_LOSS}. */
    default void forceResults() {}

    /**
     * Returns once every batch that {@link #next} has opened would survive power loss. Called only for {@link
     * Durability#POWER_LOSS}.
     */
    void forceBatches();

    /** Returns once the stored progress would survive power loss, even if an earlier worker stored it. */
    void forceProgress();
}
