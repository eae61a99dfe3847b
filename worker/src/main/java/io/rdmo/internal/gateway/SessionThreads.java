package io.rdmo.internal.gateway;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * A limited share of the gateway's pool of threads. Tasks beyond the limit wait in order, and are dropped once the pool
 * has been shut down. The JDK's own bounded pool would start a new thread while others are idle.
 */
final class SessionThreads implements Executor {
    private final ExecutorService pool;
    private final Executor parent;
    private final int limit;
    private final Queue<Runnable> waiting = new ArrayDeque<>();
    private int running;
    private volatile boolean isContended;

    SessionThreads(ExecutorService pool, int limit) {
        this(pool, pool, limit);
    }

    private SessionThreads(ExecutorService pool, Executor parent, int limit) {
        this.pool = pool;
        this.parent = parent;
        this.limit = limit;
    }

    /** Returns a share of this share. */
    SessionThreads atMost(int threads) {
        return new SessionThreads(pool, this, threads);
    }

    /** Whether tasks are waiting for a thread. */
    boolean isContended() {
        return isContended;
    }

    @Override
    public void execute(Runnable task) {
        synchronized (this) {
            waiting.add(task);
            if (running == limit) {
                isContended = true;
                return;
            }
            running++;
        }
        try {
            parent.execute(this::drain);
        } catch (RejectedExecutionException | OutOfMemoryError noThread) {
            // The task stays in line for the next thread that is free, or can be started.
            leave();
        }
    }

    private void drain() {
        try {
            for (Runnable task; (task = next()) != null; ) {
                task.run();
            }
        } catch (RuntimeException | Error e) {
            leave();
            throw e;
        }
    }

    private synchronized @Nullable Runnable next() {
        Runnable task = pool.isShutdown() ? null : waiting.poll();
        running -= task == null ? 1 : 0;
        isContended &= !waiting.isEmpty();
        return task;
    }

    private synchronized void leave() {
        running--;
    }
}
