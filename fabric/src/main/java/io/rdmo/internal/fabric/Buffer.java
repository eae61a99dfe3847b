package io.rdmo.internal.fabric;

import java.lang.foreign.MemorySegment;

/**
 * A buffer of the transmit pool, from {@link Adapter#claim}. Any number of operations may use a buffer. The buffer
 * returns to the pool once it is closed and all its operations have finished, so it can be closed as soon as the last
 * operation has started.
 */
public final class Buffer extends Operand {
    private final TransmitPool pool;
    private final MemorySegment bytes;
    private boolean claimed;
    private int inFlight;

    Buffer(TransmitPool pool, MemorySegment bytes) {
        this.pool = pool;
        this.bytes = bytes;
    }

    @Override
    public MemorySegment bytes() {
        requireClaimed();
        return bytes;
    }

    /** Ends the claim. The same object serves later claims, so close it once and forget it. */
    @Override
    public void close() {
        requireClaimed();
        claimed = false;
        recycleIfIdle();
    }

    boolean isInFlight() {
        return inFlight > 0;
    }

    void claim() {
        claimed = true;
    }

    @Override
    long descriptor(Port port) {
        requireClaimed();
        return pool.descriptor(port);
    }

    @Override
    void started() {
        inFlight++;
    }

    @Override
    void finished() {
        inFlight--;
        recycleIfIdle();
    }

    private void recycleIfIdle() {
        if (!claimed && inFlight == 0) {
            pool.recycle(this);
        }
    }

    private void requireClaimed() {
        if (!claimed) {
            throw new IllegalStateException("the buffer is closed");
        }
    }
}
