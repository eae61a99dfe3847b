package io.rdmo;

import io.rdmo.internal.store.Failures;
import java.io.IOException;

/**
 * The call could not be carried out, and nothing was enqueued: the endpoint has another writer, the backlog is full, a
 * file cannot be used, or the JVM lacks a flag. The same call may succeed once the cause is gone.
 */
public final class UnavailableException extends RdmoException {
    UnavailableException(String message) {
        super(message, null);
    }

    UnavailableException(IOException cause) {
        super(Failures.explain(cause), cause);
    }
}
