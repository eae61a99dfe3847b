package io.rdmo.internal.backend;

import io.rdmo.internal.queue.OpenRun;
import io.rdmo.internal.request.BatchWriter;
import io.rdmo.internal.request.Ledger;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * An endpoint that is open for writing: batches go out, and progress comes back. One thread uses it at a time. Its
 * waits return false at their timeout, or if the thread is interrupted.
 */
public interface BatchSink {
    /** A payload that is still in the caller's memory, and the place in its batch that has been left for it. */
    record Loan(MemorySegment payload, int place) {}

    /** What a batch ends with, and so what its caller will wait for. */
    enum Ending {
        NO_FLUSH,
        /** A single call, which later calls may join if the batch {@link BatchWriter#isGrowing} afterwards. */
        OPEN,
        /** The caller returns once the batch is queued. */
        STARTED_FLUSH,
        /** The caller goes on to wait for the flush's answer. */
        AWAITED_FLUSH
    }

    /** Below this, a copy costs less than the round trip that a loan must wait for. */
    int SMALLEST_LOAN_BYTES = 256 << 10;

    long id();

    /** Of the last batch that was written, by this writer or an earlier one. */
    long sequence();

    long checkpoint();

    /** Whether a batch of that length may be written without a wait. */
    boolean hasRoom(int length);

    /** Throws {@link UnknownOutcome} if no more can be written, and earlier batches may not have been queued. */
    boolean awaitRoom(int length, long nanos) throws IOException;

    /** The bytes of the batches that have been written and not applied, as far as is known without a wait. */
    long backlog();

    long backlogLimit();

    /** What {@link #awaitRoom} waits for room in. */
    String describeRoom();

    /** Does all that can fail for a batch that has room. After a failure nothing has changed. */
    void reserve(BatchWriter batch, int length) throws IOException;

    /** Makes the writer of its batches. */
    default BatchWriter newBatch() {
        return new BatchWriter();
    }

    /** Makes the short way to the queue for that writer's calls, or returns null if the queue is on another host. */
    default @Nullable OpenRun newOpenRun(BatchWriter batch) {
        return null;
    }

    /** Whether the next call may join the batch that is growing. */
    default boolean mayGrow() {
        return false;
    }

    /** Enqueues the call that has joined the growing batch. It may throw as {@link #write} does. */
    default void grow(BatchWriter batch) {
        throw new IllegalStateException("only a batch in a queue on this host can grow");
    }

    /** Does the same for a flush, after which the batch takes no more. */
    default void growAndClose(BatchWriter batch) {
        throw new IllegalStateException("only a batch in a queue on this host can grow");
    }

    /** Whether it would rather have that payload as a {@link Loan}. */
    boolean borrows(MemorySegment payload);

    /** Seals and writes a reserved batch. If that throws, nobody knows whether it went in: {@link #abandon} follows. */
    void write(BatchWriter batch, long checkpoint, @Nullable Loan loan, Ending ending);

    /**
     * Follows {@link #write}, and waits until the batch is in the queue. Returns how many nanoseconds that took.
     *
     * @param spentNanos how much of the timeout the call has already spent
     * @throws UnknownOutcome if the batch may or may not be in the queue: {@link #abandon} follows
     * @throws IOException if it is not, and is now as if it had never been written
     */
    default long awaitQueued(Duration timeout, long spentNanos) throws IOException {
        return 0;
    }

    /** From now on {@link #awaitQueued} returns at once, though the batch may be only in this process's memory. */
    default void pipeline() {}

    /** Throws if no answer can come any more. */
    boolean awaitApplied(long sequence, long nanos) throws IOException;

    /**
     * Waits until {@link #awaitApplied} may have something to say, and throws nothing. Any thread may call it at any
     * time, even while another writes or closes.
     */
    void watchApplied(long sequence, long nanos);

    /** The refusals that stand, as they were no earlier than the last wait's end. */
    Ledger ledger();

    /** The caller knows of every refusal up to this sequence. */
    long told();

    void setTold(long sequence);

    /** Why a wait has not ended. Any thread may ask this, and {@link #describeRoom}. */
    String whyWaiting();

    /** Ends as if this process had died. */
    void abandon();

    /** Throws {@link UnknownOutcome} if some batches may not have reached the queue after that long. It is closed all the same. */
    void close(Duration timeout) throws UnknownOutcome;
}
