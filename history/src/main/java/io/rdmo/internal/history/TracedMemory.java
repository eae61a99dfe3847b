package io.rdmo.internal.history;

import io.rdmo.internal.memory.Memory;
import java.lang.foreign.MemorySegment;

/** Memory that holds nothing, and reports each write to a listener. That is how history learns what any op writes. */
final class TracedMemory implements Memory {
    /** Hears of a step's payloads in order, and then of the last value of each word that the step changed. */
    interface Effects {
        /** See {@link Memory#expect}. */
        default void expect(int generation, long[] offsets, int first, int end) {}

        default void wrote(int generation, long offset, MemorySegment source, long sourceOffset, int length) {}

        default void stored(int generation, long offset, long value) {}
    }

    Effects effects = new Effects() {};

    /** A word that the group's record lacks never arrives, so the request that wants it fails. */
    @Override
    public void fetch(int generation, long offset, long ticket, Arrivals arrivals) {}

    @Override
    public void expect(int generation, long[] offsets, int first, int end) {
        effects.expect(generation, offsets, first, end);
    }

    @Override
    public void write(int generation, long offset, MemorySegment source, long sourceOffset, int length) {
        effects.wrote(generation, offset, source, sourceOffset, length);
    }

    @Override
    public void publish(int generation, long offset, long value) {
        effects.stored(generation, offset, value);
    }

    @Override
    public void force(int generation) {}

    @Override
    public boolean poll() {
        return false;
    }

    @Override
    public boolean isDelivered() {
        return true;
    }

    @Override
    public boolean isOrdered() {
        return true;
    }
}
