package io.rdmo;

import io.rdmo.internal.queue.OpenRun;
import io.rdmo.internal.request.BatchLayout;
import io.rdmo.internal.request.BatchWriter;
import io.rdmo.internal.request.Limits;
import io.rdmo.internal.request.Operands;
import io.rdmo.internal.site.Outlet;
import io.rdmo.internal.site.Outlet.Ending;
import io.rdmo.internal.site.UnknownOutcome;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.Waits;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** An open endpoint: the batch being built, and its way towards the queue. One thread uses it at a time: its {@link
 * OwningThread}, or the holder of its {@link SharedStream}'s lock. */
final class Stream {
    private static final int FLUSH_BYTES = 8;

    /** The most that a request adds to the backlog besides its body: a batch's header, its framing, and a flush. */
    private static final int MAX_OVERHEAD_BYTES =
            BatchLayout.HEADER_BYTES + BatchLayout.RECORD_HEADER_BYTES + Operands.MAX_BYTES + FLUSH_BYTES;

    final Target target;
    final long id;
    final OwningThread owner;
    final BatchWriter batch;
    final Flushes flushes;
    final Outlet outlet;
    final @Nullable OpenRun run;
    volatile Duration enqueueTimeout = Duration.ofSeconds(30);

    private final String name;
    private long sequence;
    private long checkpoint;
    private Outlet.@Nullable Loan loan;

    /** Whether a fence was waiting when the batch began. It outlives the batch, if that is discarded. */
    private boolean startedFenced;

    /** Tells the {@link Rdmo} that the endpoint has been closed. */
    Runnable onClose = () -> {};

    Stream(Target target, String name, Outlet outlet) {
        this.target = target;
        this.name = name;
        this.outlet = outlet;
        batch = outlet.newBatch();
        run = outlet.newOpenRun(batch);
        id = outlet.id();
        owner = new OwningThread(name);
        flushes = new Flushes(this, null);
        sequence = outlet.sequence();
        checkpoint = outlet.checkpoint();
    }

    String name() {
        return name;
    }

    /** Takes the endpoint for one call, and returns whether this thread's batch already held it. */
    boolean enter() {
        boolean wasHeld = owner.enter();
        closeRun();
        return wasHeld;
    }

    /** Takes the endpoint for a batch, until its owner releases it. */
    void hold() {
        owner.hold();
        closeRun();
        batch.endGrowth();
    }

    private void closeRun() {
        if (run != null) {
            run.close();
            sequence = outlet.sequence();
        }
    }

    long sequence() {
        return sequence;
    }

    long enqueuedCheckpoint() {
        return outlet.checkpoint();
    }

    /** Leaves the payload of a batch that is about to be enqueued where it is, or returns false if it must be copied. */
    boolean lend(MemorySegment payload, int place) {
        loan = outlet.borrows(payload) ? new Outlet.Loan(payload, place) : null;
        return loan != null;
    }

    void setCheckpoint(long latest) {
        checkpoint = latest;
    }

    boolean isBatchEmpty() {
        return batch.count() == 0 && checkpoint == outlet.checkpoint();
    }

    /** Fences the next request to reach the queue, however many are discarded first. The batch must be empty. */
    void fenceNextEnqueued() {
        startedFenced = true;
        batch.fence();
    }

    void dropFence() {
        startedFenced = false;
        batch.dropFence();
    }

    /** Drops the batch, with its checkpoint and its own fences. */
    void discard() {
        loan = null;
        eraseBatch();
        checkpoint = outlet.checkpoint();
        batch.dropFence();
        if (startedFenced) {
            batch.fence();
        }
    }

    private void eraseBatch() {
        try {
            batch.discard();
        } catch (InternalError cutShort) {
            // The bytes have gone with their part of the file, which the next batch leaves.
        }
    }

    void pipeline() {
        outlet.pipeline();
    }

    /** Comes before a single call adds its request. */
    void beginCall() {
        if (batch.isGrowing() && !outlet.mayGrow()) {
            batch.endGrowth();
        }
    }

    /** Enqueues a single call, and returns its sequence. */
    long enqueueCall() {
        if (batch.isGrowing()) {
            try {
                outlet.grow(batch);
            } catch (RuntimeException | Error e) {
                throw failWrite(e, sequence + 1);
            }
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
            outlet.growAndClose(batch);
        } catch (RuntimeException | Error e) {
            throw failWrite(e, sequence + 1);
        }
        sequence++;
        startedFenced = batch.isFenceWaiting();
        batch.clear();
    }

    /** Enqueues the batch, and returns its last sequence. */
    long enqueue() {
        enqueue(Ending.NO_FLUSH, enqueueTimeout);
        return sequence;
    }

    /** Enqueues the batch with a flush, whose answer is left to the caller, and returns the flush's sequence. */
    long enqueueFlush(Duration timeout, boolean isAwaited) {
        enqueue(isAwaited ? Ending.AWAITED_FLUSH : Ending.STARTED_FLUSH, timeout);
        return sequence;
    }

    long startFlush() {
        enqueue(Ending.STARTED_FLUSH, enqueueTimeout);
        flushes.started(sequence);
        return sequence;
    }

    void flush(Duration timeout) {
        long spentNanos = enqueue(Ending.AWAITED_FLUSH, timeout);
        flushes.started(sequence);
        flushes.await(sequence, timeout, spentNanos);
    }

    /** Returns how many nanoseconds it waited. After an {@link UnavailableException} the batch is as it was. */
    private long enqueue(Ending ending, Duration timeout) {
        boolean hasFlush = ending == Ending.STARTED_FLUSH || ending == Ending.AWAITED_FLUSH;
        if (batch.canGrowByFlush()) {
            growByFlush();
            return 0;
        }
        batch.endGrowth();
        long spentNanos = reserve(batch.length() + (hasFlush ? FLUSH_BYTES : 0), timeout);
        if (hasFlush) {
            batch.addFlush();
        }
        long lastSequence = sequence + batch.count();
        try {
            outlet.write(batch, checkpoint, loan, ending);
            spentNanos += outlet.awaitQueued(timeout, spentNanos);
        } catch (UnknownOutcome e) {
            throw fail("", e, lastSequence);
        } catch (IOException e) {
            if (hasFlush) {
                batch.removeFlush();
            }
            throw notEnqueued(e);
        } catch (RuntimeException | Error e) {
            throw failWrite(e, lastSequence);
        }
        loan = null;
        if (!batch.isGrowing()) {
            batch.clear();
        }
        startedFenced = batch.isFenceWaiting();
        sequence = outlet.sequence();
        return spentNanos;
    }

    /** For a fault in a mapped file, after which the batch may hold a request whose bytes were never stored. */
    UnknownOutcomeException failWrite(InternalError fault) {
        closeRun();
        return failWrite(fault, sequence + Math.max(1, batch.count()));
    }

    /** Only the queue itself now knows whether it has the batch, and the next writer reads that from it. */
    private UnknownOutcomeException failWrite(Throwable cause, long lastSequence) {
        return fail(this + " failed in a write, which may have enqueued its batch: ", cause, lastSequence);
    }

    /** Whether a request or a batch of that length can be enqueued without a wait, and leave that much room to others. */
    boolean hasRoom(long bytes, long othersBytes) {
        long needed = bytes + othersBytes + MAX_OVERHEAD_BYTES;
        // One that is too large for any batch goes on to be rejected.
        return needed <= batch.roomToGrow() || bytes > Limits.BATCH_BYTES || hasRoomInBacklog((int) needed);
    }

    private boolean hasRoomInBacklog(int length) {
        try {
            return outlet.hasRoom(length) || outlet.awaitRoom(length, 0);
        } catch (UnknownOutcome e) {
            throw fail("", e, sequence + batch.count());
        } catch (IOException | UncheckedIOException | InternalError e) {
            throw notEnqueued(e);
        }
    }

    /** Returns how many nanoseconds it waited for room in the backlog. */
    private long reserve(int length, Duration timeout) {
        try {
            long spentNanos = outlet.hasRoom(length) ? 0 : awaitRoom(length, timeout);
            outlet.reserve(batch, length);
            return spentNanos;
        } catch (UnknownOutcome e) {
            throw fail("", e, sequence + batch.count());
        } catch (IOException | UncheckedIOException | InternalError e) {
            throw notEnqueued(e);
        }
    }

    private long awaitRoom(int length, Duration timeout) throws IOException {
        long start = System.nanoTime();
        if (!outlet.awaitRoom(length, Waits.nanos(timeout))) {
            throw noRoom(timeout);
        }
        return System.nanoTime() - start;
    }

    /** Any thread may call it. */
    UnavailableException noRoom(Duration timeout) {
        return new UnavailableException("nothing was enqueued: " + Waits.gaveUp(timeout) + " for room in "
                + outlet.describeRoom() + " of " + this + ": " + outlet.whyWaiting());
    }

    /** Any thread may call it. */
    PendingException pending(long flush, Duration timeout) {
        return new PendingException(
                Waits.gaveUp(timeout) + " for flush " + flush + " of " + this + ", which stays enqueued: "
                        + outlet.whyWaiting(),
                flush);
    }

    /** Any thread may call it. */
    UnknownOutcomeException closedUnder(long flush) {
        return unknown(
                "no answer can come for request " + flush + " of " + this + ": ",
                new IOException("another thread has closed it, or has failed in a call"),
                flush);
    }

    IllegalStateException batchUnderWay() {
        return new IllegalStateException("endpoint " + name + " has a batch under way: commit or close it first");
    }

    private static UnavailableException notEnqueued(Throwable cause) {
        return new UnavailableException(new IOException("nothing was enqueued: " + explain(cause), cause));
    }

    /** Closes the endpoint, whose requests have an unknown outcome, and returns the exception that says so. */
    UnknownOutcomeException fail(String context, Throwable cause) {
        return fail(context, cause, sequence);
    }

    /** Sending nothing more is what makes the sequence that the next writer finds a final answer. */
    private UnknownOutcomeException fail(String context, Throwable cause, long lastSequence) {
        owner.end();
        onClose.run();
        try (batch) {
            outlet.abandon();
        } catch (UncheckedIOException | InternalError e) {
            cause.addSuppressed(e);
        }
        return unknown(context, cause, lastSequence);
    }

    private UnknownOutcomeException unknown(String context, Throwable cause, long lastSequence) {
        return new UnknownOutcomeException(
                context + explain(cause)
                        + "; the endpoint is closed: open it again, and its sequence or checkpoint shows"
                        + " what was enqueued; if another writer has had it since, rdmo inspect names each request's",
                cause,
                name,
                lastSequence);
    }

    static String explain(Throwable failure) {
        return Failures.explain(
                failure instanceof UncheckedIOException e ? Objects.requireNonNull(e.getCause()) : failure);
    }

    /** The caller has the endpoint, so no other thread can be using the batch's memory. */
    void close() {
        closeRun();
        onClose.run();
        try (batch) {
            outlet.close(enqueueTimeout);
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
