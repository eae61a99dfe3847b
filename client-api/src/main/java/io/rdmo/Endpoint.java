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
 * <p>Over a {@linkplain Rdmo#connect connection}, a call or a commit returns once the worker has queued it, which takes a
 * round trip. To stream, use {@linkplain #batch batches}, or {@link #pipelineAtRiskOfLoss}. A native payload of 256 KiB
 * or more, outside a batch, is not copied: the worker reads it by RMA.
 */
public final class Endpoint extends Requests implements AutoCloseable {
    private final Batch batch;

    Endpoint(Stream stream, Rdmo rdmo) {
        super(stream);
        stream.onClose = () -> rdmo.forget(this);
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

    /**
     * {@return whether a flush would find nothing to wait for and no refusal to report} It does not wait. A new writer
     * learns from it whether an earlier one has left anything unanswered.
     */
    public boolean isSettled() {
        stream.owner.enter();
        try {
            return stream.flushes.isSettled();
        } finally {
            exit();
        }
    }

    /**
     * Lets calls and commits return before a remote worker has queued them, which saves a round trip for each. This
     * process then holds up to 4 MiB of batches, and <b>loses them if it dies</b> before a flush or {@link #close} has
     * returned. None is ever applied twice, so a producer that resumes from its {@link #checkpoint} stays exact. On a
     * directory it changes nothing.
     *
     * @return this
     */
    public Endpoint pipelineAtRiskOfLoss() {
        stream.owner.enter();
        try {
            stream.pipeline();
            return this;
        } finally {
            exit();
        }
    }

    /**
     * Sets how long a call with no timeout of its own waits for room in the backlog, and for a remote worker to queue it.
     * It starts at 30 seconds. A batch that is on its way to a remote worker is given at least 2.
     */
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
        writer.endGrowth();
        return batch;
    }

    /**
     * Waits for a flush that {@link #startFlush} returned, and answers as {@link #flush} does. Any number may be
     * in flight, and they may be awaited in any order, and more than once. Each throws for the refusals before it that no
     * earlier flush has reported, even if a later flush has.
     *
     * <p>The worker counts refusals apart for the latest 16 flushes that have any unreported, and older ones together.
     * Every flush from the first of those refusals to the last then throws for them all, and says so.
     *
     * @throws IllegalArgumentException if that sequence is seen not to be a flush of this writer, or if 1,024 later
     *     flushes have reported refusals, after which its answer is no longer kept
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
     * @throws UnknownOutcomeException if it {@linkplain #pipelineAtRiskOfLoss pipelines}, and the worker has not queued
     *     every batch within the enqueue timeout, or if its files are damaged; it is closed all the same
     */
    @Override
    public void close() {
        if (stream.owner.end()) {
            stream.close();
        }
    }

    @Override
    void enter() {
        if (stream.owner.enter() && !stream.isBatchEmpty()) {
            throw new IllegalStateException("endpoint " + name() + " has a batch under way: commit or close it first");
        }
        stream.beginCall();
    }

    @Override
    long added() {
        try {
            return stream.enqueueCall();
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
