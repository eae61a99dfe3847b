package io.rdmo.internal.cache;

import java.util.Arrays;

/**
 * A set of aligned words with false positives, but no false negatives. Each block of 64 words hashes to one bit mask.
 * The filter tells apart words and payloads that are interleaved, as a table's guards and rows are.
 */
final class WordFilter {
    private static final int BLOCK_SHIFT = 9;
    private static final int MASK_BITS = 15;
    private static final long GOLDEN_RATIO = 0x9E3779B97F4A7C15L;

    /** Allocated at first use, because most targets never need the filter. */
    private long[] masks = {};

    private int[] usedMasks = new int[16];
    private int used;

    /** Adds every word that the range touches. The length must be at least 1. */
    void add(int generation, long offset, int length) {
        if (masks.length == 0) {
            masks = new long[1 << MASK_BITS];
        }
        long last = offset + length - 1;
        for (long block = offset >>> BLOCK_SHIFT; block <= last >>> BLOCK_SHIFT; block++) {
            int index = index(generation, block);
            if (masks[index] == 0) {
                if (used == usedMasks.length) {
                    usedMasks = Arrays.copyOf(usedMasks, used * 2);
                }
                usedMasks[used++] = index;
            }
            masks[index] |= mask(block, offset, last);
        }
    }

    boolean mayTouch(int generation, long offset, int length) {
        long last = offset + length - 1;
        for (long block = offset >>> BLOCK_SHIFT; used > 0 && block <= last >>> BLOCK_SHIFT; block++) {
            if ((masks[index(generation, block)] & mask(block, offset, last)) != 0) {
                return true;
            }
        }
        return false;
    }

    void clear() {
        while (used > 0) {
            masks[usedMasks[--used]] = 0;
        }
    }

    /** The bits of the block's words that bytes {@code first} to {@code last} touch. Shift distances wrap at 64. */
    private static long mask(long block, long first, long last) {
        long from = first >>> BLOCK_SHIFT == block ? -1L << (first >>> 3) : -1L;
        long through = last >>> BLOCK_SHIFT == block ? -1L >>> ~(last >>> 3) : -1L;
        return from & through;
    }

    private static int index(int generation, long block) {
        return (int) (((block + ((long) generation << 36)) * GOLDEN_RATIO) >>> (Long.SIZE - MASK_BITS));
    }
}
