package io.rdmo;

import io.rdmo.internal.request.BatchWriter;
import io.rdmo.internal.site.Outlet;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.Waits;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** An open endpoint: the batch being built, and its way towards the queue. Only its {@link OwningThread} uses it. */
final class Stream {
    private static final int FLUSH_BYTES = 8;

    final Target target;
    final long id;
    final OwningThread owner;
    final BatchWriter batch = new BatchWriter();
    final Flushes flushes;
    Duration enqueueTimeout = Duration.ofSeconds(30);

    private final String name;
    private final Outlet outlet;
    private long sequence;
    private long checkpoint;
    private Outlet.@Nullable Loan loan;

    /** Whether a fence was waiting when the batch began. It outlives the batch, if that is discarded. */
    private boolean startedFenced;

    Stream(Target target, String name, Outlet outlet) {
        this.target = target;
        this.name = name;
        this.outlet = outlet;
        id = outlet.id();
        owner = new OwningThread(name);
        flushes = new Flushes(this, outlet);
        sequence = outlet.sequence();
        checkpoint = outlet.checkpoint();
    }

    String name() {
        return name;
    }

    long sequence() {
        return sequence;
    }

    long enqueuedCheckpoint() {
        return outlet.checkpoint();
    }

    /** Leaves the payload of a batch that is about to be enqueued where it is, or returns false if it must be copied. */
    boolean lend(MemorySegment payload, int place) {
        loan = outlet.borrows(payload) ? new Outlet.Loan(payload, place) : null;
        return loan != null;
    }

    void setCheckpoint(long latest) {
        checkpoint = latest;
    }

    boolean isBatchEmpty() {
        return batch.count() == 0 && checkpoint == outlet.checkpoint();
    }

    /** Fences the next request to reach the queue, however many are discarded first. The batch must be empty. */
    void fenceNextEnqueued() {
        startedFenced = true;
        batch.fence();
    }

    /** Drops the batch, with its checkpoint and its own fences. */
    void discard() {
        loan = null;
        batch.clear();
        checkpoint = outlet.checkpoint();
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
        flushes.started(write());
        return sequence;
    }

    void flush(Duration timeout) {
        long spentNanos = reserve(batch.length() + FLUSH_BYTES, timeout);
        flushes.await(writeWithFlush(), timeout, spentNanos);
    }

    /** Returns how many nanoseconds it waited for room in the backlog. */
    private long reserve(int length, Duration timeout) {
        try {
            long spentNanos = outlet.hasRoom(length) ? 0 : awaitRoom(length, timeout);
            outlet.reserve(length);
            return spentNanos;
        } catch (IOException e) {
            throw new UnavailableException(new IOException("nothing was enqueued: " + Failures.explain(e), e));
        }
    }

    private long awaitRoom(int length, Duration timeout) throws IOException {
        long start = System.nanoTime();
        if (!outlet.awaitRoom(length, Waits.nanos(timeout))) {
            throw new UnavailableException("nothing was enqueued: " + Waits.gaveUp(timeout) + " for room in "
                    + outlet.describeRoom() + " of " + this + ": " + outlet.whyWaiting());
        }
        return System.nanoTime() - start;
    }

    private long write() {
        try {
            outlet.write(batch, checkpoint, loan);
        } catch (RuntimeException | Error e) {
            // Only the queue itself now knows whether it has the batch, and the next writer reads that from it.
            owner.end();
            outlet.abandon();
            throw new IllegalStateException(
                    this + " failed in a write, and is closed: open it again, and see from"
                            + " its sequence whether the batch was enqueued",
                    e);
        }
        loan = null;
        batch.clear();
        startedFenced = batch.isFenceWaiting();
        sequence = outlet.sequence();
        return sequence;
    }

    void close() {
        StoreCall.run(() -> outlet.close(enqueueTimeout));
    }

    @Override
    public String toString() {
        return "endpoint " + name + " of target " + target.name();
    }
}
