package io.rdmo.internal.worker;

import io.rdmo.internal.os.LockFile;
import io.rdmo.internal.store.TargetStore;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * How a reader of history asks retention to wait. The target's lock file has a lock for each journal file, which readers
 * share and retention takes. A reader needs no right to write, and one that dies holds nothing. One thread uses it.
 */
public final class HistoryLocks implements AutoCloseable {
    /** Lies above the locks of every endpoint. */
    private static final long FIRST = 7L << 60;

    private static final Duration PATIENCE = Duration.ofSeconds(2);

    private final LockFile locks;

    private HistoryLocks(LockFile locks) {
        this.locks = locks;
    }

    /** Holds every file, unless a worker has stopped in the middle of expiring one. Then nothing expires anyway. */
    public static HistoryLocks forReader(TargetStore target) throws IOException {
        LockFile locks = LockFile.observe(target.locks());
        try {
            long start = System.nanoTime();
            while (!locks.tryShare(FIRST, Integer.MAX_VALUE) && System.nanoTime() - start < PATIENCE.toNanos()) {
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(1));
            }
            return new HistoryLocks(locks);
        } catch (IOException e) {
            locks.close();
            throw e;
        }
    }

    public static HistoryLocks forRetention(TargetStore target) throws IOException {
        return new HistoryLocks(LockFile.open(target.locks()));
    }

    /** For a reader that has finished with the files before that one. */
    public void releaseBefore(int number) throws IOException {
        if (number > 0) {
            locks.unlock(FIRST, number);
        }
    }

    /** For retention: keeps new readers waiting until this is closed, or returns false if one holds that file. */
    public boolean take(int number) throws IOException {
        return locks.tryLock(FIRST + number);
    }

    /** Whether any reader is at work, who may have a file mapped that it has not finished with. */
    public static boolean hasReader(TargetStore target) throws IOException {
        try (LockFile locks = LockFile.observe(target.locks())) {
            return locks.findHeld(FIRST, Integer.MAX_VALUE) >= 0;
        }
    }

    @Override
    public void close() {
        locks.close();
    }
}
