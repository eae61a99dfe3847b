package io.rdmo.internal.history;

import io.rdmo.internal.journal.JournalReader.Entry;
import io.rdmo.internal.request.BatchCursor;
import java.io.IOException;

/** Receives what a {@link JournalWalk} finds, in the order it happened. A step's effects precede its {@link #ran}. */
interface WalkListener extends TracedMemory.Effects {
    /** The most requests that a step can take, so that a run of appends is one write. */
    int ALL = Integer.MAX_VALUE;

    /** Returns whether to run that group. */
    default boolean wants(Entry group, Bookmark bookmark) throws IOException {
        return true;
    }

    /** Called instead of {@link #wants} for a group that was journalled and never finished. Its gaps follow. */
    default void abandoned(Entry group) throws IOException {}

    /** Reports a word that the group is about to use, with the value that the worker found. */
    default void found(int generation, long offset, long value) {}

    /** Whether to end the walk. The walk asks before each group and each step. */
    default boolean isOver() {
        return false;
    }

    /** How many requests the step that starts at this sequence may take. If 0, the walk must be over. */
    default int most(long endpoint, long sequence) throws IOException {
        return ALL;
    }

    /**
     * Reports, before the step's {@link #ran}, the value of an applied request that asked for its result, or the value
     * of the word that failed a condition. Nothing is reported if an earlier gap in the group hides the value.
     */
    default void answered(long value) {}

    /**
     * Called after each step.
     *
     * @param first a cursor on the step's first request, valid only during this call
     * @param status the status that the journal recorded
     * @param isPlaced false if the step was applied, but an earlier gap in its group hides where it wrote
     */
    default void ran(long endpoint, BatchCursor first, int count, int status, boolean isPlaced) throws IOException {}

    default void lost(LocatedGap gap) throws IOException {}
}
