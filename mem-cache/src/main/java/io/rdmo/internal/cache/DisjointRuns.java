package io.rdmo.internal.cache;

import io.rdmo.internal.memory.Faults;
import io.rdmo.internal.memory.Memory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * Turns writes in order into ones that do not overlap, which may be delivered in any order. They leave from a copy, so a
 * link's thread that outlives its engine never reads a batch that has been unmapped. They must be delivered before the
 * next {@link #plan}, which reuses that copy.
 */
final class DisjointRuns {
    // One write is one index of these, which are the caller's.
    private int[] generations = {};
    private long[] offsets = {};
    private int[] lengths = {};
    private int size;

    /** The writes' indexes, by region and offset. */
    private int[] order = {};

    private int[] spare = {};
    /** Where each write's first byte lies in the copy, which has the runs one after another. */
    private long[] places = {};

    private MemorySegment gathered = MemorySegment.NULL;

    /** Lays out that many writes. Each is then {@linkplain #paint painted}, in the order in which they were staged. */
    void plan(int[] generations, long[] offsets, int[] lengths, int size) {
        this.generations = generations;
        this.offsets = offsets;
        this.lengths = lengths;
        this.size = size;
        if (order.length < size) {
            order = new int[offsets.length];
            spare = new int[offsets.length];
            places = new long[offsets.length];
        }
        sort();
        long total = 0;
        long runEnd = 0;
        for (int rank = 0; rank < size; rank++) {
            int i = order[rank];
            if (rank == 0 || generations[i] != generations[order[rank - 1]] || offsets[i] > runEnd) {
                runEnd = offsets[i];
            }
            places[i] = total - (runEnd - offsets[i]);
            long beyond = Math.max(0, offsets[i] + lengths[i] - runEnd);
            total += beyond;
            runEnd += beyond;
        }
        if (total > gathered.byteSize()) {
            gathered = Arena.ofAuto().allocate(Long.highestOneBit(total) * 2);
        }
    }

    /** A merge sort. The JDK's sorts take no comparator for primitives. */
    private void sort() {
        boolean isSorted = true;
        for (int i = 0; i < size; i++) {
            order[i] = i;
            isSorted &= i == 0 || !precedes(i, i - 1);
        }
        for (int width = 1; !isSorted && width < size; width *= 2) {
            for (int first = 0; first < size; first += 2 * width) {
                merge(first, Math.min(first + width, size), Math.min(first + 2 * width, size));
            }
            int[] merged = spare;
            spare = order;
            order = merged;
        }
    }

    private void merge(int first, int middle, int end) {
        for (int left = first, right = middle, to = first; to < end; to++) {
            boolean takesRight = left == middle || (right < end && precedes(order[right], order[left]));
            spare[to] = takesRight ? order[right++] : order[left++];
        }
    }

    private boolean precedes(int one, int other) {
        return generations[one] != generations[other]
                ? generations[one] < generations[other]
                : offsets[one] < offsets[other];
    }

    /** Lays a write's bytes over whatever was painted there before. */
    void paint(int write, MemorySegment source, long sourceOffset) {
        MemorySegment.copy(source, sourceOffset, gathered, places[write], lengths[write]);
    }

    /** Starts one write for each run, or without merging, one for what each write adds to those below it. */
    void writeTo(Memory memory, boolean merges) {
        // A batch that has been cut short leaves stale bytes in the copy.
        Faults.surface();
        long written = 0;
        for (int rank = 0; rank < size; ) {
            int first = order[rank++];
            long end = places[first] + lengths[first];
            for (; merges && rank < size && isInRunOf(first, order[rank]); rank++) {
                end = Math.max(end, places[order[rank]] + lengths[order[rank]]);
            }
            if (end > written) {
                long offset = offsets[first] + (written - places[first]);
                memory.write(generations[first], offset, gathered, written, (int) (end - written));
                written = end;
            }
        }
    }

    private boolean isInRunOf(int first, int other) {
        return generations[first] == generations[other]
                && offsets[other] - offsets[first] == places[other] - places[first];
    }

    /** Leaves the copy to whoever still reads it. */
    void release() {
        gathered = MemorySegment.NULL;
    }
}
