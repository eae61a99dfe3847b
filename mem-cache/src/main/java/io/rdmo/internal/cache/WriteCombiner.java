package io.rdmo.internal.cache;

import io.rdmo.internal.memory.Memory;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.function.IntPredicate;

/** A group's payloads in the order they were staged, held as references into the batches that carried them. */
final class WriteCombiner implements AutoCloseable {
    static final int MAX_WRITES = 16_384;
    private static final int WRITES_AHEAD = 128;

    private final Memory memory;
    private final DisjointRuns runs = new DisjointRuns();
    private final WordFilter covered = new WordFilter();
    private int size;

    /** How many writes have been added to the filter, which is filled lazily. */
    private int filtered;

    // Parallel arrays, with one index for each write.
    private int[] generations = {};
    private long[] offsets = {};
    private MemorySegment[] sources = {};
    private long[] sourceOffsets = {};
    private int[] lengths = {};

    WriteCombiner(Memory memory) {
        this.memory = memory;
    }

    int size() {
        return size;
    }

    @SuppressWarnings({"ReferenceEquality", "MemorySegmentReferenceEquality"})
    void add(int generation, long offset, MemorySegment source, long sourceOffset, int length) {
        int i = size++;
        if (i == offsets.length) {
            grow();
        }
        generations[i] = generation;
        offsets[i] = offset;
        sourceOffsets[i] = sourceOffset;
        lengths[i] = length;
        // Skipping a needless store skips the collector's write barrier.
        if (sources[i] != source) {
            sources[i] = source;
        }
    }

    void truncate(int kept) {
        size = kept;
        filtered = Math.min(filtered, kept);
    }

    /** Removes the writes to the regions whose generations match. */
    void remove(IntPredicate regions) {
        int before = size;
        clear();
        for (int i = 0; i < before; i++) {
            if (!regions.test(generations[i])) {
                add(generations[i], offsets[i], sources[i], sourceOffsets[i], lengths[i]);
            }
        }
    }

    /** Whether a write may touch the aligned word at that offset. False positives are possible. */
    boolean mayCover(int generation, long offset) {
        for (; filtered < size; filtered++) {
            covered.add(generations[filtered], offsets[filtered], lengths[filtered]);
        }
        return covered.mayTouch(generation, offset, Long.BYTES);
    }

    private void clear() {
        truncate(0);
        covered.clear();
    }

    /** Starts to write the payloads. Ordered memory gets them unmerged, since merging would only add a copy. */
    void writeBack() {
        if (memory.isOrdered()) {
            for (int first = 0; first < size; ) {
                first = writeSome(first);
            }
            clear();
        } else {
            writeBackLastValues();
        }
    }

    /** Returns the next index to write. Stores miss the CPU cache one by one, but the hint loads many lines at once. */
    private int writeSome(int first) {
        int generation = generations[first];
        int end = first + 1;
        while (end < Math.min(size, first + WRITES_AHEAD) && generations[end] == generation) {
            end++;
        }
        if (end > first + 1) {
            memory.expect(generation, offsets, first, end);
        }
        for (int i = first; i < end; i++) {
            memory.write(generation, offsets[i], sources[i], sourceOffsets[i], lengths[i]);
        }
        return end;
    }

    /** Starts to write only the last value of each byte. */
    void writeBackLastValues() {
        runs.start(generations, offsets, lengths, size, sources, sourceOffsets, memory);
        clear();
        writeMore();
    }

    /** Starts the next part of the merged writes, or returns false if none is left. Stage nothing until then. */
    boolean writeMore() {
        return runs.writePart(sources, sourceOffsets, memory);
    }

    @Override
    public void close() {
        runs.close();
    }

    private void grow() {
        int capacity = Math.max(16, offsets.length * 2);
        generations = Arrays.copyOf(generations, capacity);
        offsets = Arrays.copyOf(offsets, capacity);
        sources = Arrays.copyOf(sources, capacity);
        sourceOffsets = Arrays.copyOf(sourceOffsets, capacity);
        lengths = Arrays.copyOf(lengths, capacity);
    }
}
