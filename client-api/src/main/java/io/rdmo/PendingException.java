package io.rdmo;

/**
 * A wait timed out, or its thread was interrupted and stays so. What was asked for is stored and will still happen, so
 * do not enqueue it again. The message says what was being waited for.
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

    /** {@return the sequence to give {@link Endpoint#awaitFlush}, or 0 if the wait was not for a flush} */
    public long flush() {
        return flush;
    }
}
