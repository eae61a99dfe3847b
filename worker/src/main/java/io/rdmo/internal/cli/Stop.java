package io.rdmo.internal.cli;

import io.rdmo.PendingException;
import io.rdmo.internal.store.Failures;

/** Why a command that enqueues has ended early, and its exit status. */
record Stop(int status, String why) {
    static Stop pending(PendingException failure) {
        return new Stop(Exit.UNAVAILABLE, "enqueued and still pending: " + failure.getMessage());
    }

    static Stop notEnqueued(long firstLine, Exception failure) {
        // The library speaks of its one call, where the user needs to hear of the whole input.
        return new Stop(
                Exit.UNAVAILABLE,
                "not enqueued, from line " + firstLine + " on: "
                        + Failures.explain(failure).replaceFirst("^nothing was enqueued: ", ""));
    }

    boolean isBadInput() {
        return status == Exit.BAD_INPUT;
    }
}
