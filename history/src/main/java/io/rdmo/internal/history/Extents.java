package io.rdmo.internal.history;

import io.rdmo.internal.os.Libc;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;

/** Finds where a sparse file has data, so that its holes need not be read. One thread uses it. */
public final class Extents implements AutoCloseable {
    private static final int SEEK_DATA = 3;

    private final MemorySegment state = Libc.callState(Arena.ofAuto());
    private final int descriptor;

    public Extents(Path file) {
        try (Arena arena = Arena.ofConfined()) {
            descriptor = Libc.open(state, Libc.path(file, arena), Libc.O_RDONLY);
        }
    }

    /** The first offset from {@code offset} on that is not known to lie in a hole, or {@link Long#MAX_VALUE}. */
    public long nextData(long offset) {
        long found = Libc.lseek(state, descriptor, offset, SEEK_DATA);
        return found == -Libc.ENXIO ? Long.MAX_VALUE : Math.max(found, offset);
    }

    @Override
    public void close() {
        if (descriptor >= 0) {
            Libc.close(descriptor);
        }
    }
}
