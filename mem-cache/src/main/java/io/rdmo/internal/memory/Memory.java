package io.rdmo.internal.memory;

import java.lang.foreign.MemorySegment;

/**
 * A target's memory, which may be on another host: every call only starts a transfer. One thread uses it. Ranges
 * are checked by the caller. A write to a region that has been dropped goes nowhere.
 */
public interface Memory {
    /** Receives fetched words, either inside {@link #fetch} or inside a later {@link #poll}. */
    @FunctionalInterface
    interface Arrivals {
        void arrived(int generation, long offset, long ticket, long value);
    }

    /** Starts to read an aligned word. Any number of fetches may be in flight, and they arrive in any order. */
    void fetch(int generation, long offset, long ticket, Arrivals arrivals);

    /** Hints that a region will soon be written at {@code offsets[first]} through {@code offsets[end - 1]}. */
    default void expect(int generation, long[] offsets, int first, int end) {}

    /** Starts a copy. The source must stay unchanged until {@link #isDelivered}. */
    void write(int generation, long offset, MemorySegment source, long sourceOffset, int length);

    /** Starts a release store of an aligned word. */
    void publish(int generation, long offset, long value);

    /** Starts to force a region to its disk. The force covers only the writes and publishes already delivered. */
    void force(int generation);

    /** Like {@link #force}, for one range of a region. The rest of the region may be forced too. */
    default void forceRange(int generation, long offset, long length) {
        force(generation);
    }

    /**
     * Whether a group that writes the region may be deferred, because no other program or target uses the region's file.
     * Recovery can keep a plain region's readers out while it redoes the writes, and a ring is still forced in each
     * group. A {@link #force} of such a region is synchronous.
     */
    default boolean mayDeferForce(int generation) {
        return false;
    }

    /** Advances the transfers in flight, and returns whether any finished. */
    boolean poll();

    /** Whether every write and publish started so far is visible to the target, and every force is done. */
    boolean isDelivered();

    /** Whether writes land in the order they were started. If not, concurrent writes must not overlap. */
    boolean isOrdered();
}
