package io.rdmo;

import org.jspecify.annotations.Nullable;

/**
 * A call failed. The subclass says what became of the request: not enqueued ({@link RejectedException}, {@link
 * UnavailableException}), enqueued and not yet answered ({@link PendingException}), {@linkplain RefusedException
 * refused}, or {@linkplain UnknownOutcomeException not known}.
 */
public abstract class RdmoException extends RuntimeException {
    RdmoException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
