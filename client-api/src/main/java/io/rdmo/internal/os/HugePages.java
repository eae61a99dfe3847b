package io.rdmo.internal.os;

import java.lang.foreign.Arena;

/** Pages of 2 MiB, each of which takes one fault and one entry in the processor's TLB. */
public final class HugePages {
    static final long BYTES = 2 << 20;

    private static final int MADV_HUGEPAGE = 14;

    private HugePages() {}

    /** Only a hint: a file system without them ignores it. */
    public static void advise(long mappedAddress, long size) {
        try (Arena arena = Arena.ofConfined()) {
            Libc.madvise(Libc.callState(arena), mappedAddress, size, MADV_HUGEPAGE);
        }
    }
}
