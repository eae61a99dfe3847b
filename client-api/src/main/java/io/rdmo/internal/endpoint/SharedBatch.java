package io.rdmo.internal.endpoint;

import io.rdmo.internal.request.BatchLayout;
import io.rdmo.internal.request.BatchWriter;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One thread's batch on a shared endpoint. The thread builds it in a buffer, without the endpoint's lock, and each
 * commit copies the buffer into the queue. Only the thread that holds {@link #owner} uses the batch.
 */
public final class SharedBatch {
    public final EndpointLock owner;
    public final BatchWriter writer = new BatchWriter();
    public final AskedResults asked = new AskedResults();

    /** The public {@code Batch} that wraps this batch, kept so that opening a batch allocates nothing. */
    public @Nullable Object handle;

    private final SharedSession session;
    private @Nullable ThreadState thread;
    long checkpoint = BatchLayout.NO_CHECKPOINT;
    boolean hasFence;

    SharedBatch(SharedSession session, String endpoint) {
        this.session = session;
        owner = new EndpointLock(endpoint);
    }

    void openFor(ThreadState opener) {
        thread = opener;
        opener.openBatch = this;
    }

    public void setCheckpoint(long latest) {
        checkpoint = latest;
    }

    public boolean isEmpty() {
        return writer.count() == 0 && checkpoint == BatchLayout.NO_CHECKPOINT;
    }

    /** Called before each request. A fence that the thread set on the endpoint goes to the batch's first request. */
    public void beginRequest() {
        if (Objects.requireNonNull(thread).isFenceWaiting && writer.count() == 0) {
            writer.fence();
        }
        hasFence |= writer.isFenceWaiting();
    }

    /** Returns the last sequence, or {@link SharedSession#FULL} if there is no room and the caller may not wait. */
    public long commit(boolean addsFlush, @Nullable FlushTerms terms, Duration timeout, boolean waits) {
        long last = session.commit(this, addsFlush, terms, timeout, waits);
        if (last != SharedSession.FULL) {
            asked.clear();
            // A fence at the batch's end outlives the batch. The thread's own fence is used up if there was a request.
            ThreadState own = Objects.requireNonNull(thread);
            own.isFenceWaiting = writer.isFenceWaiting() || (own.isFenceWaiting && writer.count() == 0);
            clear();
        }
        return last;
    }

    /** Discards what is not committed. A second call does nothing, since the batch may by then be another thread's. */
    public void close() {
        if (owner.isHeldByThisThread()) {
            Objects.requireNonNull(thread).openBatch = null;
            thread = null;
            clear();
            session.closeBatch(this);
        }
    }

    private void clear() {
        asked.discard();
        writer.clear();
        writer.dropFence();
        checkpoint = BatchLayout.NO_CHECKPOINT;
        hasFence = false;
    }
}
