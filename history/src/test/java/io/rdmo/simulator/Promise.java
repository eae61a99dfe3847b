package io.rdmo.simulator;

/** What a simulation holds the engine to. The first eight are the guarantees of those numbers. */
enum Promise {
    ORDER,
    PUBLICATION,
    FENCE,
    ALL_OR_NOTHING,
    ENQUEUED_MEANS_KEPT,
    EXACTLY_ONCE,
    PAUSE,
    OWNERS_WRITES,
    POWER_LOSS,
    /** A record never changes between a ring's head and its tail. */
    HELD_RECORDS,
    /** A record that the ring's claim has not reached is whole, even if it was released. */
    WATCHED_RECORDS,
    /** What lies under an even guard is never a mixture. */
    WHOLE_ROWS,
    /** Replay and blame tell what happened, and claim nothing that they cannot know. */
    HISTORY,
    /** The engine neither throws nor spins, and it sleeps only when nothing can run. */
    PROGRESS;

    Violation broken(String how) {
        return new Violation(this, how, null);
    }
}
