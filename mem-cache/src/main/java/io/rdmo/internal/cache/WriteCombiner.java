package io.rdmo.internal.cache;

import io.rdmo.internal.memory.Memory;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/** A group's payloads in the order they were staged, held as references into the batches that carried them. */
final class WriteCombiner {
    static final int MAX_WRITES = 16_384;

    private final Memory memory;
    private final DisjointRuns runs = new DisjointRuns();
    private Write[] writes = new Write[0];
    private int size;

    private static final class Write {
        int generation;
        int length;
        long offset;
        MemorySegment source = MemorySegment.NULL;
        long sourceOffset;
    }

    WriteCombiner(Memory memory) {
        this.memory = memory;
    }

    int size() {
        return size;
    }

    @SuppressWarnings({"ReferenceEquality", "MemorySegmentReferenceEquality"})
    void add(int generation, long offset, MemorySegment source, long sourceOffset, int length) {
        if (size == writes.length) {
            grow();
        }
        Write write = writes[size++];
        write.generation = generation;
        write.offset = offset;
        write.sourceOffset = sourceOffset;
        write.length = length;
        // Skipping a needless store skips the collector's write barrier.
        if (write.source != source) {
            write.source = source;
        }
    }

    /** Starts every write. Ordered memory takes them as they are, since merging would only add a copy. */
    void writeBack() {
        if (memory.isOrdered()) {
            for (int i = 0; i < size; i++) {
                Write write = writes[i];
                memory.write(write.generation, write.offset, write.source, write.sourceOffset, write.length);
            }
        } else {
            paint();
            runs.writeTo(memory);
        }
        size = 0;
    }

    /** Starts to write only the last value of each byte. */
    void writeBackLastValues() {
        paint();
        runs.writePiecesTo(memory);
        size = 0;
    }

    private void paint() {
        for (int i = 0; i < size; i++) {
            Write write = writes[i];
            runs.paint(write.generation, write.offset, write.source.asSlice(write.sourceOffset, write.length));
        }
    }

    private void grow() {
        writes = Arrays.copyOf(writes, Math.max(16, size * 2));
        for (int i = size; i < writes.length; i++) {
            writes[i] = new Write();
        }
    }
}
