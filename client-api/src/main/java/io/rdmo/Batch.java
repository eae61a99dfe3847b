package io.rdmo;

import io.rdmo.internal.endpoint.EndpointLock;
import io.rdmo.internal.endpoint.EndpointSession;
import io.rdmo.internal.endpoint.SharedBatch;
import io.rdmo.internal.endpoint.SharedSession;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Requests that are enqueued all or not at all, with a checkpoint if you give one. It holds up to 8 MiB of payload; 64
 * to 256 KiB is the fastest. Only the thread that called {@link Endpoint#batch} may use it.
 *
 * <p>The batch of a {@linkplain Target#sharedEndpoint shared} endpoint gets its sequences when it is committed, so its
 * ops return 0.
 */
public final class Batch extends Requests implements AutoCloseable {
    private final EndpointLock owner;

    /** Null unless the endpoint is shared. */
    private final @Nullable SharedBatch apart;

    Batch(Target target, EndpointSession session) {
        super(target, session, session.batch, null, null);
        owner = session.owner;
        apart = null;
    }

    Batch(Target target, EndpointSession session, SharedSession shared, SharedBatch apart) {
        super(target, session, apart.writer, shared, null);
        owner = apart.owner;
        this.apart = apart;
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
        if (apart != null) {
            apart.setCheckpoint(checkpoint);
        } else {
            session.setCheckpoint(checkpoint);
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
        if (apart != null) {
            apart.close();
        } else if (owner.isHeld()) {
            owner.requireHolder();
            session.discard();
            owner.release();
        }
    }

    private boolean commit(boolean waits) {
        owner.requireHolder();
        if (apart != null) {
            return apart.isEmpty() || apart.commit(false, session.enqueueTimeout, waits) != FULL;
        } else if (session.isBatchEmpty()) {
            return true;
        } else if (!waits && !session.hasRoom(writer.length(), 0)) {
            return false;
        }
        session.enqueue();
        return true;
    }

    @Override
    boolean enter(long bytes) {
        owner.requireHolder();
        if (apart != null) {
            apart.beginRequest();
        }
        return true;
    }

    @Override
    long added() {
        return shared != null ? 0 : session.sequence() + writer.count();
    }

    @Override
    void addFence() {
        owner.requireHolder();
        writer.fence();
    }

    @Override
    long enqueueFlush() {
        owner.requireHolder();
        return apart != null ? apart.commit(true, session.enqueueTimeout, true) : session.startFlush();
    }

    @Override
    void flushAndWait(Duration timeout) {
        owner.requireHolder();
        if (shared != null && apart != null) {
            long start = System.nanoTime();
            shared.awaitOwnFlush(apart.commit(true, timeout, true), timeout, start);
        } else {
            session.flush(timeout);
        }
    }

    @Override
    RuntimeException failWrite(InternalError fault) {
        return shared != null ? shared.failWrite(fault) : session.failWrite(fault);
    }

    @Override
    boolean lend(MemorySegment payload, int place) {
        return false;
    }

    @Override
    void exit() {}
}
