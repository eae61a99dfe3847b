package io.rdmo;

import io.rdmo.internal.os.LockFile;
import io.rdmo.internal.queue.QueueWriter;
import io.rdmo.internal.request.BatchWriter;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.Waits;
import java.io.IOException;
import java.time.Duration;
import java.util.function.BooleanSupplier;

/** An open endpoint: the batch being built, and its way into the queue. Only its {@link Owner} uses it. */
final class Stream {
    private static final int FLUSH_BYTES = 8;

    final Target target;
    final long id;
    final Owner owner;
    final BatchWriter batch = new BatchWriter();
    final Flushes flushes;
    Duration enqueueTimeout = Duration.ofSeconds(30);

    private final EndpointStore store;
    private final LockFile lock;
    private final Counters counters;
    private final QueueWriter queue;
    private final BooleanSupplier hasRoom = this::hasRoom;
    private long checkpoint;
    private long neededVolume;

    /** Whether a fence was waiting when the batch began. It outlives the batch, if that is discarded. */
    private boolean startedFenced;

    /** Read from the worker's cache line only when the backlog looks full. */
    private long appliedVolume;

    private Stream(Target target, EndpointStore store, LockFile lock, Counters counters) throws IOException {
        this.target = target;
        this.store = store;
        this.lock = lock;
        this.counters = counters;
        id = counters.id();
        owner = new Owner(store.name());
        flushes = new Flushes(store, counters);
        queue = new QueueWriter(store, counters);
        checkpoint = queue.checkpoint();
        try {
            store.announce();
        } catch (IOException e) {
            queue.close();
            throw e;
        }
    }

    static Stream open(Target target, EndpointStore store, boolean unnamed) throws IOException {
        LockFile lock = store.lockAsWriter(unnamed);
        Counters counters = null;
        try {
            counters = store.counters();
            return new Stream(target, store, lock, counters);
        } catch (IOException | RuntimeException e) {
            if (counters != null) {
                counters.close();
            }
            lock.close();
            throw e;
        }
    }

    String name() {
        return store.name();
    }

    long sequence() {
        return queue.sequence();
    }

    long enqueuedCheckpoint() {
        return queue.checkpoint();
    }

    void setCheckpoint(long latest) {
        checkpoint = latest;
    }

    boolean isBatchEmpty() {
        return batch.count() == 0 && checkpoint == queue.checkpoint();
    }

    /** Fences the next request to reach the queue, however many are discarded first. The batch must be empty. */
    void fenceNextEnqueued() {
        startedFenced = true;
        batch.fence();
    }

    /** Drops the batch, with its checkpoint and its own fences. */
    void discard() {
        batch.clear();
        checkpoint = queue.checkpoint();
        batch.dropFence();
        if (startedFenced) {
            batch.fence();
        }
    }

    /** Enqueues the batch, and returns its last sequence. */
    long enqueue() {
        reserve(batch.length(), enqueueTimeout);
        return write();
    }

    long enqueueWithFlush(Duration timeout) {
        reserve(batch.length() + FLUSH_BYTES, timeout);
        return writeWithFlush();
    }

    private long writeWithFlush() {
        batch.addFlush();
        long sequence = write();
        flushes.started(sequence);
        return sequence;
    }

    void flush(Duration timeout) {
        long spentNanos = reserve(batch.length() + FLUSH_BYTES, timeout);
        flushes.await(writeWithFlush(), timeout, spentNanos);
    }

    /** Returns how many nanoseconds it waited for room in the backlog. */
    private long reserve(int length, Duration timeout) {
        // A batch that is larger than the limit goes in once it would be alone.
        neededVolume =
                queue.volume() + Math.min(0, length - store.target().control().backlogLimit());
        long spentNanos = appliedVolume < neededVolume ? awaitRoom(timeout) : 0;
        try {
            queue.reserve(length);
        } catch (IOException e) {
            throw new UnavailableException(new IOException("nothing was enqueued: " + Disk.explain(e), e));
        }
        return spentNanos;
    }

    private long awaitRoom(Duration timeout) {
        long start = System.nanoTime();
        if (!counters.signal().await(hasRoom, Waits.SPIN_NANOS, Waits.nanos(timeout))) {
            throw new UnavailableException("nothing was enqueued: " + Waits.gaveUp(timeout) + " for room in the "
                    + backlogLimit() + " backlog of " + store + ": " + flushes.whyWaiting());
        }
        return System.nanoTime() - start;
    }

    private String backlogLimit() {
        long limit = store.target().control().backlogLimit();
        return limit % (1 << 20) == 0 ? (limit >> 20) + " MiB" : limit + "-byte";
    }

    private boolean hasRoom() {
        appliedVolume = counters.appliedVolume();
        return appliedVolume >= neededVolume;
    }

    private long write() {
        try {
            queue.write(batch, flushes.told(), checkpoint);
        } catch (RuntimeException | Error e) {
            // Only the queue itself now knows whether it has the batch, and the next writer reads that from it.
            queue.abandon();
            owner.end();
            close();
            throw new IllegalStateException(
                    store + " failed in a write, and is closed: open it again, and see from"
                            + " its sequence whether the batch was enqueued",
                    e);
        }
        batch.clear();
        startedFenced = batch.isFenceWaiting();
        store.target().ringEngine();
        return queue.sequence();
    }

    void close() {
        try (lock;
                counters) {
            queue.close();
        }
    }
}
