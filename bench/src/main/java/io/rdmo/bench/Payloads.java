package io.rdmo.bench;

import java.lang.foreign.MemorySegment;
import java.util.SplittableRandom;

/** A round's records: windows into a pool of random bytes that stays in cache, so making one costs nothing. */
final class Payloads {
    /** A prime, so that a record lost or doubled shifts every later one out of step with any power of two. */
    private static final int DISTINCT = 4093;

    final int size;
    final byte[] pool;
    private final long seed;
    private final int stride;
    private final MemorySegment poolBytes;

    Payloads(int size, long seed) {
        this.size = size;
        this.seed = seed;
        stride = Math.min(size, 64);
        pool = new byte[DISTINCT * stride + size];
        new SplittableRandom(seed).nextBytes(pool);
        poolBytes = MemorySegment.ofArray(pool);
    }

    /** The same records, but for that first byte. They must not overlap, as those of up to 64 bytes do not. */
    Payloads markedWith(byte mark) {
        Payloads marked = new Payloads(size, seed);
        for (int record = 0; record < DISTINCT; record++) {
            marked.pool[start(record)] = mark;
        }
        return marked;
    }

    /** Where that record starts in the pool. */
    int start(int record) {
        return record % DISTINCT * stride;
    }

    /** Throws unless memory holds that record at that offset. */
    void check(int record, MemorySegment memory, long offset) {
        long start = start(record);
        if (MemorySegment.mismatch(memory, offset, offset + size, poolBytes, start, start + size) >= 0) {
            throw new IllegalStateException("record " + record + " is not at offset " + offset);
        }
    }

    /** Throws unless memory starts with that many records in a row. */
    void checkInOrder(int count, MemorySegment memory) {
        for (int record = 0; record < count; record++) {
            check(record, memory, (long) record * size);
        }
    }

    /** Each number below the count, in a random order. */
    static int[] shuffled(int count) {
        SplittableRandom random = new SplittableRandom(count);
        int[] order = new int[count];
        for (int i = 0; i < count; i++) {
            int other = random.nextInt(i + 1);
            order[i] = order[other];
            order[other] = i;
        }
        return order;
    }
}
