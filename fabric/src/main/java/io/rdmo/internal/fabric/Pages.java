package io.rdmo.internal.fabric;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * Zeroed pages straight from the kernel, which take memory only once they are touched and go back when their arena is
 * closed. An arena's own allocation touches every page, and {@code malloc} keeps megabytes of freed blocks for each thread.
 */
public final class Pages {
    private static final int PROT_READ_WRITE = 0x3;
    private static final int MAP_PRIVATE_ANONYMOUS = 0x22;
    private static final long MAP_FAILED = -1;
    private static final MemorySegment MMAP = Native.libc("mmap");
    private static final MemorySegment MUNMAP = Native.libc("munmap");

    private Pages() {}

    /** Throws {@link OutOfMemoryError} if the kernel refuses. */
    public static MemorySegment allocate(Arena arena, long bytes) {
        long address = Native.call(MMAP, 0, bytes, PROT_READ_WRITE, MAP_PRIVATE_ANONYMOUS, -1, 0);
        if (address == MAP_FAILED) {
            throw new OutOfMemoryError("the kernel refuses " + bytes + " more bytes of memory");
        }
        return MemorySegment.ofAddress(address).reinterpret(bytes, arena, _ -> Native.call(MUNMAP, address, bytes));
    }
}
