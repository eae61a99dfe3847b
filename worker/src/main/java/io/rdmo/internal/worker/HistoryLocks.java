package io.rdmo.internal.worker;

import io.rdmo.internal.os.LockFile;
import io.rdmo.internal.store.TargetStore;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * Lets a reader of history ask retention to wait. The target's lock file has a lock for each journal file: readers
 * share it, and retention takes it exclusively. A reader needs no write permission, and its locks go when it dies. One
 * thread uses an instance.
 */
public final class HistoryLocks implements AutoCloseable {
    /** The lock of journal file 0, which lies above the locks of every endpoint. */
    private static final long FIRST = 7L << 60;

    private static final Duration PATIENCE = Duration.ofSeconds(2);

    private final LockFile locks;

    private HistoryLocks(LockFile locks) {
        this.locks = locks;
    }

    /** Locks every file, unless a worker is stuck in the middle of expiring one. Then nothing expires anyway. */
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

    /** Unlocks the journal files before the given number, which the reader has finished with. */
    public void releaseBefore(int number) throws IOException {
        if (number > 0) {
            locks.unlock(FIRST, number);
        }
    }

    /** Locks a file for retention, so new readers wait until {@link #close}. Returns false if a reader has it. */
    public boolean take(int number) throws IOException {
        return locks.tryLock(FIRST + number);
    }

    /** Whether any reader of history is running. A reader may still need a file that it has mapped. */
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
