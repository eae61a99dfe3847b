package io.rdmo.internal.fabric;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * Zeroed pages straight from the kernel, which take memory only once touched and are freed when their arena is closed.
 * An arena's own allocation touches every page, and {@code malloc} keeps megabytes of freed blocks for each thread.
 */
public final class Pages {
    private static final int PROT_READ_WRITE = 0x3;
    private static final int MAP_PRIVATE_ANONYMOUS = 0x22;
    private static final int MADV_DONTNEED = 4;
    private static final int MADV_NOHUGEPAGE = 15;
    private static final long MAP_FAILED = -1;
    private static final MemorySegment MMAP = Native.libc("mmap");
    private static final MemorySegment MUNMAP = Native.libc("munmap");
    private static final MemorySegment MADVISE = Native.libc("madvise");
    private static final int PAGE_BYTES = (int) Native.call(Native.libc("getpagesize"));

    private Pages() {}

    /** Throws {@link OutOfMemoryError} if the kernel refuses. */
    static MemorySegment allocate(Arena arena, long bytes) {
        long address = Native.call(MMAP, 0, bytes, PROT_READ_WRITE, MAP_PRIVATE_ANONYMOUS, -1, 0);
        if (address == MAP_FAILED) {
            throw new OutOfMemoryError("the kernel refuses " + bytes + " more bytes of memory");
        }
        return MemorySegment.ofAddress(address).reinterpret(bytes, arena, _ -> Native.call(MUNMAP, address, bytes));
    }

    /** Allocates pages of which few may be used. Huge pages are disabled, so that a touch commits only a small page. */
    public static MemorySegment reserve(Arena arena, long bytes) {
        MemorySegment pages = allocate(arena, bytes);
        Native.call(MADVISE, pages.address(), bytes, MADV_NOHUGEPAGE);
        return pages;
    }

    /** Frees each whole page of a reservation from the offset on. The freed pages then read as zeros. */
    public static void discardFrom(MemorySegment reserved, long offset) {
        MemorySegment pages = reserved.asSlice(Math.ceilDiv(offset, PAGE_BYTES) * PAGE_BYTES);
        Native.call(MADVISE, pages.address(), pages.byteSize(), MADV_DONTNEED);
    }
}
