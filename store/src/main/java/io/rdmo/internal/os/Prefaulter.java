package io.rdmo.internal.os;

import java.io.File;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Has the kernel allocate a mapped file's pages and disk just ahead of its one writer. That is cheaper than a fault on
 * each page, and a full disk gives an error instead of a crash. The steps grow, so a quiet writer takes little disk.
 *
 * <p>A second thread may run ahead of the writer with {@link #reachInSteps}. The writer then waits only for pages that
 * are not ready yet.
 */
public final class Prefaulter {
    private static final int MADV_POPULATE_WRITE = 23;

    private static final long FIRST_STEP = Platform.PAGE_MULTIPLE;

    private final MemorySegment state = Libc.callState(Arena.ofAuto());
    private final boolean isForced;
    /** Held for each step. Fair, so a writer that has caught up waits for one step and not for all that follow. */
    private final ReentrantLock stepping = new ReentrantLock(true);

    private volatile long step = FIRST_STEP;
    private Path file = Path.of("");
    private MemorySegment name = MemorySegment.NULL;
    private long address;
    private long size;
    private volatile long populated;

    /**
     * @param isForced whether the file is forced every few writes. It then gets small pages, as a dirty huge page is
     *     written whole. The first force after a step writes all its blocks; later forces need no file system commit
     */
    public Prefaulter(boolean isForced) {
        this.isForced = isForced;
    }

    /** Moves on to a mapping whose writer is at that position. */
    public void follow(Path mappedFile, long mappedAddress, long mappedSize, long position) {
        file = mappedFile;
        name = Libc.path(mappedFile, Arena.ofAuto());
        address = mappedAddress;
        size = mappedSize;
        populated = position & -FIRST_STEP;
        if (isForced) {
            HugePages.leaveRoom(address, size);
        }
        adviseIfBusy();
    }

    /** Makes sure that the writer can store anywhere below that position. */
    public void reach(long position) throws IOException {
        if (position > populated) {
            stepping.lock();
            try {
                if (position > populated) {
                    populate(Math.min(size, (position + step - 1) & -step));
                }
            } finally {
                stepping.unlock();
            }
        }
    }

    /** Does what {@link #reach} does, but lets the writer use each step's pages as soon as they are ready. */
    public void reachInSteps(long position) throws IOException {
        for (long end = populated; end < Math.min(position, size); end = populated) {
            reach(end + 1);
        }
    }

    /** The size of the next step, which doubles with each step up to one huge page. */
    public long step() {
        return step;
    }

    /** Skips the small steps, for a writer that is known to be busy. */
    public void takeLargestSteps() {
        step = HugePages.BYTES;
        adviseIfBusy();
    }

    /** The writer can store anywhere below this position. */
    public long end() {
        return populated;
    }

    /** Allocates the rest of the file at once, for a writer that is known to be busy. */
    public void fill() throws IOException {
        takeLargestSteps();
        reach(size);
    }

    /** Allocates disk for the huge page around that position, without faulting the page in. */
    public void allocateAround(long position) throws IOException {
        long start = position & -HugePages.BYTES;
        int error;
        stepping.lock();
        try {
            error = allocate(start, start + HugePages.BYTES);
        } finally {
            stepping.unlock();
        }
        if (error == Libc.ENOSPC || error == Libc.EDQUOT) {
            throw new FileSystemException(file.toString(), null, Libc.describe(error));
        }
    }

    /** Notes that the disk from that position on has been freed. No step may be running. */
    public void retreat(long position) {
        populated = Math.min(populated, position & -FIRST_STEP);
    }

    /** Frees the disk that was allocated ahead of a writer that has stopped at that position. */
    public void stop(long position) {
        Holes.punch(address, position, populated);
    }

    private void populate(long end) throws IOException {
        int allocation = allocate(populated, end);
        int error = -Libc.madvise(state, address + populated, end - populated, MADV_POPULATE_WRITE);
        if (error == Libc.EINVAL) {
            // Before Linux 5.14 the advice is unknown, so pages are faulted in one by one, on the disk just allocated.
            error = whyNotBacked(allocation, end);
        }
        if (error != 0) {
            throw new FileSystemException(
                    file.toString(), null, Libc.describe(error == Libc.EFAULT ? Libc.ENOSPC : error));
        }
        populated = end;
        if (step < HugePages.BYTES) {
            step = Math.min(2 * step, HugePages.BYTES);
            adviseIfBusy();
        }
    }

    /** Allocates the range in one call, which is cheaper than block by block. Returns 0, or the error number. */
    private int allocate(long start, long end) {
        int descriptor = Libc.open(state, name, Libc.O_RDWR);
        if (descriptor < 0) {
            return -descriptor;
        }
        int error = -Libc.fallocate(state, descriptor, 0, start, end - start);
        Libc.close(descriptor);
        return error;
    }

    /** Returns 0 or an error number. If allocation failed but not for lack of space, the free space decides. */
    private int whyNotBacked(int allocation, long end) {
        if (allocation == 0 || allocation == Libc.ENOSPC || allocation == Libc.EDQUOT) {
            return allocation;
        }
        // A file system with no size, such as ramfs, reports no free space either.
        File asked = file.toFile();
        return asked.getTotalSpace() > 0 && asked.getUsableSpace() < end - populated + HugePages.BYTES
                ? Libc.ENOSPC
                : 0;
    }

    private void adviseIfBusy() {
        if (step == HugePages.BYTES && !isForced) {
            HugePages.leaveRoom(address, size);
            HugePages.advise(address, size);
        }
    }
}
