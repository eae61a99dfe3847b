package io.rdmo.internal.os;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * Keeps a mapping that is written in order, and forced every few writes, in small pages. The kernel's read-ahead makes
 * ever larger pages, and a dirty page is written whole. So that read-ahead is turned off, and the writer asks for its
 * own, which comes in small pages. One thread uses an instance.
 */
public final class SmallPages {
    private static final int MADV_WILLNEED = 3;

    /** The kernel reads no more than this for one call, unless its disk is set to read further ahead. */
    private static final long STEP = 128 << 10;

    private final MemorySegment state = Libc.callState(Arena.ofAuto());
    private final MemorySegment mapping;

    public SmallPages(MemorySegment mapping) {
        this.mapping = mapping;
        HugePages.leaveRoom(mapping.address(), mapping.byteSize());
    }

    /** Call after writing a range. Starts to read as much again, or a step, once for each step that is reached. */
    public void readBeyond(long offset, long length) {
        long end = offset + length;
        if (offset / STEP != end / STEP) {
            long last = Math.min(mapping.byteSize(), end + Math.max(length, STEP));
            for (long at = end & -STEP; at < last; at += STEP) {
                Libc.madvise(state, mapping.address() + at, Math.min(STEP, mapping.byteSize() - at), MADV_WILLNEED);
            }
        }
    }
}
