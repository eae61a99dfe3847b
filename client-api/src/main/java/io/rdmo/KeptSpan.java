package io.rdmo;

/** A span of memory that stays registered, from {@link Rdmo#keep}. Close it before the memory is freed. */
public final class KeptSpan implements AutoCloseable {
    private final Runnable release;

    KeptSpan(Runnable release) {
        this.release = release;
    }

    /** Ends the registration. No call may be using a payload inside the span. Closing again does nothing. */
    @Override
    public void close() {
        release.run();
    }
}
