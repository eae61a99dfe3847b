package io.rdmo.internal.os;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;

/** Starts a file's writes to disk without waiting, so that a later force has less to wait for. One thread uses it. */
public final class Writeback {
    private static final int SYNC_FILE_RANGE_WRITE = 2;
    private static final long TO_THE_END = 0;

    private final MemorySegment state = Libc.callState(Arena.ofAuto());
    private final MemorySegment name;

    public Writeback(Path file) {
        name = Libc.path(file, Arena.ofAuto());
    }

    /** Only a hint, which promises nothing. The force that follows reports any write that fails. */
    public void startFrom(long offset) {
        int descriptor = Libc.open(state, name, Libc.O_RDONLY);
        if (descriptor >= 0) {
            Libc.syncFileRange(descriptor, offset, TO_THE_END, SYNC_FILE_RANGE_WRITE);
            Libc.close(descriptor);
        }
    }
}
