package io.rdmo.internal.engine;

import java.lang.foreign.MemorySegment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The port to a target's record of its groups. What a call has stored survives the worker's death. */
public interface Journal {
    record Last(MemorySegment record, boolean published) {}

    /** The newest record when the journal was opened. Its bytes stay readable until the engine is next at rest. */
    @Nullable
    Last last();

    /**
     * The records since the last sync point, if power loss may have taken their writes, or else none. They are in
     * order, end with the {@link #last}, and stay readable as long.
     */
    List<MemorySegment> recordsToRedo();

    /** Stores the first {@code length} bytes as a record, whole or not at all. */
    void append(MemorySegment record, int length);

    /** Notes that all of the newest record's group is in memory. */
    void markPublished();

    /**
     * Returns once every record and mark would survive power loss, even if an earlier worker stored them. Call it only
     * when the newest record's batches are forced.
     */
    void force();

    /**
     * Forces the journal while {@code forceBatches} runs, and returns when both are done. If power fails before that,
     * and the newest record outlives any of its batches, the journal that is opened next does not have the record.
     */
    void forceAlongWith(Runnable forceBatches);

    /** Notes that the newest record's regions and progress stay unforced until a sync point. The next force keeps the note. */
    void markDeferred();

    /** Whether there must be a sync point before a record of that length is appended. */
    boolean needsSyncPoint(int length);

    /** Notes that the regions and progress of every group are forced, and returns once that would survive power loss. */
    void markSyncPoint();
}
