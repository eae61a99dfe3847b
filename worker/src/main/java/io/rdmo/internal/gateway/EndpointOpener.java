package io.rdmo.internal.gateway;

import io.rdmo.internal.protocol.BatchFrames;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.function.Supplier;

/**
 * Opens and closes one link's endpoints on other threads, because both wait for locks and the disk while the link has
 * batches to carry. The jobs of one endpoint run in order. Only the link's thread calls this class.
 */
final class EndpointOpener {
    private static final int MAX_THREADS = 8;

    private record Finished(Leases.Key endpoint, CompletableFuture<Runnable> job) {}

    private final Executor threads;
    private final Map<Leases.Key, CompletableFuture<Runnable>> lastJobs = new HashMap<>();
    private final Queue<Finished> finished = new ConcurrentLinkedQueue<>();
    private final Runnable waker;
    private int pending;

    EndpointOpener(SessionThreads shared, Runnable waker) {
        this.waker = waker;
        threads = shared.atMost(MAX_THREADS);
    }

    /** The number of jobs that {@link #complete} has yet to see. */
    int pending() {
        return pending;
    }

    /** Runs the work on another thread. The link's thread runs the work's result in {@link #complete}. */
    void submit(BatchFrames.Open open, Supplier<Runnable> work) {
        Leases.Key endpoint = new Leases.Key(open);
        CompletableFuture<Runnable> previous = lastJobs.get(endpoint);
        CompletableFuture<Runnable> job = previous == null
                ? CompletableFuture.supplyAsync(work, threads)
                : previous.handleAsync((_, _) -> work.get(), threads);
        lastJobs.put(endpoint, job);
        pending++;
        var _ = job.whenComplete((_, _) -> {
            finished.add(new Finished(endpoint, job));
            waker.run();
        });
    }

    /** Runs the completions of the jobs that have finished. */
    void complete() {
        for (Finished next; pending > 0 && (next = finished.poll()) != null; ) {
            pending--;
            lastJobs.remove(next.endpoint, next.job);
            next.job.join().run();
        }
    }

    /** Runs the action once every job has finished, unless the worker stops first. No completion runs any more. */
    void afterAll(Runnable action) {
        CompletableFuture<?>[] jobs = lastJobs.values().toArray(CompletableFuture<?>[]::new);
        var _ = CompletableFuture.allOf(jobs).whenComplete((_, _) -> action.run());
    }
}
