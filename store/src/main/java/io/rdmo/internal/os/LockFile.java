package io.rdmo.internal.os;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;

/**
 * Numbered locks, one for each byte of a file, which the kernel frees when the holder closes this object or dies.
 * Unlike Java's file locks, they belong to the open file and not to the process. So two holders in one JVM exclude each
 * other, and closing another descriptor frees nothing. One thread uses a lock file at a time.
 */
public final class LockFile implements AutoCloseable {
    private static final int F_OFD_GETLK = 36;
    private static final int F_OFD_SETLK = 37;
    private static final short F_RDLCK = 0;
    private static final short F_WRLCK = 1;
    private static final short F_UNLCK = 2;

    // struct flock
    private static final int TYPE = 0;
    private static final int START = 8;
    private static final int LENGTH = 16;
    private static final int FLOCK_BYTES = 32;

    private static final Duration RETRY = Duration.ofMillis(1);

    private final Path path;
    private final MemorySegment state = Libc.callState(Arena.ofAuto());
    private final MemorySegment range = Arena.ofAuto().allocate(FLOCK_BYTES, Long.BYTES);
    private int descriptor;

    private LockFile(Path path, int flags) throws IOException {
        this.path = path;
        try (Arena arena = Arena.ofConfined()) {
            descriptor = checked(Libc.open(state, Libc.path(path, arena), flags));
        }
    }

    public static LockFile open(Path path) throws IOException {
        return new LockFile(path, Libc.O_RDWR);
    }

    /** Opens a path that an untrusted user may control. A symbolic link in the file's place is refused. */
    public static LockFile openWithoutFollowing(Path path) throws IOException {
        return new LockFile(path, Libc.O_RDWR | Libc.O_NOFOLLOW);
    }

    /** Opens the file only for {@link #isHeld} and {@link #tryShare}, which need no write permission. */
    public static LockFile observe(Path path) throws IOException {
        return new LockFile(path, Libc.O_RDONLY);
    }

    /**
     * Holds a shared lock until the arena is closed, without using up a descriptor. A lock lasts as long as its open
     * file does, and a mapping keeps the file open.
     */
    public static void shareUntilClosed(Path path, long number, Arena arena) throws IOException {
        LockFile file = observe(path);
        try {
            long page = file.tryShare(number, 1) ? Libc.mmapUnusable(file.descriptor) : -1;
            if (page == -1) {
                throw new FileSystemException(path.toString(), null, "cannot lock and map byte " + number);
            }
            MemorySegment _ = MemorySegment.ofAddress(page).reinterpret(arena, _ -> Libc.munmap(page, 1));
        } finally {
            Libc.close(file.descriptor);
        }
    }

    /** Takes the lock, or returns false at once if another holds it. */
    public boolean tryLock(long number) throws IOException {
        return tryLock(number, 1);
    }

    /** Takes that many locks, or none if another holds one of them. */
    public boolean tryLock(long first, long count) throws IOException {
        return isGranted(control(F_OFD_SETLK, F_WRLCK, first, count));
    }

    /** Takes any one of the locks from {@code first} on, or returns false if others hold all {@code count}. */
    public boolean tryLockAny(long first, int count) throws IOException {
        int start = ThreadLocalRandom.current().nextInt(count);
        for (int tried = 0; tried < count; tried++) {
            if (tryLock(first + (start + tried) % count)) {
                return true;
            }
        }
        return false;
    }

    /** Takes that many locks in shared mode, or returns false if another holds one of them exclusively. */
    public boolean tryShare(long first, long count) throws IOException {
        return isGranted(control(F_OFD_SETLK, F_RDLCK, first, count));
    }

    /** Releases that many locks. The count must be at least 1. */
    public void unlock(long first, long count) throws IOException {
        checked(control(F_OFD_SETLK, F_UNLCK, first, count));
    }

    private boolean isGranted(int result) throws IOException {
        return result != -Libc.EAGAIN && result != -Libc.EACCES && checked(result) == 0;
    }

    /** Takes the lock, or returns false if another still holds it after {@code patience}. */
    public boolean lock(long number, Duration patience) throws IOException {
        long start = System.nanoTime();
        while (!tryLock(number)) {
            if (System.nanoTime() - start >= patience.toNanos()) {
                return false;
            }
            LockSupport.parkNanos(RETRY.toNanos());
        }
        return true;
    }

    /** Whether another holds the lock. The check itself takes no lock. */
    public boolean isHeld(long number) throws IOException {
        return findHeld(number, 1) >= 0;
    }

    /** The number of any lock in the range that another holds or shares, or -1. A count of 0 means to the end. */
    public long findHeld(long first, long count) throws IOException {
        checked(control(F_OFD_GETLK, F_WRLCK, first, count));
        return range.get(JAVA_SHORT, TYPE) == F_UNLCK ? -1 : range.get(JAVA_LONG, START);
    }

    private int control(int command, short type, long start, long length) {
        range.fill((byte) 0);
        range.set(JAVA_SHORT, TYPE, type);
        range.set(JAVA_LONG, START, start);
        range.set(JAVA_LONG, LENGTH, length);
        return Libc.fcntl(state, descriptor, command, range);
    }

    private int checked(int result) throws IOException {
        if (result < 0) {
            throw new FileSystemException(path.toString(), null, Libc.describe(-result));
        }
        return result;
    }

    @Override
    public void close() {
        if (descriptor >= 0) {
            // A child process that is just being spawned shares the open file, and would keep the locks briefly.
            control(F_OFD_SETLK, F_UNLCK, 0, 0);
            Libc.close(descriptor);
            descriptor = -1;
        }
    }
}
