package io.rdmo;

import io.rdmo.internal.request.Refusal;
import java.util.function.IntFunction;

/** The client found the request to be invalid, and did not enqueue it. The rest of its batch is unchanged. */
public final class RejectedException extends RdmoException {
    private final Status status;

    RejectedException(String what, Status status, String detail) {
        super(what + " rejected: " + status + ": " + detail, null);
        this.status = status;
    }

    RejectedException(String what, Refusal refusal, IntFunction<String> regionNames) {
        this(what, refusal.status(), refusal.describe(regionNames));
    }

    /** {@return what is wrong with the request} */
    public Status status() {
        return status;
    }
}
