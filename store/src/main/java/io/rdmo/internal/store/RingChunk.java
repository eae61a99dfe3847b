package io.rdmo.internal.store;

import java.lang.foreign.MemorySegment;

/** The next stretch of a ring, for a reader that takes many records at once. */
public sealed interface RingChunk {
    /** A run ends with the first record that takes it to this length. */
    int RUN_BYTES = 128 << 10;

    /** Whole records as the ring holds them, of which the first starts at that position. */
    record Run(long start, MemorySegment records) implements RingChunk {}

    /** The records between these positions were released, and overwritten, before a watcher saw them. */
    record Gap(long from, long to) implements RingChunk {}
}
