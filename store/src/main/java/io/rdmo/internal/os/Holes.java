package io.rdmo.internal.os;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;

/** Frees the disk under part of a file. Other processes may have the file mapped: they then read zeros. */
public final class Holes {
    private static final int MADV_REMOVE = 9;

    /** FALLOC_FL_PUNCH_HOLE, which needs FALLOC_FL_KEEP_SIZE. */
    private static final int PUNCH_HOLE = 3;

    private Holes() {}

    /** Zeroes exactly the bytes between two offsets and frees their whole pages, if the file system has holes. */
    public static void punch(Path file, long start, long end) {
        if (start < end) {
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment state = Libc.callState(arena);
                int descriptor = Libc.open(state, Libc.path(file, arena), Libc.O_RDWR);
                if (descriptor >= 0) {
                    Libc.fallocate(state, descriptor, PUNCH_HOLE, start, end - start);
                    Libc.close(descriptor);
                }
            }
        }
    }

    /** Frees the whole pages between two offsets of a writable mapping. Has no effect without support for holes. */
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
