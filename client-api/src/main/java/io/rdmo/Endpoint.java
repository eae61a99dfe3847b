package io.rdmo;

import io.rdmo.internal.request.BatchLayout;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Objects;
import java.util.OptionalLong;

/**
 * One initiator's ordered stream of requests to one target, numbered from 1. Once a call has enqueued a request, it is
 * applied exactly once, even if this process, the worker or both are killed.
 *
 * <p>It belongs to one thread at a time. A call made while another thread is in one, or has a batch open, throws {@link
 * IllegalStateException} and changes nothing.
 *
 * <p>It may have 256 MiB enqueued and not yet applied, unless the worker has set another limit. Beyond that its calls
 * wait, and then time out.
 *
 * <p>Over a {@linkplain Rdmo#connect connection}, this process holds each batch until the worker has queued it, and
 * sends it again after a lost link. So until a flush or {@link #close} has returned, the death of this process can lose
 * the latest batches, and {@link #checkpoint} then says where to resume. A native payload of 256 KiB or more, outside a
 * batch, is not copied: the worker reads it by RMA, and the call waits for that.
 */
public final class Endpoint extends Requests implements AutoCloseable {
    private final Batch batch;
    private final Rdmo rdmo;

    Endpoint(Stream stream, Rdmo rdmo) {
        super(stream);
        this.rdmo = rdmo;
        batch = new Batch(stream);
    }

    /** {@return its name} */
    public String name() {
        return stream.name();
    }

    /** {@return the sequence of the last request enqueued, by this writer or an earlier one, or 0} */
    public long sequence() {
        stream.owner.enter();
        try {
            return stream.sequence();
        } finally {
            exit();
        }
    }

    /** {@return the last {@linkplain Batch#checkpoint checkpoint} enqueued, by this writer or an earlier one} */
    public OptionalLong checkpoint() {
        stream.owner.enter();
        try {
            long checkpoint = stream.enqueuedCheckpoint();
            return checkpoint == BatchLayout.NO_CHECKPOINT ? OptionalLong.empty() : OptionalLong.of(checkpoint);
        } finally {
            exit();
        }
    }

    /** Sets how long a call with no timeout of its own waits for room in the backlog. It starts at 30 seconds. */
    public void setEnqueueTimeout(Duration timeout) {
        stream.owner.enter();
        try {
            stream.enqueueTimeout = Objects.requireNonNull(timeout);
        } finally {
            exit();
        }
    }

    /**
     * Starts a batch, which this thread must close. While the batch holds requests, the endpoint takes none directly. The
     * same object may serve the next batch, so drop it once it is closed.
     *
     * @throws IllegalStateException if one is open
     */
    public Batch batch() {
        stream.owner.hold();
        return batch;
    }

    /**
     * Waits for a flush that {@link #startFlush} returned, and answers as {@link #flush} does. The endpoint tells its
     * latest 16 flushes apart; for an older one it gives the answer of the oldest of those. A flush that covers a refusal throws
     * even if a later one has reported it first.
     *
     * @throws IllegalArgumentException if that sequence is among the latest, and is not a flush of this writer
     */
    public void awaitFlush(long sequence, Duration timeout) {
        stream.owner.enter();
        try {
            stream.flushes.await(sequence, timeout, 0);
        } finally {
            exit();
        }
    }

    /**
     * Lets another writer open the endpoint. What was enqueued is kept, applied yet or not. An open batch is lost.
     *
     * @throws UnavailableException if a remote worker has not queued every batch within the enqueue timeout; the message
     *     says which requests may be lost, and the endpoint is closed
     */
    @Override
    public void close() {
        if (stream.owner.end()) {
            rdmo.forget(this);
            stream.close();
        }
    }

    @Override
    void enter() {
        if (stream.owner.enter() && !stream.isBatchEmpty()) {
            throw new IllegalStateException("endpoint " + name() + " has a batch under way: commit or close it first");
        }
    }

    @Override
    long added() {
        try {
            return stream.enqueue();
        } catch (UnavailableException e) {
            stream.discard();
            throw e;
        }
    }

    @Override
    void addFence() {
        stream.fenceNextEnqueued();
    }

    @Override
    boolean lend(MemorySegment payload, int place) {
        return stream.lend(payload, place);
    }

    @Override
    void exit() {
        stream.owner.exit();
    }

    @Override
    public String toString() {
        return name();
    }
}
