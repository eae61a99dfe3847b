package io.rdmo.internal.memory;

import org.jspecify.annotations.Nullable;

/**
 * Maps the generation of each of a target's live regions to a value, in one step. The table starts small, and doubles
 * until no two generations collide, which is at {@link RegionShape#SLOTS} entries at the latest. One thread uses it.
 */
public final class RegionTable<T> {
    private static final int FIRST_PLACES = 8;

    private int[] generations = new int[FIRST_PLACES];
    private @Nullable Object[] values = new Object[FIRST_PLACES];

    @SuppressWarnings("unchecked")
    public @Nullable T get(int generation) {
        int place = generation & (generations.length - 1);
        return generations[place] == generation ? (T) values[place] : null;
    }

    /** Stores the value, replacing the entry of any generation that has the same {@linkplain RegionShape#slot slot}. */
    public void put(int generation, T value) {
        int place = generation & (generations.length - 1);
        if (values[place] != null && RegionShape.slot(generations[place]) != RegionShape.slot(generation)) {
            grow();
            put(generation, value);
        } else {
            generations[place] = generation;
            values[place] = value;
        }
    }

    public void remove(int generation) {
        if (get(generation) != null) {
            values[generation & (generations.length - 1)] = null;
        }
    }

    private void grow() {
        int[] oldGenerations = generations;
        @Nullable Object[] oldValues = values;
        generations = new int[2 * oldValues.length];
        values = new Object[2 * oldValues.length];
        for (int i = 0; i < oldValues.length; i++) {
            if (oldValues[i] != null) {
                int place = oldGenerations[i] & (generations.length - 1);
                generations[place] = oldGenerations[i];
                values[place] = oldValues[i];
            }
        }
    }
}
