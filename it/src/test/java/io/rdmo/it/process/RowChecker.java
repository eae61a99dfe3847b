package io.rdmo.it.process;

import static io.rdmo.it.process.OtherOps.ROWS;
import static io.rdmo.it.process.OtherOps.ROW_BYTES;

import io.rdmo.UnavailableException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;

/**
 * Reads the rows of {@link OtherOps} on a thread of its own until it is closed, which throws if it ever accepted a row
 * that was torn, older than the last, or changed under the same version.
 */
final class RowChecker implements AutoCloseable {
    private static final long REST_NANOS = 200_000;

    private final OtherOps others;
    private final long[] versions = new long[ROWS];
    private final long[] stamps = new long[ROWS];
    private final FutureTask<Void> task = new FutureTask<>(this::run, null);
    private volatile boolean closed;
    private long versionsSeen;

    RowChecker(OtherOps others) {
        this.others = others;
        Thread.ofPlatform().name("row-checker").daemon().start(task);
    }

    private void run() {
        while (!closed) {
            LockSupport.parkNanos(sweep() == 0 ? REST_NANOS : 10 * REST_NANOS);
        }
    }

    /** Checks each row, and returns how many could not be read just now. */
    synchronized int sweep() {
        int unreadable = 0;
        long[] words = new long[ROW_BYTES / Long.BYTES];
        for (int row = 0; row < ROWS; row++) {
            try {
                long version = others.guard(row)
                        .read(others.table, (long) row * ROW_BYTES, MemorySegment.ofArray(words), Duration.ZERO);
                accept(row, version, words);
            } catch (UnavailableException beingWritten) {
                unreadable++;
            }
        }
        return unreadable;
    }

    private void accept(int row, long version, long[] words) {
        boolean isNew = version > versions[row];
        if (Arrays.stream(words).anyMatch(word -> word != words[0])
                || version < versions[row]
                || isNew == (words[0] == stamps[row])) {
            throw new AssertionError("row %d was %d at version %d, and is %s at version %d"
                    .formatted(row, stamps[row], versions[row], Arrays.toString(words), version));
        }
        versionsSeen += isNew ? 1 : 0;
        versions[row] = version;
        stamps[row] = words[0];
    }

    /** As the last sweep found them: each raises its guard by two. */
    synchronized long scatters() {
        return Arrays.stream(versions).sum() / 2;
    }

    synchronized long versionsSeen() {
        return versionsSeen;
    }

    @Override
    public void close() throws ExecutionException, InterruptedException {
        closed = true;
        task.get();
    }
}
