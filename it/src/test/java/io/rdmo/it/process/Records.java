package io.rdmo.it.process;

import static io.rdmo.internal.memory.Layouts.I64;

import io.rdmo.Pointer;
import io.rdmo.Target;
import java.lang.foreign.MemorySegment;

/**
 * Records whose every word follows from their producer and their number, and a reader that checks a log of them. No
 * word is zero, so bytes that have not arrived never pass.
 */
final class Records {
    static final int LONGEST_BYTES = 64 * Long.BYTES;

    private final Pointer tail;
    private final long[] counts = new long[256];
    private long checked;

    Records(Pointer tail) {
        this.tail = tail;
    }

    static Pointer tail(Target target) {
        return target.create("tails", 8).pointer(0, target.create("log", 64L << 30));
    }

    /** Returns the record's length. */
    static int write(MemorySegment record, int producer, long number) {
        for (int index = 0; index < words(number); index++) {
            record.setAtIndex(I64, index, word(producer, number, index));
        }
        return words(number) * Long.BYTES;
    }

    /** The length of a producer's first records together. */
    static long bytes(long count) {
        long cycle = 7 * 64;
        long words = count / cycle * (cycle * 65 / 2);
        for (long number = 0; number < count % cycle; number++) {
            words += words(number);
        }
        return words * Long.BYTES;
    }

    /** Lengths come in runs, as a batch stores equal ones together. */
    private static int words(long number) {
        return (int) (1 + number / 7 % 64);
    }

    private static long word(int producer, long number, int index) {
        return (number + 1) << 16 | (long) index << 8 | producer;
    }

    /** Checks that each record below the pointer is whole, and is the next of its producer. */
    void catchUp() {
        catchUp(tail.bytes());
    }

    /** Checks the bytes that lie below the pointer. */
    void catchUp(MemorySegment log) {
        // The last word first, as it is the likeliest to be late.
        if (log.byteSize() < checked || (log.byteSize() > 0 && log.get(I64, log.byteSize() - Long.BYTES) == 0)) {
            throw new AssertionError(
                    "the pointer went from " + checked + " to " + log.byteSize() + ", not after a record");
        }
        while (checked < log.byteSize()) {
            int producer = (int) log.get(I64, checked) & 0xff;
            long number = counts[producer]++;
            for (int index = 0; index < words(number); index++, checked += Long.BYTES) {
                if (log.get(I64, checked) != word(producer, number, index)) {
                    throw new AssertionError("offset %d holds %x, not word %d of record %x of producer %d"
                            .formatted(checked, log.get(I64, checked), index, number + 1, producer));
                }
            }
        }
    }

    /** Catches up, and says whether that many of the producer's records have arrived. */
    boolean has(int producer, long total) {
        catchUp();
        return counts[producer] >= total;
    }

    long count(int producer) {
        return counts[producer];
    }
}
