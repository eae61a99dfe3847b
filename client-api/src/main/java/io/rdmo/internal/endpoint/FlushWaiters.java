package io.rdmo.internal.endpoint;

import io.rdmo.internal.backend.BatchSink;
import java.util.Comparator;
import java.util.NavigableSet;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.locks.LockSupport;

/**
 * The threads that wait for flushes of a shared endpoint. Flushes are answered in order, so only the thread with the
 * oldest flush watches the worker. The others sleep, and each thread that leaves wakes the next.
 */
final class FlushWaiters {
    private record Waiter(long flush, Thread thread) {}

    private final BatchSink sink;

    private final NavigableSet<Waiter> waiters = new ConcurrentSkipListSet<>(
            Comparator.comparingLong(Waiter::flush).thenComparingLong(waiter -> waiter.thread.threadId()));

    FlushWaiters(BatchSink sink) {
        this.sink = sink;
    }

    /** Returns once the flush may have its answer, or after that long, or if the thread is interrupted. */
    void await(long flush, long nanos) {
        long start = System.nanoTime();
        Waiter self = new Waiter(flush, Thread.currentThread());
        waiters.add(self);
        try {
            for (long left = nanos;
                    left > 0 && !self.thread.isInterrupted();
                    left = nanos - (System.nanoTime() - start)) {
                if (waiters.lower(self) == null) {
                    sink.watchApplied(flush, left);
                    return;
                }
                LockSupport.parkNanos(this, left);
            }
        } finally {
            waiters.remove(self);
            Waiter next = waiters.higher(self);
            if (next != null) {
                LockSupport.unpark(next.thread);
            }
        }
    }
}
