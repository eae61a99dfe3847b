package io.rdmo.internal.fabric;

import io.rdmo.internal.fabric.Abi.FiContext2;
import java.lang.foreign.Arena;
import java.util.Arrays;

/**
 * Numbered slots in one of libfabric's queues. Each slot has a context: memory that the provider may use while the slot
 * is busy, and whose address names the slot in a completion. Slots are reused in rotation, so that a completion which a
 * provider repeats finds its slot idle.
 */
final class Slots {
    private final long contexts;
    private final boolean[] busy;
    private final int[] idle;
    private int first;
    private int idleCount;

    Slots(Arena arena, int count) {
        contexts = arena.allocate((long) count * FiContext2.BYTES, FiContext2.BYTES)
                .address();
        busy = new boolean[count];
        idle = new int[count];
        idleCount = count;
        Arrays.setAll(idle, slot -> slot);
    }

    int count() {
        return busy.length;
    }

    int idleCount() {
        return idleCount;
    }

    /** The context of the slot that {@link #take} gives next. */
    long nextContext() {
        return contexts + (long) next() * FiContext2.BYTES;
    }

    int next() {
        return idle[first];
    }

    int take() {
        int slot = next();
        busy[slot] = true;
        first = (first + 1) % idle.length;
        idleCount--;
        return slot;
    }

    /** The busy slot that has this context, or -1. */
    int find(long context) {
        long slot = Math.floorDiv(context - contexts, FiContext2.BYTES);
        return slot >= 0 && slot < busy.length && busy[(int) slot] ? (int) slot : -1;
    }

    boolean isBusy(int slot) {
        return busy[slot];
    }

    void release(int slot) {
        busy[slot] = false;
        idle[(first + idleCount++) % idle.length] = slot;
    }
}
