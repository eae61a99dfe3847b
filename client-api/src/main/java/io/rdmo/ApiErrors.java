package io.rdmo;

import io.rdmo.internal.backend.UnknownOutcome;
import io.rdmo.internal.endpoint.CallErrors;
import io.rdmo.internal.request.Refusal;
import java.io.IOException;

/** Lets an endpoint's internal classes throw the exceptions of this package. */
enum ApiErrors implements CallErrors {
    INSTANCE;

    @Override
    public RuntimeException rejected(String what, Status status, String detail) {
        return new RejectedException(what, status, detail);
    }

    @Override
    public RuntimeException unavailable(IOException cause) {
        return new UnavailableException(cause);
    }

    @Override
    public RuntimeException pending(String message, long flush) {
        return new PendingException(message, flush);
    }

    @Override
    public RuntimeException refused(String message, long count, long sequence, Refusal first, String detail) {
        return new RefusedException(message, count, sequence, first, detail);
    }

    @Override
    public RuntimeException resultLost(String message) {
        return new UnknownOutcomeException(new UnknownOutcome(message, null));
    }

    @Override
    public RuntimeException unknownOutcome(String message, Throwable cause, String endpoint, long sequence) {
        return new UnknownOutcomeException(message, cause, endpoint, sequence);
    }
}
