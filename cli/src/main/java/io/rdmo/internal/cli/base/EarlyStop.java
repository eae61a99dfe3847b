package io.rdmo.internal.cli.base;

import io.rdmo.PendingException;
import io.rdmo.UnknownOutcomeException;
import io.rdmo.internal.store.Failures;

/** Why a command that enqueues has ended early, and its exit status. */
public record EarlyStop(int status, String why, boolean isUnknown) {
    public EarlyStop(int status, String why) {
        this(status, why, false);
    }

    public static EarlyStop unknown(UnknownOutcomeException failure) {
        // The library's advice is meant for programmers, so leave it out.
        String why = Failures.explain(failure)
                .replaceFirst("; (the endpoint is closed: |close the endpoint; |open it again, ).*", "");
        return new EarlyStop(Exit.UNAVAILABLE, "sent and not confirmed: " + why, true);
    }

    public static EarlyStop pending(PendingException failure) {
        return new EarlyStop(Exit.UNAVAILABLE, "enqueued and still pending: " + failure.getMessage());
    }

    public static EarlyStop notEnqueued(long firstLine, Exception failure) {
        // The library's message is about one call, but the user needs to know about the whole input.
        return new EarlyStop(
                Exit.UNAVAILABLE,
                "not enqueued, from line " + firstLine + " on: "
                        + Failures.explain(failure).replaceFirst("^nothing was enqueued: ", ""));
    }

    public boolean isBadInput() {
        return status == Exit.BAD_INPUT;
    }
}
