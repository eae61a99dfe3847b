package io.rdmo.internal.backend;

import io.rdmo.internal.queue.OpenRun;
import io.rdmo.internal.request.BatchWriter;
import io.rdmo.internal.request.Ledger;
import io.rdmo.internal.store.MemoFile;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * An endpoint that is open for writing: batches go out, and progress comes back. One thread uses a sink at a time.
 * Waits return false at their timeout, or if the thread is interrupted.
 */
public interface BatchSink {
    /** A payload that is still in the caller's memory, and the place in its batch that has been left for it. */
    record Loan(MemorySegment payload, int place) {}

    /** What a batch ends with, and so what its caller will wait for. */
    enum Ending {
        NO_FLUSH,
        /** A single call. Later calls may join the batch if {@link BatchWriter#isGrowing} is true afterwards. */
        OPEN,
        /** The caller returns once the batch is queued. */
        STARTED_FLUSH,
        /** The caller goes on to wait for the flush's answer. */
        AWAITED_FLUSH
    }

    /** A batch that has been written, and may not be in the queue yet. */
    interface Receipt {
        /** False for a lone flush, which is sent again for as long as it takes, and has its own answer. */
        boolean isAwaited();

        long checkpointBefore();

        /** Any thread may call it. */
        boolean isQueued();

        /**
         * Waits until the batch is queued or turned away, and returns the nanoseconds since it was written. Another
         * thread may use the sink meanwhile.
         *
         * @param spentNanos how much of the timeout the call had spent before the write
         */
        long await(Duration timeout, long spentNanos);

        /**
         * Settles the batch's outcome, once the wait for it is over.
         *
         * @throws UnknownOutcome if the batch may or may not be in the queue: call {@link #abandon}
         * @throws IOException if it is not in the queue, and it and all later batches are now as if never written
         */
        void requireQueued(Duration timeout) throws IOException;

        /** Ends the wait for a batch that an earlier receipt's failure has taken back. Call it before the next write. */
        void markRetracted();
    }

    /** Below this size, a copy costs less than the round trip that a loan must wait for. */
    int SMALLEST_LOAN_BYTES = 256 << 10;

    long id();

    /** The sequence at the end of the last batch written, by this writer or an earlier one. */
    long sequence();

    long checkpoint();

    /** Whether a batch of that length may be written without a wait. */
    boolean hasRoom(int length);

    /** Throws {@link UnknownOutcome} if no more can be written, and earlier batches may not have been queued. */
    boolean awaitRoom(int length, long nanos) throws IOException;

    /** The bytes of the batches that have been written and not applied, as far as is known without a wait. */
    long backlog();

    long backlogLimit();

    /** Names the limit that {@link #awaitRoom} is waiting on, for an error message. */
    String describeRoom();

    /** Does every step of a write that can fail. The backlog must have room. A failure changes nothing. */
    void reserve(BatchWriter batch, int length) throws IOException;

    default BatchWriter newBatch() {
        return new BatchWriter();
    }

    /** Creates the fast path to the queue for repeated calls, or returns null if the queue is on another host. */
    default @Nullable OpenRun newOpenRun(BatchWriter batch) {
        return null;
    }

    /** Whether the next call may join the batch that is growing. */
    default boolean mayGrow() {
        return false;
    }

    /** Enqueues the call that has joined the growing batch. May throw as {@link #write} does. */
    default void grow(BatchWriter batch) {
        throw new IllegalStateException("only a batch in a queue on this host can grow");
    }

    /** Enqueues the flush that has joined the growing batch, which then stops growing. */
    default void growAndClose(BatchWriter batch) {
        throw new IllegalStateException("only a batch in a queue on this host can grow");
    }

    /** Whether the sink prefers a {@link Loan} of the payload to a copy. */
    boolean borrows(MemorySegment payload);

    /** Seals and writes a reserved batch. If this throws, the outcome is unknown: call {@link #abandon}. */
    void write(BatchWriter batch, long checkpoint, @Nullable Loan loan, Ending ending);

    /** The receipt of the batch that was just written, or null if the caller need not wait for the queue. */
    default @Nullable Receipt receipt() {
        return null;
    }

    /** From now on there are no receipts, though a batch may be only in this process's memory. */
    default void pipeline() {}

    /** From now on each batch has a receipt of its own, so that further batches can be written while it is awaited. */
    default void share() {}

    /** Whether a batch that is written now would be on its way at once. */
    default boolean isConnected() {
        return true;
    }

    /** Throws if no answer can come any more. */
    boolean awaitApplied(long sequence, long nanos) throws IOException;

    /**
     * Waits until {@link #awaitApplied} may return true or throw. Never throws. Any thread may call this method at any
     * time, even while another thread writes or closes.
     */
    void watchApplied(long sequence, long nanos);

    ResultSlots results();

    /** The endpoint's memo, or null if this writer keeps none. */
    default @Nullable MemoFile memo() {
        return null;
    }

    /** The unreported refusals, at least as recent as the end of the last wait. */
    Ledger ledger();

    /** The caller knows of every refusal up to this sequence. */
    long told();

    void setTold(long sequence);

    /** Why a wait has not ended. Any thread may call this method and {@link #describeRoom}. */
    String whyWaiting();

    /** Closes the sink as if this process had died. */
    void abandon();

    /** Always closes. Throws {@link UnknownOutcome} if some batches may still not be queued at the timeout. */
    void close(Duration timeout) throws UnknownOutcome;
}
