package io.rdmo.internal.queue;

import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs one writer's preparations off the writer's thread. All the writers of a process share a few threads, which
 * exist only while one of those writers is active. Thread-safe, and no method waits for a preparation.
 */
final class Preparer implements AutoCloseable {
    /** Twice the streams of one target, each of which keeps a thread for as long as a whole file takes. */
    static final int THREADS = 8;

    // Guarded by the class's lock.
    private static @Nullable ScheduledThreadPoolExecutor shared;
    private static int users;

    private final Runnable preparation;
    private final BooleanSupplier review;

    // Both are null while the writer is quiet.
    private @Nullable ScheduledThreadPoolExecutor pool;
    private @Nullable Future<?> reviews;

    /** The requests that no finished preparation has answered. While there are any, one task is queued or running. */
    private int requests;

    private boolean isClosed;

    /** @param review runs every second after a request, until it returns false to say that the writer is quiet */
    Preparer(Runnable preparation, BooleanSupplier review) {
        this.preparation = preparation;
        this.review = review;
    }

    /** Has the preparation run soon. Returns false if no thread can run it. */
    synchronized boolean request() {
        if (isClosed) {
            return false;
        }
        try {
            if (pool == null) {
                pool = acquirePool();
                // Each later request would otherwise start a thread, on the writer's path.
                pool.execute(pool::prestartAllCoreThreads);
                reviews = pool.scheduleWithFixedDelay(this::review, 1, 1, TimeUnit.SECONDS);
            }
            if (requests++ == 0) {
                pool.execute(this::prepare);
            }
            return true;
        } catch (OutOfMemoryError noThread) {
            // The writer prepares for itself from now on.
            close();
            return false;
        }
    }

    private void prepare() {
        int answered;
        synchronized (this) {
            answered = requests;
        }
        try {
            preparation.run();
        } finally {
            synchronized (this) {
                requests -= answered;
                if (requests > 0 && pool != null) {
                    // At the back of the line, so that one writer cannot keep a thread from the others.
                    pool.execute(this::prepare);
                }
            }
        }
    }

    private void review() {
        // A review would wait for the running preparation, and so take a second thread.
        if (isIdle() && !review.getAsBoolean()) {
            synchronized (this) {
                if (isIdle()) {
                    leavePool();
                }
            }
        }
    }

    /** Whether every request has been answered. */
    synchronized boolean isIdle() {
        return requests == 0;
    }

    private void leavePool() {
        if (reviews != null) {
            reviews.cancel(false);
            reviews = null;
        }
        if (pool != null) {
            releasePool(pool);
            pool = null;
        }
    }

    private static synchronized ScheduledThreadPoolExecutor acquirePool() {
        if (shared == null) {
            shared = new ScheduledThreadPoolExecutor(
                    THREADS,
                    Thread.ofPlatform()
                            .name("rdmo-queue")
                            .daemon()
                            .inheritInheritableThreadLocals(false)
                            .factory());
            shared.setRemoveOnCancelPolicy(true);
        }
        users++;
        return shared;
    }

    private static synchronized void releasePool(ScheduledThreadPoolExecutor pool) {
        if (--users == 0) {
            pool.shutdown();
            shared = null;
        }
    }

    /** A preparation that was requested earlier may still run. */
    @Override
    public synchronized void close() {
        isClosed = true;
        leavePool();
    }
}
