package io.rdmo.internal.history;

/** Hears how far a long job has got. */
public interface ProgressListener {
    ProgressListener NONE = new ProgressListener() {};

    /** Starts a new stage, whose progress counts from 0. */
    default void begin(String stage) {}

    /** Whether the listener wants another report by now. Asking is cheap, unlike computing the progress. */
    default boolean isDue() {
        return false;
    }

    /** Reports the fraction of the stage that is done, from 0 to 1. */
    default void reach(double fraction) {}
}
