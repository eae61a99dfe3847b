package io.rdmo;

import io.rdmo.internal.store.MemoFile;
import java.lang.foreign.MemorySegment;
import java.util.OptionalLong;

/**
 * What an endpoint's writer leaves to the next one, besides the {@linkplain Endpoint#checkpoint checkpoint}. It suits a
 * server that writes for clients which outlive it, and so must recognise their resends and tell them of a loss. Get it
 * from {@link Endpoint#memo}. One thread at a time may use it, until its endpoint is closed.
 */
public final class Memo {
    private final MemoFile file;

    Memo(MemoFile file) {
        this.file = file;
    }

    /**
     * Returns bytes that the writer may store anything in, and that the next writer finds, even after {@code kill -9}.
     * Write a note on a request before its batch is committed, and disregard the notes beyond the checkpoint.
     *
     * <p>The bytes start as zeros, and start anew whenever they might disagree with the queue: after each {@linkplain
     * #possibleLoss possible loss}, and after a writer that asked for no memo or for another size. They have no checksum.
     */
    public MemorySegment bytes() {
        return file.bytes();
    }

    /**
     * Returns the checkpoint after which the endpoint may have lost requests that had been enqueued, or 0 if it may have
     * lost them all. Returns empty if it has lost none.
     *
     * <p>A loss is possible after a reboot, unless a worker stopped cleanly after the last writer with a memo had gone.
     * It is also possible in a {@linkplain Target#isCopy copy}, even for an endpoint that is created there, and after
     * any reboot that finds the queue cut short. Each later writer gets the same answer, until one calls
     * {@link #acknowledgeLoss}.
     */
    public OptionalLong possibleLoss() {
        return file.possibleLoss();
    }

    /** Says that whoever made the requests knows where the endpoint ends, so {@link #possibleLoss} is empty again. */
    public void acknowledgeLoss() {
        file.forgetPossibleLoss();
    }
}
