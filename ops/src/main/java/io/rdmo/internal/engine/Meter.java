package io.rdmo.internal.engine;

import io.rdmo.Status;
import org.jspecify.annotations.Nullable;

/** The port through which an engine reports each run, stall and group. The engine's thread makes every call. */
public interface Meter {
    Meter NONE = new Meter() {};

    /** The open group has staged this many more requests, to be applied. */
    default void applies(long requests) {}

    /** The open group has refused this many more requests, with the given status. */
    default void refuses(long requests, Status cause) {}

    /** An endpoint's reason for waiting has changed. Null means that the endpoint is not waiting. */
    default void stalls(@Nullable Stall before, @Nullable Stall now) {}

    default void commitBegins() {}

    /** The group is in memory and answered. Of the words it used, the hits were cached and the misses were fetched. */
    default void commitEnds(int wordHits, int wordMisses) {}
}
