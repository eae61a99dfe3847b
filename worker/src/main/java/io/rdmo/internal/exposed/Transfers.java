package io.rdmo.internal.exposed;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/** Transfers to one remote region that may be made in any order. An engine fills the list for a link's thread. */
final class Transfers {
    static final class Pairs {
        long[] first = new long[16];
        long[] second = new long[16];
        int size;

        void add(long one, long other) {
            if (size == first.length) {
                first = Arrays.copyOf(first, size * 2);
                second = Arrays.copyOf(second, size * 2);
            }
            first[size] = one;
            second[size++] = other;
        }
    }

    /** Offset and length. */
    final Pairs writes = new Pairs();

    /** Offset and value. */
    final Pairs words = new Pairs();

    /** Offset and ticket. */
    final Pairs fetches = new Pairs();

    MemorySegment[] sources = new MemorySegment[16];
    long[] sourceOffsets = new long[16];
    long[] fetched = new long[16];
    boolean force;

    /** Set by the link's thread, to publish the fetched values and hand the list back to the engine. */
    volatile boolean done;

    /** Set once the engine has ended, and is about to free the sources. */
    volatile boolean isRecalled;

    void addWrite(long offset, MemorySegment source, long sourceOffset, int length) {
        if (writes.size == sources.length) {
            sources = Arrays.copyOf(sources, writes.size * 2);
            sourceOffsets = Arrays.copyOf(sourceOffsets, writes.size * 2);
        }
        sources[writes.size] = source;
        sourceOffsets[writes.size] = sourceOffset;
        writes.add(offset, length);
    }

    void addFetch(long offset, long ticket) {
        fetches.add(offset, ticket);
        if (fetches.size > fetched.length) {
            fetched = new long[fetched.length * 2];
        }
    }

    boolean isEmpty() {
        return writes.size + words.size + fetches.size == 0 && !force;
    }

    void clear() {
        writes.size = 0;
        words.size = 0;
        fetches.size = 0;
        force = false;
        done = false;
    }
}
