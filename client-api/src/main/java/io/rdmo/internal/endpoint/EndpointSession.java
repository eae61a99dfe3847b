package io.rdmo.internal.endpoint;

import io.rdmo.internal.backend.BatchSink;
import io.rdmo.internal.backend.BatchSink.Ending;
import io.rdmo.internal.backend.TargetBackend;
import io.rdmo.internal.backend.UnknownOutcome;
import io.rdmo.internal.ops.OpsTable;
import io.rdmo.internal.queue.OpenRun;
import io.rdmo.internal.request.BatchLayout;
import io.rdmo.internal.request.BatchWriter;
import io.rdmo.internal.request.Ledger;
import io.rdmo.internal.request.Limits;
import io.rdmo.internal.request.Operands;
import io.rdmo.internal.request.Refusal;
import io.rdmo.internal.request.ResultTable;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.Waits;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** An open endpoint's batch and sink. Guarded by its {@link EndpointLock}, or by its {@link SharedSession}'s lock. */
public final class EndpointSession {

    /** The most that a request adds to the backlog besides its body: a batch's header, its framing, and a flush. */
    private static final int MAX_OVERHEAD_BYTES = BatchLayout.HEADER_BYTES
            + 2 * BatchLayout.RECORD_HEADER_BYTES
            + Operands.MAX_BYTES
            + BatchLayout.MAX_PREFIX_BYTES;

    final TargetBackend target;
    final CallErrors errors;
    public final long id;
    public final EndpointLock owner;
    public final BatchWriter batch;
    public final FlushAnswers flushes;
    public final BatchSink sink;
    public final Results results;
    /** The results that the batch's unpublished requests ask for. */
    public final AskedResults asked = new AskedResults();

    final StandingResults standing;
    /** How far earlier writers had been told of refusals. */
    final long firstTold;

    public final @Nullable OpenRun run;
    public volatile Duration enqueueTimeout = Duration.ofSeconds(30);

    private final String name;
    private long sequence;
    private long checkpoint;
    private BatchSink.@Nullable Loan loan;

    /** Whether a fence was waiting when the batch began. Such a fence survives if the batch is discarded. */
    private boolean startedFenced;

    /** On a shared endpoint, the batches whose callers wait for the worker once they have given up the lock. */
    @Nullable
    UnconfirmedBatches unconfirmed;

    /** Tells the {@code Rdmo} that the endpoint has been closed. */
    public Runnable onClose = () -> {};

    public EndpointSession(TargetBackend target, String name, BatchSink sink, CallErrors errors) {
        this.errors = errors;
        this.target = target;
        this.name = name;
        this.sink = sink;
        batch = sink.newBatch();
        run = sink.newOpenRun(batch);
        id = sink.id();
        owner = new EndpointLock(name);
        firstTold = sink.told();
        results = new Results(this);
        standing = new StandingResults(results, sink);
        flushes = new FlushAnswers(this, null);
        sequence = sink.sequence();
        checkpoint = sink.checkpoint();
    }

    public String name() {
        return name;
    }

    /** Takes the endpoint for one call, and returns whether this thread's batch already held it. */
    public boolean enter() {
        boolean wasHeld = owner.enter();
        closeRun();
        return wasHeld;
    }

    /** Takes the endpoint for a batch, until {@link EndpointLock#release}. */
    public void hold() {
        owner.hold();
        closeRun();
        batch.endGrowth();
    }

    /** Returns whether calls have gone through the open run since it was last closed here. */
    boolean closeRun() {
        long before = sequence;
        if (run != null) {
            run.close();
            sequence = sink.sequence();
        }
        return sequence != before;
    }

    public long sequence() {
        return sequence;
    }

    /** Lends the payload to the sink for the next enqueue. Returns false if the payload must be copied instead. */
    public boolean lend(MemorySegment payload, int place) {
        loan = sink.borrows(payload) ? new BatchSink.Loan(payload, place) : null;
        return loan != null;
    }

    public void setCheckpoint(long latest) {
        checkpoint = latest;
    }

    public boolean isBatchEmpty() {
        return batch.count() == 0 && checkpoint == sink.checkpoint();
    }

    /** Fences the next request to reach the queue, however many are discarded first. The batch must be empty. */
    public void fenceNextEnqueued() {
        startedFenced = true;
        batch.fence();
    }

    void dropFence() {
        startedFenced = false;
        batch.dropFence();
    }

    /** Drops the batch, with its checkpoint and its own fences. */
    public void discard() {
        loan = null;
        asked.discard();
        eraseBatch();
        checkpoint = sink.checkpoint();
        batch.dropFence();
        if (startedFenced) {
            batch.fence();
        }
    }

    private void eraseBatch() {
        try {
            batch.discard();
        } catch (InternalError cutShort) {
            // The bytes have gone with their part of the file, and the next batch moves on from there.
        }
    }

    /** Called before a single call adds its request. */
    public void beginCall() {
        if (batch.isGrowing() && !sink.mayGrow()) {
            batch.endGrowth();
        }
        if (batch.isFenceWaiting()) {
            tellDeliveries();
        }
    }

    /** Tells the worker of the refusals that results have delivered, so that they break no later fence. */
    private void tellDeliveries() {
        try {
            if (results.hasNews) {
                tell(standing.findTold());
            }
        } catch (IOException | UncheckedIOException | InternalError damaged) {
            // The worker is told nothing, which is safe. The write that follows meets the same fault, if it lasts.
            results.hasNews = true;
        }
    }

    /** Records that the caller knows of every refusal up to that sequence. */
    void tell(long told) {
        if (told > sink.told()) {
            // A batch's header records what its caller had been told, so later calls need a new batch.
            batch.endGrowth();
            sink.setTold(told);
        }
    }

    public long enqueueCall() {
        if (batch.isGrowing()) {
            try {
                asked.claim(sequence);
                sink.grow(batch);
            } catch (RuntimeException | Error e) {
                throw failWrite(e, sequence + 1);
            }
            asked.enqueued(sequence);
            startedFenced = false;
            return ++sequence;
        }
        // While a batch is open, the next request may be that batch's.
        enqueue(owner.isHeld() ? Ending.NO_FLUSH : Ending.OPEN, enqueueTimeout);
        return sequence;
    }

    private void growByFlush() {
        batch.addFlush();
        try {
            sink.growAndClose(batch);
        } catch (RuntimeException | Error e) {
            throw failWrite(e, sequence + 1);
        }
        sequence++;
        startedFenced = batch.isFenceWaiting();
        batch.clear();
    }

    /** Enqueues the batch, and returns its last sequence. */
    public long enqueue() {
        enqueue(Ending.NO_FLUSH, enqueueTimeout);
        return sequence;
    }

    /** Enqueues the batch with a flush, whose answer is left to the caller, and returns the flush's sequence. */
    long enqueueFlush(Duration timeout, boolean isAwaited, @Nullable FlushTerms terms) {
        enqueue(isAwaited ? Ending.AWAITED_FLUSH : Ending.STARTED_FLUSH, timeout, terms);
        return sequence;
    }

    public long startFlush(@Nullable FlushTerms terms) {
        enqueue(Ending.STARTED_FLUSH, enqueueTimeout, terms);
        flushes.started(sequence);
        return sequence;
    }

    public void flush(Duration timeout, @Nullable FlushTerms terms) {
        long spentNanos = enqueue(Ending.AWAITED_FLUSH, timeout, terms);
        flushes.started(sequence);
        flushes.await(sequence, timeout, spentNanos);
    }

    private long enqueue(Ending flush, Duration timeout, @Nullable FlushTerms terms) {
        if (terms == null) {
            return enqueue(flush, timeout);
        }
        PendingResult result = terms.result();
        batch.setPrefix(terms.condition(), result == null ? ResultTable.NO_SLOT : result.slot);
        if (result != null) {
            asked.add(result, batch.count() + 1);
        }
        try {
            return enqueue(flush, timeout);
        } catch (RuntimeException notEnqueued) {
            if (result != null) {
                asked.removeLast();
            }
            throw notEnqueued;
        } finally {
            batch.clearPrefix();
        }
    }

    /** Returns the nanoseconds waited. After an {@code UnavailableException} the batch is as it was. */
    private long enqueue(Ending ending, Duration timeout) {
        boolean hasFlush = ending == Ending.STARTED_FLUSH || ending == Ending.AWAITED_FLUSH;
        if (batch.canGrowByFlush()) {
            growByFlush();
            return 0;
        }
        batch.endGrowth();
        if (ending != Ending.OPEN) {
            tellDeliveries();
        }
        long spentNanos = reserve(hasFlush, timeout);
        if (hasFlush) {
            batch.addFlush();
        }
        long lastSequence = sequence + batch.count();
        try {
            asked.claim(sequence);
            sink.write(batch, checkpoint, loan, ending);
            BatchSink.Receipt receipt = sink.receipt();
            if (receipt != null && unconfirmed != null) {
                unconfirmed.add(receipt, sequence, lastSequence, asked.copy(), timeout, spentNanos);
            } else if (receipt != null && receipt.isAwaited()) {
                spentNanos += receipt.await(timeout, spentNanos);
                receipt.requireQueued(timeout);
            }
        } catch (UnknownOutcome e) {
            throw fail("", e, lastSequence);
        } catch (IOException e) {
            if (hasFlush) {
                batch.removeFlush();
            }
            asked.unclaim();
            throw notEnqueued(e);
        } catch (RuntimeException | Error e) {
            throw failWrite(e, lastSequence);
        }
        loan = null;
        asked.enqueued(sequence);
        if (!batch.isGrowing()) {
            batch.clear();
        }
        startedFenced = batch.isFenceWaiting();
        sequence = sink.sequence();
        return spentNanos;
    }

    /** Goes on from where the sink is, after the sink has retracted batches that had counted as enqueued. */
    void rewind() {
        sequence = sink.sequence();
        checkpoint = sink.checkpoint();
    }

    /** The last sequence that is in the queue or, if the endpoint pipelines, has been accepted. */
    public long confirmedSequence() {
        UnconfirmedBatches.Batch oldest = unconfirmed == null ? null : unconfirmed.oldestAwaited();
        return oldest == null ? sequence : oldest.sequenceBefore;
    }

    public long confirmedCheckpoint() {
        UnconfirmedBatches.Batch oldest = unconfirmed == null ? null : unconfirmed.oldestAwaited();
        return oldest == null ? sink.checkpoint() : oldest.receipt.checkpointBefore();
    }

    /** Ends the endpoint after a call through the open run failed. The call would have had {@code callSequence}. */
    public RuntimeException failRepeatedCall(Throwable cause, long callSequence) {
        closeRun();
        return failWrite(cause, callSequence);
    }

    /** Ends the endpoint after a fault in a mapped file: the batch may hold a request whose bytes were not stored. */
    public RuntimeException failWrite(InternalError fault) {
        return failWrite(fault, sequence + Math.max(1, batch.count()));
    }

    /** Only the queue now shows whether the batch was enqueued. The next writer finds out by reading the queue. */
    private RuntimeException failWrite(Throwable cause, long lastSequence) {
        return fail(this + " failed in a write, which may have enqueued its batch: ", cause, lastSequence);
    }

    /** Whether a request or a batch of that length can be enqueued without a wait, leaving {@code othersBytes} free. */
    public boolean hasRoom(long bytes, long othersBytes) {
        long needed = bytes + othersBytes + MAX_OVERHEAD_BYTES;
        // A request that is too large for any batch goes on to be rejected.
        return needed <= batch.roomToGrow() || bytes > Limits.BATCH_BYTES || hasRoomInBacklog((int) needed);
    }

    private boolean hasRoomInBacklog(int length) {
        try {
            return sink.hasRoom(length) || sink.awaitRoom(length, 0);
        } catch (UnknownOutcome e) {
            throw fail("", e, sequence + batch.count());
        } catch (IOException | UncheckedIOException | InternalError e) {
            throw notEnqueued(e);
        }
    }

    /** Returns the nanoseconds waited for room in the backlog. */
    private long reserve(boolean hasFlush, Duration timeout) {
        try {
            int length = hasFlush ? batch.prepareFlush() : batch.length();
            long spentNanos = sink.hasRoom(length) ? 0 : awaitRoom(length, timeout);
            sink.reserve(batch, length);
            return spentNanos;
        } catch (UnknownOutcome e) {
            throw fail("", e, sequence + batch.count());
        } catch (IOException | UncheckedIOException | InternalError e) {
            throw notEnqueued(e);
        }
    }

    private long awaitRoom(int length, Duration timeout) throws IOException {
        long start = System.nanoTime();
        if (!sink.awaitRoom(length, Waits.nanos(timeout))) {
            throw noRoom(timeout);
        }
        return System.nanoTime() - start;
    }

    /** Any thread may call this method. */
    RuntimeException noRoom(Duration timeout) {
        return errors.unavailable(new IOException("nothing was enqueued: " + Waits.gaveUp(timeout) + " for room in "
                + sink.describeRoom() + " of " + this + ": " + sink.whyWaiting()));
    }

    /** Any thread may call this method. */
    RuntimeException pending(long flush, Duration timeout) {
        return errors.pending(
                Waits.gaveUp(timeout) + " for flush " + flush + " of " + this + ", which stays enqueued: "
                        + sink.whyWaiting(),
                flush);
    }

    /** Any thread may call this method. */
    RuntimeException closedUnder(long flush) {
        return unknown(
                "no answer can come for request " + flush + " of " + this + ": ",
                new IOException("another thread has closed it, or has failed in a call"),
                flush);
    }

    public IllegalStateException batchUnderWay() {
        return new IllegalStateException("endpoint " + name + " has a batch under way: commit or close it first");
    }

    /** Any thread may call this method. */
    RuntimeException refused(Ledger.Entry refused, String remark) {
        Refusal first = refused.first();
        String detail = first.describe(target::regionName);
        String message = OpsTable.nameOf(refused.op()) + " " + refused.firstSequence() + " of " + name + " refused: "
                + first.status() + ": " + detail
                + (refused.count() > 1 ? " (and " + (refused.count() - 1) + " more after it)" : "");
        return errors.refused(message + remark, refused.count(), refused.firstSequence(), first, detail);
    }

    RuntimeException notEnqueued(Throwable cause) {
        return errors.unavailable(new IOException("nothing was enqueued: " + explain(cause), cause));
    }

    /** Closes the endpoint, whose requests have an unknown outcome, and returns the exception that says so. */
    RuntimeException fail(String context, Throwable cause) {
        return fail(context, cause, sequence);
    }

    /** The endpoint must send nothing more, so that the sequence which the next writer finds is final. */
    RuntimeException fail(String context, Throwable cause, long lastSequence) {
        owner.end();
        onClose.run();
        results.close();
        try (batch) {
            sink.abandon();
        } catch (UncheckedIOException | InternalError e) {
            cause.addSuppressed(e);
        }
        return unknown(context, cause, lastSequence);
    }

    RuntimeException unknown(String context, Throwable cause, long lastSequence) {
        return errors.unknownOutcome(
                context + explain(cause)
                        + "; the endpoint is closed: open it again, and its sequence or checkpoint shows"
                        + " what was enqueued; if another writer has had it since, rdmo inspect shows who sent what",
                cause,
                name,
                lastSequence);
    }

    public static String explain(Throwable failure) {
        return Failures.explain(
                failure instanceof UncheckedIOException e ? Objects.requireNonNull(e.getCause()) : failure);
    }

    /** The caller has the endpoint, so no other thread can be using the batch's memory. */
    public void close() {
        closeRun();
        onClose.run();
        results.close();
        try (batch) {
            sink.close(enqueueTimeout);
        } catch (UnknownOutcome e) {
            throw unknown("", e, sequence);
        } catch (UncheckedIOException | InternalError e) {
            throw unknown("the files of " + this + " cannot be used: ", e, sequence);
        }
    }

    @Override
    public String toString() {
        return "endpoint " + name + " of target " + target.name();
    }
}
