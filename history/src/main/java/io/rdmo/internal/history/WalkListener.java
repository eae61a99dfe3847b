package io.rdmo.internal.history;

import io.rdmo.internal.journal.JournalReader.Entry;
import io.rdmo.internal.request.BatchCursor;
import java.io.IOException;

/** Hears what a {@link JournalWalk} finds, in the order in which it happened. A step's effects come before its {@link #ran}. */
interface WalkListener extends TracedMemory.Effects {
    /** The most requests that a step can take, so that a run of appends is one write. */
    int ALL = Integer.MAX_VALUE;

    /** Returns whether to run that group. */
    default boolean wants(Entry group, Bookmark bookmark) throws IOException {
        return true;
    }

    /** A group that was journalled and never finished, in place of {@link #wants}. Its gaps follow. */
    default void abandoned(Entry group) throws IOException {}

    /** A word that the group is about to use, as the worker found it. */
    default void found(int generation, long offset, long value) {}

    /** Whether to end the walk. It is asked before each group and each step. */
    default boolean isOver() {
        return false;
    }

    /** How many requests the step that starts with that one may take; at least 1. */
    default int most(long endpoint, long sequence) throws IOException {
        return ALL;
    }

    /**
     * Follows a step.
     *
     * @param first a cursor on its first request, for the length of this call
     * @param status as the journal has it
     * @param isPlaced false if it was applied, and a gap before it in its group hides where
     */
    default void ran(long endpoint, BatchCursor first, int count, int status, boolean isPlaced) throws IOException {}

    default void lost(LocatedGap gap) throws IOException {}
}
