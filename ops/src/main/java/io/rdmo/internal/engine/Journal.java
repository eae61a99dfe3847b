package io.rdmo.internal.engine;

import java.lang.foreign.MemorySegment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The port to a target's record of its groups. What a call has stored survives the worker's death. */
public interface Journal {
    record Last(MemorySegment record, boolean published) {}

    /** The newest record when the journal was opened, or null. It stays readable until the engine is next at rest. */
    @Nullable
    Last last();

    /**
     * Returns the records since the last sync point if power loss may have erased their writes, or else an empty list.
     * The records are in order, end with {@link #last}, and stay readable until the engine is next at rest.
     */
    List<MemorySegment> recordsToRedo();

    /** Stores the first {@code length} bytes as a record, whole or not at all. */
    void append(MemorySegment record, int length);

    /** Marks the newest record as published: all of its group is in memory. */
    void markPublished();

    /**
     * Returns once every record and mark would survive power loss, even if an earlier worker stored them. Call it only
     * when the newest record's batches are forced.
     */
    void force();

    /**
     * Forces the journal while {@code forceBatches} runs, and returns when both are done. If power fails meanwhile, and
     * the newest record survives but one of its batches does not, the reopened journal omits the record.
     */
    void forceAlongWith(Runnable forceBatches);

    /** Marks the newest record's regions and progress as unforced until a sync point. The next force saves the mark. */
    void markDeferred();

    /** Whether there must be a sync point before a record of that length is appended. */
    boolean needsSyncPoint(int length);

    /** Records that every group's regions and progress are forced, and returns once the mark is safe on disk. */
    void markSyncPoint();
}
