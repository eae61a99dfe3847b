package io.rdmo.internal.os;

import java.lang.foreign.Arena;

/** Pages of 2 MiB, each of which takes one fault and one entry in the processor's TLB. */
public final class HugePages {
    static final long BYTES = 2 << 20;

    private static final int MADV_RANDOM = 1;
    private static final int MADV_HUGEPAGE = 14;

    private HugePages() {}

    /** Only a hint: a file system without them ignores it. */
    public static void advise(long mappedAddress, long size) {
        madvise(mappedAddress, size, MADV_HUGEPAGE);
    }

    /** Keeps a mapping's faults from reading ahead, which would fill the file with small pages before its writer comes. */
    public static void leaveRoom(long mappedAddress, long size) {
        madvise(mappedAddress, size, MADV_RANDOM);
    }

    private static void madvise(long address, long size, int advice) {
        try (Arena arena = Arena.ofConfined()) {
            Libc.madvise(Libc.callState(arena), address, size, advice);
        }
    }
}
