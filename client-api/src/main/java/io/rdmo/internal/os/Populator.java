package io.rdmo.internal.os;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.FileSystemException;
import java.nio.file.Path;

/**
 * Has the kernel back a mapped file just ahead of its one writer. That is cheaper than a fault on each page, and a full
 * disk is then an error, where a store would be a crash. The steps grow, so a quiet writer takes little disk.
 */
public final class Populator {
    private static final int MADV_POPULATE_WRITE = 23;

    private static final long FIRST_STEP = Platform.PAGE_MULTIPLE;

    private final MemorySegment state = Libc.callState(Arena.ofAuto());
    private long step = FIRST_STEP;
    private Path file = Path.of("");
    private MemorySegment name = MemorySegment.NULL;
    private long address;
    private long size;
    private long populated;

    /** Moves on to a mapping whose writer is at that position. */
    public void follow(Path mappedFile, long mappedAddress, long mappedSize, long position) {
        file = mappedFile;
        name = Libc.path(mappedFile, Arena.ofAuto());
        address = mappedAddress;
        size = mappedSize;
        populated = position & -FIRST_STEP;
        adviseIfBusy();
    }

    /** Makes sure that the writer can store anywhere below that position. */
    public void reach(long position) throws IOException {
        if (position > populated) {
            populate(Math.min(size, (position + step - 1) & -step));
        }
    }

    /** Gives back what lies ahead of a writer that has stopped at that position. */
    public void stop(long position) {
        Holes.punch(address, position, populated);
    }

    private void populate(long end) throws IOException {
        allocate(end);
        int error = -Libc.madvise(state, address + populated, end - populated, MADV_POPULATE_WRITE);
        // Before Linux 5.14 the advice is unknown, and pages are faulted in one by one.
        if (error != 0 && error != Libc.EINVAL) {
            String reason = error == Libc.EFAULT ? "No space left on device" : Libc.describe(error);
            throw new FileSystemException(file.toString(), null, reason);
        }
        populated = end;
        if (step < HugePages.BYTES) {
            step *= 2;
            adviseIfBusy();
        }
    }

    /** Spares the file system reserving each block by itself. If this fails, populating does it or says why not. */
    private void allocate(long end) {
        int descriptor = Libc.open(state, name, Libc.O_RDWR);
        if (descriptor >= 0) {
            Libc.fallocate(descriptor, populated, end - populated);
            Libc.close(descriptor);
        }
    }

    private void adviseIfBusy() {
        if (step == HugePages.BYTES) {
            HugePages.leaveRoom(address, size);
            HugePages.advise(address, size);
        }
    }
}
