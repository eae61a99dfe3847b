package io.rdmo.internal.os;

import java.lang.foreign.Arena;

/** Gives part of a file's disk back, which is safe while other processes have it mapped: they then read zeros. */
public final class Holes {
    private static final int MADV_REMOVE = 9;

    private Holes() {}

    /** Frees the whole pages between two offsets of a writable mapping. A file system that has no holes keeps them. */
    public static void punch(long mappedAddress, long start, long end) {
        long first = (start + Platform.PAGE_MULTIPLE - 1) & -Platform.PAGE_MULTIPLE;
        long last = end & -Platform.PAGE_MULTIPLE;
        if (first < last) {
            try (Arena arena = Arena.ofConfined()) {
                Libc.madvise(Libc.callState(arena), mappedAddress + first, last - first, MADV_REMOVE);
            }
        }
    }
}
