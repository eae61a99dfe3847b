package io.rdmo.internal.harness;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/** A zeroed span of any size, which holds only the pages that were touched. */
final class SparseBytes {
    private static final int PAGE_BYTES = 1024;

    private final Map<Long, byte[]> pages = new HashMap<>();
    private long size;

    SparseBytes(long size) {
        this.size = size;
    }

    void growTo(long larger) {
        size = larger;
    }

    byte[] load(long offset, int length) {
        Objects.checkFromIndexSize(offset, length, size);
        byte[] bytes = new byte[length];
        for (int done = 0; done < length; ) {
            int inPage = (int) ((offset + done) % PAGE_BYTES);
            int count = Math.min(length - done, PAGE_BYTES - inPage);
            System.arraycopy(page(offset + done), inPage, bytes, done, count);
            done += count;
        }
        return bytes;
    }

    void store(long offset, byte[] bytes) {
        Objects.checkFromIndexSize(offset, bytes.length, size);
        for (int done = 0; done < bytes.length; ) {
            int inPage = (int) ((offset + done) % PAGE_BYTES);
            int count = Math.min(bytes.length - done, PAGE_BYTES - inPage);
            System.arraycopy(bytes, done, page(offset + done), inPage, count);
            done += count;
        }
    }

    private byte[] page(long offset) {
        return pages.computeIfAbsent(offset / PAGE_BYTES, _ -> new byte[PAGE_BYTES]);
    }
}
