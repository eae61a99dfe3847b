package io.rdmo;

import io.rdmo.internal.request.BatchLayout;
import io.rdmo.internal.request.BatchWriter;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Requests that are enqueued all or not at all, with a checkpoint if you give one. It holds up to 8 MiB of payload; 64
 * to 256 KiB is the fastest. Only the thread that called {@link Endpoint#batch} may use it.
 *
 * <p>The batch of a {@linkplain Target#sharedEndpoint shared} endpoint gets its sequences when it is committed, so its
 * ops return 0.
 */
public final class Batch extends Requests implements AutoCloseable {
    final OwningThread owner;

    // The batch of a shared endpoint is built apart, and copied into the stream's at each commit. Only it uses these.
    private @Nullable Caller caller;
    private long checkpoint = BatchLayout.NO_CHECKPOINT;
    private boolean hasFence;

    Batch(Stream stream) {
        super(stream, stream.batch, null, null);
        owner = stream.owner;
    }

    Batch(Stream stream, SharedStream shared) {
        super(stream, new BatchWriter(), shared, null);
        owner = new OwningThread(stream.name());
    }

    void openFor(Caller opener) {
        caller = opener;
        opener.openBatch = this;
    }

    /**
     * Stores a number of the caller's with this batch, such as how much of its input the batch completes. After a
     * crash, {@link Endpoint#checkpoint} says where to resume.
     *
     * @throws IllegalArgumentException if it is negative
     */
    public void checkpoint(long checkpoint) {
        owner.requireHolder();
        if (checkpoint < 0) {
            throw new IllegalArgumentException("a checkpoint cannot be negative, and this is " + checkpoint);
        }
        if (shared != null) {
            this.checkpoint = checkpoint;
        } else {
            stream.setCheckpoint(checkpoint);
        }
    }

    /** {@return the number of requests added and not yet committed} */
    public int size() {
        owner.requireHolder();
        return writer.count();
    }

    /**
     * Enqueues what has been added. The batch is then empty, and takes more.
     *
     * @throws UnavailableException if nothing could be enqueued; the batch is as it was, and may be committed again
     * @throws UnknownOutcomeException if it is not known whether the batch was enqueued; the endpoint is closed
     */
    public void commit() {
        commit(true);
    }

    /**
     * Commits, unless that would have to wait for room in the backlog. It throws as {@link #commit} does.
     *
     * @return false if there is no room; the batch is as it was, and may be committed later
     */
    public boolean tryCommit() {
        return commit(false);
    }

    /** Discards what has not been committed, and frees the endpoint for other threads. */
    @Override
    public void close() {
        if (shared != null) {
            // Once closed, it may already be another thread's batch.
            if (owner.isHeldByThisThread()) {
                Objects.requireNonNull(caller).openBatch = null;
                caller = null;
                clearCopy();
                shared.closeBatch(this);
            }
        } else if (owner.isHeld()) {
            owner.requireHolder();
            stream.discard();
            owner.release();
        }
    }

    /** Only for the batch of a shared endpoint. */
    boolean isEmpty() {
        return writer.count() == 0 && checkpoint == BatchLayout.NO_CHECKPOINT;
    }

    boolean hasFence() {
        return hasFence;
    }

    long checkpoint() {
        return checkpoint;
    }

    private boolean commit(boolean waits) {
        owner.requireHolder();
        if (shared != null) {
            return isEmpty() || commitCopy(shared, false, stream.enqueueTimeout, waits) != FULL;
        } else if (stream.isBatchEmpty()) {
            return true;
        } else if (!waits && !stream.hasRoom(writer.length(), 0)) {
            return false;
        }
        stream.enqueue();
        return true;
    }

    private long commitCopy(SharedStream into, boolean addsFlush, Duration timeout, boolean waits) {
        long last = into.commit(this, addsFlush, timeout, waits);
        if (last != FULL) {
            // A fence at the batch's end outlives it, and the thread's own has been used if there was a request.
            Caller own = Objects.requireNonNull(caller);
            own.isFenceWaiting = writer.isFenceWaiting() || (own.isFenceWaiting && writer.count() == 0);
            clearCopy();
        }
        return last;
    }

    private void clearCopy() {
        writer.clear();
        writer.dropFence();
        checkpoint = BatchLayout.NO_CHECKPOINT;
        hasFence = false;
    }

    @Override
    boolean enter(long bytes) {
        owner.requireHolder();
        if (caller != null) {
            if (caller.isFenceWaiting && writer.count() == 0) {
                writer.fence();
            }
            hasFence |= writer.isFenceWaiting();
        }
        return true;
    }

    @Override
    long added() {
        return shared != null ? 0 : stream.sequence() + writer.count();
    }

    @Override
    void addFence() {
        owner.requireHolder();
        writer.fence();
    }

    @Override
    long enqueueFlush() {
        owner.requireHolder();
        return shared != null ? commitCopy(shared, true, stream.enqueueTimeout, true) : stream.startFlush();
    }

    @Override
    void flushAndWait(Duration timeout) {
        owner.requireHolder();
        if (shared != null) {
            long start = System.nanoTime();
            shared.awaitOwnFlush(commitCopy(shared, true, timeout, true), timeout, start);
        } else {
            stream.flush(timeout);
        }
    }

    @Override
    UnknownOutcomeException failWrite(InternalError fault) {
        return shared != null ? shared.failWrite(fault) : stream.failWrite(fault);
    }

    @Override
    boolean lend(MemorySegment payload, int place) {
        return false;
    }

    @Override
    void exit() {}
}
