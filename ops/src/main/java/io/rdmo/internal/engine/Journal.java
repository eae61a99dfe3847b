package io.rdmo.internal.engine;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** The port to a target's record of its groups. What a call has stored survives the worker's death. */
public interface Journal {
    record Last(MemorySegment record, boolean published) {}

    /** The newest record when the journal was opened. Its bytes stay readable until the engine is next at rest. */
    @Nullable
    Last last();

    /** Stores the first {@code length} bytes as a record, whole or not at all. */
    void append(MemorySegment record, int length);

    /** Notes that all of the newest record's group is in memory. */
    void markPublished();

    /**
     * Returns once the newest record and its mark would survive power loss, even if an earlier worker stored them.
     * Called only for {@link Durability#POWER_LOSS}.
     */
    void force();
}
