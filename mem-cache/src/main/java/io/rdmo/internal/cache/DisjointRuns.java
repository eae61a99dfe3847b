package io.rdmo.internal.cache;

import io.rdmo.internal.memory.Faults;
import io.rdmo.internal.memory.Memory;
import io.rdmo.internal.memory.NativeBuffer;
import java.lang.foreign.MemorySegment;

/**
 * Turns ordered writes into disjoint runs, which may be delivered in any order. The runs are sent from a copy, so a
 * link's thread that outlives its engine never reads an unmapped batch. The copy holds one part of the runs at a time,
 * so a large group takes no more memory than a typical group.
 */
final class DisjointRuns implements AutoCloseable {
    /** Twice the size of a group of small requests, so that such a group is written in one part. */
    static final int PART_BYTES = 2 << 20;

    // Parallel arrays, with one index for each write. The caller owns them.
    private int[] generations = {};
    private long[] offsets = {};
    private int[] lengths = {};
    private int size;

    /** The writes' indexes, sorted by region and offset. */
    private int[] order = {};

    private int[] spare = {};
    /** Where each write's first byte lies, with the runs laid one after another. */
    private long[] places = {};

    private final NativeBuffer gathered = new NativeBuffer();

    /** The total length of the runs, of which {@code written} bytes have been started. */
    private long total;

    private long written;

    /** Lays out the first {@code size} writes as runs, for {@link #writePart}. */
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
        total = 0;
        written = 0;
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
            for (; rank < size && isInRunOf(first, order[rank]); rank++) {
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
