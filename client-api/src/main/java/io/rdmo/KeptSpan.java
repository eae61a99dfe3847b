package io.rdmo;

/** Memory that {@link Rdmo#keep} keeps registered with the fabric. Close the span before freeing the memory. */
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
