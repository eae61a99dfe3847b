package io.rdmo.internal.request;

/** The result of trying to stage a request. A request that was not staged has changed nothing. */
public sealed interface Outcome permits Outcome.Step, Refusal {
    enum Step implements Outcome {
        /** The op has moved the cursor past the requests that it staged. */
        STAGED,
        /** The op has staged a flush and moved the cursor past it. The initiator waits for this group. */
        STAGED_FLUSH,
        /** Try again later: a word that the request needs is being fetched. */
        STALLED,
        /** Try again later: the request's region is newer than the engine's view, or its results have no place yet. */
        NEEDS_REGION,
        /** Try again in the next group. */
        NEEDS_COMMIT,
        /** Try again later: the op has marked a region full, and only the region's owner can make room. */
        NO_ROOM
    }
}
