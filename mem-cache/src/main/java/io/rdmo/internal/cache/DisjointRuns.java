package io.rdmo.internal.cache;

import io.rdmo.internal.memory.Faults;
import io.rdmo.internal.memory.Memory;
import io.rdmo.internal.memory.NativeBuffer;
import java.lang.foreign.MemorySegment;

/**
 * Turns ordered writes into disjoint runs, which may be delivered in any order. A large write that overlaps no other is
 * sent from its batch. The others are merged in a copy, which holds one part of the runs at a time, so a large group
 * takes no more memory than a typical group.
 */
final class DisjointRuns implements AutoCloseable {
    /** Twice the size of a group of small requests, so that such a group is written in one part. */
    static final int PART_BYTES = 2 << 20;

    /** From this length on, a copy costs more than a transfer of its own, even on a device that must register it. */
    static final int LARGE_BYTES = 256 << 10;

    // Parallel arrays, with one index for each write. The caller owns them.
    private int[] generations = {};
    private long[] offsets = {};
    private int[] lengths = {};
    private int size;

    /** The indexes of the writes to merge, of which there are {@code merged}, sorted by region and offset. */
    private int[] order = {};

    private int merged;

    private int[] spare = {};
    /** Where each write's first byte lies, with the runs laid one after another. */
    private long[] places = {};

    private final NativeBuffer gathered = new NativeBuffer();

    /** The total length of the runs, of which {@code written} bytes have been started. */
    private long total;

    private long written;

    /** Starts the large writes among the first {@code size}, and lays out the rest as runs, for {@link #writePart}. */
    void start(
            int[] generations,
            long[] offsets,
            int[] lengths,
            int size,
            MemorySegment[] sources,
            long[] sourceOffsets,
            Memory memory) {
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
        total = 0;
        written = 0;
        merged = 0;
        long runEnd = 0;
        for (int rank = 0; rank < size; rank++) {
            int i = order[rank];
            if (rank == 0 || generations[i] != generations[order[rank - 1]] || offsets[i] > runEnd) {
                runEnd = offsets[i];
            }
            if (lengths[i] >= LARGE_BYTES && offsets[i] == runEnd && !overlapsNext(rank)) {
                memory.write(generations[i], offsets[i], sources[i], sourceOffsets[i], lengths[i]);
                // No part reaches this place.
                places[i] = -lengths[i];
                continue;
            }
            spare[merged++] = i;
            places[i] = total - (runEnd - offsets[i]);
            long beyond = Math.max(0, offsets[i] + lengths[i] - runEnd);
            total += beyond;
            runEnd += beyond;
        }
        swapOrder();
    }

    private boolean overlapsNext(int rank) {
        int i = order[rank];
        return rank + 1 < size
                && generations[order[rank + 1]] == generations[i]
                && offsets[order[rank + 1]] < offsets[i] + lengths[i];
    }

    private void swapOrder() {
        int[] newer = spare;
        spare = order;
        order = newer;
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
            swapOrder();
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

    /** Starts the next part, or returns false if none is left. Parts share a buffer: the last must be delivered. */
    boolean writePart(MemorySegment[] sources, long[] sourceOffsets, Memory memory) {
        if (written == total) {
            return false;
        }
        long partStart = written;
        long partEnd = Math.min(total, partStart + PART_BYTES);
        gathered.ensure((int) (partEnd - partStart));
        MemorySegment copy = gathered.segment();
        // In the order of staging, so that each byte is left with its last value.
        for (int i = 0; i < size; i++) {
            long from = Math.max(places[i], partStart);
            long to = Math.min(places[i] + lengths[i], partEnd);
            if (from < to) {
                MemorySegment.copy(sources[i], sourceOffsets[i] + from - places[i], copy, from - partStart, to - from);
            }
        }
        // If a batch's file was truncated, the copy holds stale bytes, which must not be written.
        Faults.surface();
        writeRuns(memory, partStart, partEnd);
        return true;
    }

    private void writeRuns(Memory memory, long partStart, long partEnd) {
        for (int rank = 0; written < partEnd; ) {
            int first = order[rank++];
            long end = places[first] + lengths[first];
            for (; rank < merged && isInRunOf(first, order[rank]); rank++) {
                end = Math.max(end, places[order[rank]] + lengths[order[rank]]);
            }
            end = Math.min(end, partEnd);
            if (end > written) {
                long offset = offsets[first] + (written - places[first]);
                memory.write(
                        generations[first], offset, gathered.segment(), written - partStart, (int) (end - written));
                written = end;
            }
        }
    }

    private boolean isInRunOf(int first, int other) {
        return generations[first] == generations[other]
                && offsets[other] - offsets[first] == places[other] - places[first];
    }

    @Override
    public void close() {
        gathered.close();
    }
}
