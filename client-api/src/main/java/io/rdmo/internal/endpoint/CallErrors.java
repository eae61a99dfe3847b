package io.rdmo.internal.endpoint;

import io.rdmo.Status;
import io.rdmo.internal.request.Refusal;
import java.io.IOException;

/** Creates the API's exceptions, whose constructors are not public. Each method returns the exception of its name. */
public interface CallErrors {
    RuntimeException rejected(String what, Status status, String detail);

    RuntimeException unavailable(IOException cause);

    RuntimeException pending(String message, long flush);

    RuntimeException refused(String message, long count, long sequence, Refusal first, String detail);

    RuntimeException resultLost(String message);

    RuntimeException unknownOutcome(String message, Throwable cause, String endpoint, long sequence);
}
