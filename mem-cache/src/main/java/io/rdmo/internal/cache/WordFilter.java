package io.rdmo.internal.cache;

import java.util.Arrays;

/**
 * A set of aligned words that may claim to hold one that it does not, and never the reverse. Each block of 64 words
 * hashes to one mask. It tells apart words and payloads that lie among each other, as a table's guards and rows do.
 */
final class WordFilter {
    private static final int BLOCK_SHIFT = 9;
    private static final int MASK_BITS = 15;
    private static final long GOLDEN_RATIO = 0x9E3779B97F4A7C15L;

    /** Made at first use, which most targets never reach. */
    private long[] masks = {};

    private int[] usedMasks = new int[16];
    private int used;

    /** Adds every word that the range touches. Its length is at least 1. */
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

    /** The block's words from one byte's through another's. A shift uses only the low six bits of its distance. */
    private static long mask(long block, long first, long last) {
        long from = first >>> BLOCK_SHIFT == block ? -1L << (first >>> 3) : -1L;
        long through = last >>> BLOCK_SHIFT == block ? -1L >>> ~(last >>> 3) : -1L;
        return from & through;
    }

    private static int index(int generation, long block) {
        return (int) (((block + ((long) generation << 36)) * GOLDEN_RATIO) >>> (Long.SIZE - MASK_BITS));
    }
}
