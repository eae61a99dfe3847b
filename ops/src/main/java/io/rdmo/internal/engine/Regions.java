package io.rdmo.internal.engine;

import io.rdmo.internal.memory.RegionShape;
import java.util.List;

/** The port to a target's regions, as they were at one moment. */
public interface Regions {
    enum Absence {
        /** Never created, or dropped. */
        UNKNOWN,
        /** Dropped, and another region has its name. */
        REPLACED,
        /** Dropped so long ago that this view no longer knows the region's name, which another region may now have. */
        DROPPED_LONG_AGO,
        /** This view is out of date, and a newer one may hold the region. */
        NOT_SEEN_YET
    }

    List<RegionShape> live();

    /** Whether a newer view may show that region as larger. A request that does not fit then waits for that view. */
    default boolean mayHaveGrown(int generation) {
        return false;
    }

    /** Why no live region has that generation. */
    Absence absence(int generation);
}
