package io.rdmo;

import java.util.OptionalLong;

/**
 * A wait timed out, or its thread was interrupted (the interrupt status stays set). The request or change is stored and
 * will still take effect, so do not repeat it. The message says what the call was waiting for.
 */
public final class PendingException extends RdmoException {
    private final long flush;

    PendingException(String message, Throwable cause) {
        super(message, cause);
        flush = 0;
    }

    PendingException(String message, long flush) {
        super(message, null);
        this.flush = flush;
    }

    /** {@return the sequence to give {@link Endpoint#awaitFlush}, if the wait was for a flush} */
    public OptionalLong flushSequence() {
        return flush == 0 ? OptionalLong.empty() : OptionalLong.of(flush);
    }
}
