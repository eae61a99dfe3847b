package io.rdmo.internal.fabric;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * A pool's memory: one page-aligned block, in which each buffer starts a cache line.
 *
 * <pre>
 * | padding | provider's prefix | buffer 0 | padding | provider's prefix | buffer 1 | ...
 * </pre>
 */
final class Block {
    private static final int PAGE_BYTES = 4096;
    private static final int LINE_BYTES = 64;

    private final MemorySegment memory;
    private final int bufferBytes;
    private final long lead;
    private final long stride;

    Block(Arena arena, int buffers, int bufferBytes, int prefixBytes) {
        this.bufferBytes = bufferBytes;
        lead = roundUp(prefixBytes, LINE_BYTES);
        stride = lead + roundUp(bufferBytes, LINE_BYTES);
        memory = Pages.allocate(arena, roundUp(stride * buffers, PAGE_BYTES));
    }

    private static long roundUp(long bytes, int unit) {
        return Math.ceilDiv(bytes, unit) * unit;
    }

    MemorySegment memory() {
        return memory;
    }

    MemorySegment buffer(int index) {
        return memory.asSlice(index * stride + lead, bufferBytes);
    }
}
