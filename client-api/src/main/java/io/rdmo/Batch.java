package io.rdmo;

import java.lang.foreign.MemorySegment;

/**
 * Many requests and one write to the queue: they are enqueued all or not at all. It holds up to 8 MiB of payload; 64
 * to 256 KiB is the fastest. Only the thread that called {@link Endpoint#batch} may use it.
 */
public final class Batch extends Requests implements AutoCloseable {
    Batch(Stream stream) {
        super(stream);
    }

    /**
     * Stores a number of the caller's with this batch, such as how much of its input the batch completes. After a
     * crash, {@link Endpoint#checkpoint} says where to resume.
     *
     * @throws IllegalArgumentException if it is negative
     */
    public void checkpoint(long checkpoint) {
        enter();
        if (checkpoint < 0) {
            throw new IllegalArgumentException("a checkpoint cannot be negative, and this is " + checkpoint);
        }
        stream.setCheckpoint(checkpoint);
    }

    /** {@return the number of requests added and not yet committed} */
    public int size() {
        enter();
        return writer.count();
    }

    /**
     * Enqueues what has been added. The batch is then empty, and takes more.
     *
     * @throws UnavailableException if nothing could be enqueued; the batch is as it was, and may be committed again
     * @throws UnknownOutcomeException if it is not known whether the batch was enqueued; the endpoint is closed
     */
    public void commit() {
        enter();
        if (!stream.isBatchEmpty()) {
            stream.enqueue();
        }
    }

    /** Discards what has not been committed, and frees the endpoint for other threads. */
    @Override
    public void close() {
        if (stream.owner.isHeld()) {
            enter();
            stream.discard();
            stream.owner.release();
        }
    }

    @Override
    void enter() {
        stream.owner.requireHolder();
    }

    @Override
    long added() {
        return stream.sequence() + writer.count();
    }

    @Override
    void addFence() {
        writer.fence();
    }

    @Override
    boolean lend(MemorySegment payload, int place) {
        return false;
    }

    @Override
    void exit() {}
}
