package io.rdmo.internal.os;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.Arena;

/**
 * Pages of 2 MiB, each of which takes one fault and one entry in the processor's TLB. Where the kernel's are larger, as
 * the 512 MiB that go with base pages of 64 KiB, none is asked for: one store would take that much memory and disk.
 */
public final class HugePages {
    static final long BYTES = 2 << 20;

    private static final int MADV_RANDOM = 1;
    private static final int MADV_HUGEPAGE = 14;

    private static final boolean ARE_WANTED = areWanted();

    private HugePages() {}

    private static boolean areWanted() {
        try (InputStream in = new FileInputStream("/sys/kernel/mm/transparent_hugepage/hpage_pmd_size")) {
            return Long.parseLong(new String(in.readAllBytes(), US_ASCII).strip()) <= BYTES;
        } catch (IOException | NumberFormatException kernelHasNone) {
            return false;
        }
    }

    /** Only a hint: a file system without them ignores it. */
    public static void advise(long mappedAddress, long size) {
        if (ARE_WANTED) {
            madvise(mappedAddress, size, MADV_HUGEPAGE);
        }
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
