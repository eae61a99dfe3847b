package io.rdmo.it.simulator;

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
    /** The engine neither throws nor spins, and it sleeps only when nothing can run. */
    PROGRESS;

    Violation broken(String how) {
        return new Violation(this, how, null);
    }
}
