package io.rdmo.internal.store;

/** A place in a queue or a journal, as one word: a file's number in the high 32 bits, and an offset in the low. */
public final class Position {
    private Position() {}

    public static long of(int file, long offset) {
        return (long) file << 32 | offset;
    }

    public static int file(long position) {
        return (int) (position >>> 32);
    }

    public static int offset(long position) {
        return (int) position;
    }
}
