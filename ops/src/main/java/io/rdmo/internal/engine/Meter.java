package io.rdmo.internal.engine;

import io.rdmo.Status;
import org.jspecify.annotations.Nullable;

/** The port through which an engine tells what it does: for each run, stall or group, and on its own thread. */
public interface Meter {
    Meter NONE = new Meter() {};

    /** The open group has taken that many requests, which it applies. */
    default void applies(long requests) {}

    /** Likewise, which it refuses. */
    default void refuses(long requests, Status cause) {}

    /** One endpoint waits for something else than it did, where null is nothing. */
    default void stalls(@Nullable Stall before, @Nullable Stall now) {}

    default void commitBegins() {}

    /** The group is in memory and answered. Of the words that it used, so many were cached, and so many fetched. */
    default void commitEnds(int wordHits, int wordMisses) {}
}
