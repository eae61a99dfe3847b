package io.rdmo;

import org.jspecify.annotations.Nullable;

/**
 * A wait timed out, or its thread was interrupted and stays so. What was asked for is stored and will still happen, so
 * do not enqueue it again. The message says what was being waited for.
 */
public final class PendingException extends RdmoException {
    PendingException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
