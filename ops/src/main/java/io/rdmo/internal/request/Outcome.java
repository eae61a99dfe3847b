package io.rdmo.internal.request;

/** What came of trying a request. Unless it was staged, it changed nothing. */
public sealed interface Outcome permits Outcome.Step, Refusal {
    enum Step implements Outcome {
        /** The op has moved the cursor past the requests that it staged. */
        STAGED,
        /** Likewise, and the initiator waits for this group. */
        STAGED_FLUSH,
        /** Try again later: a word that the request needs is on its way. */
        STALLED,
        /** Try again later: its region is newer than those that the engine has. */
        NEEDS_REGION,
        /** Try again in the next group. */
        NEEDS_COMMIT,
        /** Try again later: the op has marked a region full, and only its owner can make room. */
        NO_ROOM
    }
}
