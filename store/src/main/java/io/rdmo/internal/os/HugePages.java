package io.rdmo.internal.os;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.Arena;

/**
 * Requests pages of 2 MiB, each of which takes one fault and one TLB entry. Larger huge pages, such as the 512 MiB that
 * go with base pages of 64 KiB, are never requested: one store would take that much memory and disk.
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

    /** Asks for huge pages in a mapping. A file system without huge pages ignores the hint. */
    public static void advise(long mappedAddress, long size) {
        if (ARE_WANTED) {
            madvise(mappedAddress, size, MADV_HUGEPAGE);
        }
    }

    /** Turns off a mapping's read-ahead, which would fill the file with small pages ahead of the writer. */
    public static void leaveRoom(long mappedAddress, long size) {
        madvise(mappedAddress, size, MADV_RANDOM);
    }

    private static void madvise(long address, long size, int advice) {
        try (Arena arena = Arena.ofConfined()) {
            Libc.madvise(Libc.callState(arena), address, size, advice);
        }
    }
}
