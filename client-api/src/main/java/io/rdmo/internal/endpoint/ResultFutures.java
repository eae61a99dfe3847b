package io.rdmo.internal.endpoint;

import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Completes the futures of an endpoint's results, in the order of their requests, on a thread that runs only while
 * there are any. No caller's thread runs a callback here, since it may be holding the endpoint.
 */
final class ResultFutures {
    private static final long IDLE_MILLIS = 1000;
    private static final long WAIT_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    /** Bounds a close, since a callback may be blocked, even on the endpoint that is closing. */
    private static final long DRAIN_NANOS = TimeUnit.SECONDS.toNanos(1);

    private record Watched(long sequence, PendingResult result) {}

    private final Results results;

    // Guarded by this object's monitor.
    private final Queue<Watched> watched = new PriorityQueue<>(Comparator.comparingLong(Watched::sequence));
    private @Nullable Thread thread;
    private boolean isCompleting;

    ResultFutures(Results results) {
        this.results = results;
    }

    void watch(PendingResult result) {
        Watched entry = new Watched(result.sequence(), result);
        synchronized (this) {
            watched.add(entry);
            if (thread == null) {
                thread = Thread.ofPlatform()
                        .name("rdmo-results")
                        .daemon()
                        .inheritInheritableThreadLocals(false)
                        .start(this::run);
            } else if (watched.size() == 1) {
                notifyAll();
            }
        }
    }

    /** Whether slots will become free while the calling thread waits. */
    synchronized boolean willFreeSlots() {
        return (isCompleting || !watched.isEmpty()) && !Thread.currentThread().equals(thread);
    }

    /** Gives futures time to collect those of the results that have come, which the next writer would get again. */
    void drain(List<PendingResult> outstanding) {
        long start = System.nanoTime();
        for (PendingResult result : outstanding) {
            while (result.isDueToFuture() && willFreeSlots() && System.nanoTime() - start < DRAIN_NANOS) {
                LockSupport.parkNanos(this, Results.NAP_NANOS);
            }
        }
    }

    private void run() {
        for (Watched oldest = take(); oldest != null; oldest = take()) {
            long seen = results.knownApplied();
            if (oldest.result.isDone()) {
                oldest.result.arrive();
            } else if (oldest.result.sequence() == oldest.sequence && awaitProgress(oldest, seen)) {
                // A result whose batch has been taken back is watched again once it is enqueued or discarded.
                putBack(oldest);
            }
        }
    }

    /** Waits for any progress, since an older request may get its future meanwhile. Returns false if none can come. */
    private boolean awaitProgress(Watched oldest, long seen) {
        try {
            results.awaitRun(Math.min(oldest.sequence, seen + 1), WAIT_NANOS);
            return true;
        } catch (RuntimeException unanswerable) {
            oldest.result.close();
            return false;
        }
    }

    private synchronized void putBack(Watched entry) {
        watched.add(entry);
    }

    private synchronized @Nullable Watched take() {
        isCompleting = false;
        try {
            for (long start = System.nanoTime(); watched.isEmpty(); ) {
                long left = IDLE_MILLIS - TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start);
                if (left <= 0) {
                    thread = null;
                    return null;
                }
                wait(left);
            }
        } catch (InterruptedException fromCallback) {
            return take();
        }
        // A callback may have left the flag set, which would turn every wait into a spin.
        Thread.interrupted();
        isCompleting = true;
        return watched.remove();
    }
}
