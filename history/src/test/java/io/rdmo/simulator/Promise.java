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
    /** A result that has come is the model's, and never changes. */
    RESULTS,
    /** A request that was enqueued after a region grew is never refused by the earlier size. */
    GROWTH,
    /** Each named reader keeps its position, and a ring's head follows the slowest. */
    NAMED_READERS,
    /** Replay and blame tell what happened, and claim nothing that they cannot know. */
    HISTORY,
    /** The engine neither throws nor spins, and it sleeps only when nothing can run. */
    PROGRESS;

    Violation broken(String how) {
        return new Violation(this, how, null);
    }
}
