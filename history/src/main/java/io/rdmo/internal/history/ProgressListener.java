package io.rdmo.internal.history;

/** Hears how far a long job has got. */
public interface ProgressListener {
    ProgressListener NONE = new ProgressListener() {};

    /** Starts from 0 again. */
    default void begin(String stage) {}

    /** Whether it wants to hear more by now. It is cheap, unlike working the answer out. */
    default boolean isDue() {
        return false;
    }

    /** From 0 to 1. */
    default void reach(double fraction) {}
}
