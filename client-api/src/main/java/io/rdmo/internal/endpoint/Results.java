package io.rdmo.internal.endpoint;

import io.rdmo.internal.backend.ResultSlots;
import io.rdmo.internal.memory.Faults;
import io.rdmo.internal.request.ResultTable;
import io.rdmo.internal.request.ResultTable.Answer;
import io.rdmo.internal.store.Waits;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * An endpoint's outstanding results, each in its slot until it is collected. Any thread may use this class without the
 * endpoint's lock, so a result can be awaited while the endpoint goes on. Call {@link #reserve} outside any call.
 */
public final class Results {
    /** How often a wait checks that an answer can still come. */
    private static final long CHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    static final long NAP_NANOS = TimeUnit.MICROSECONDS.toNanos(50);

    /** Returns once the request may have run, or after that long, or if the thread is interrupted. */
    @FunctionalInterface
    interface Watcher {
        void await(long sequence, long nanos);
    }

    final EndpointSession session;
    final ResultFutures futures = new ResultFutures(this);

    // A shared endpoint sets these two before any other thread has the endpoint.
    Watcher watcher;
    boolean isShared;

    /** Whether a refusal may have been delivered since the worker was last told. An earlier writer may not have told. */
    volatile boolean hasNews = true;

    private final ResultSlots slots;
    private final List<PendingResult> inherited = new ArrayList<>();
    /** Null until the endpoint has a table. */
    private volatile @Nullable AtomicReferenceArray<@Nullable PendingResult> outstanding;
    /** Only a hint on a shared endpoint, whose threads race on it. Successive slots keep successive requests in one run. */
    private int nextSlot;

    /**
     * Lets the thread that streams requests collect their results with no locked instruction. It is set once, before
     * the first biased result, and is null again once another thread has collected one.
     */
    private volatile @Nullable Bias collector;

    private boolean hasHadCollector;

    private final AtomicLong applied = new AtomicLong();
    private volatile boolean isClosed;

    /** Why a wait last found that no answer can come. A future that was given up for that reason fails with it. */
    private volatile @Nullable Throwable failure;

    Results(EndpointSession session) {
        this.session = session;
        slots = session.sink.results();
        watcher = session.sink::watchApplied;
        ResultTable table = slots.table();
        if (table != null) {
            AtomicReferenceArray<@Nullable PendingResult> claimed = new AtomicReferenceArray<>(ResultTable.SLOTS);
            for (int slot = 0; slot < ResultTable.SLOTS; slot++) {
                long sequence = table.claimOf(slot, session.sink.sequence());
                if (sequence > 0) {
                    inherited.add(new PendingResult(this, slot, null, false));
                    inherited.getLast().enqueued(sequence);
                    claimed.set(slot, inherited.getLast());
                }
            }
            inherited.sort(Comparator.comparingLong(PendingResult::sequence));
            outstanding = claimed;
        }
    }

    /** The results that earlier writers had not collected when this writer opened the endpoint, in order. */
    public List<PendingResult> inherited() {
        return inherited;
    }

    /** Reserves a slot. If none is free, returns null for a caller who may not wait, and otherwise throws. */
    public @Nullable PendingResult reserve(boolean waits) {
        PendingResult reserved = tryReserve();
        return reserved != null || !waits ? reserved : awaitSlot();
    }

    private @Nullable PendingResult tryReserve() {
        AtomicReferenceArray<@Nullable PendingResult> all = outstanding;
        all = all != null ? all : createTable();
        for (int tried = 0, slot = nextSlot; tried < ResultTable.SLOTS; tried++, slot = ResultTable.after(slot, 1)) {
            if (all.getPlain(slot) == null) {
                PendingResult result = isShared ? tryTake(all, slot) : tryTakeAlone(all, slot);
                if (result != null) {
                    return result;
                }
            }
        }
        return null;
    }

    /** Takes the endpoint, since a second thread's call must throw before it disturbs a {@link #reserveNext}. */
    private @Nullable PendingResult tryTakeAlone(AtomicReferenceArray<@Nullable PendingResult> all, int slot) {
        session.owner.enter();
        try {
            return tryTake(all, slot);
        } finally {
            session.owner.exit();
        }
    }

    private @Nullable PendingResult tryTake(AtomicReferenceArray<@Nullable PendingResult> all, int slot) {
        PendingResult result = new PendingResult(this, slot, isShared ? Thread.currentThread() : null, false);
        if (!all.compareAndSet(slot, null, result)) {
            return null;
        }
        nextSlot = ResultTable.after(slot, 1);
        return result;
    }

    /** The slot that a run's next request would take, or none. For the thread that has an endpoint which is not shared. */
    public int nextFreeSlot() {
        AtomicReferenceArray<@Nullable PendingResult> all = outstanding;
        return all != null && all.getAcquire(nextSlot) == null ? nextSlot : ResultTable.NO_SLOT;
    }

    /** Reserves the {@link #nextFreeSlot}, with no fence. */
    public PendingResult reserveNext() {
        if (!hasHadCollector) {
            hasHadCollector = true;
            collector = new Bias(Thread.currentThread(), false);
        }
        PendingResult result = new PendingResult(this, nextSlot, null, true);
        Objects.requireNonNull(outstanding).setRelease(result.slot, result);
        nextSlot = ResultTable.after(result.slot, 1);
        return result;
    }

    /** Reserves and claims the {@link #nextFreeSlot}, for a request whose enqueueing can fail only with the endpoint. */
    public PendingResult claimNext(long sequence) {
        PendingResult result = reserveNext();
        slots.claim(result.slot, sequence);
        result.enqueued(sequence);
        return result;
    }

    private synchronized AtomicReferenceArray<@Nullable PendingResult> createTable() {
        AtomicReferenceArray<@Nullable PendingResult> all = outstanding;
        if (all == null) {
            try {
                slots.createTable();
            } catch (IOException | UncheckedIOException e) {
                throw session.notEnqueued(e);
            }
            all = new AtomicReferenceArray<>(ResultTable.SLOTS);
            outstanding = all;
        }
        return all;
    }

    /** Futures free their slots by themselves, so the call waits for those. Other slots only the caller can free. */
    private PendingResult awaitSlot() {
        long start = System.nanoTime();
        while (true) {
            boolean willFree = futures.willFreeSlots();
            PendingResult reserved = tryReserve();
            if (reserved != null) {
                return reserved;
            } else if (isClosed) {
                throw new IllegalStateException("endpoint " + session.name() + " is closed");
            } else if (!willFree) {
                throw noSlot("collect some, by await or toFuture"
                        + (inherited.isEmpty() ? "" : "; uncollectedResults() has those of earlier writers"));
            } else if (System.nanoTime() - start > Waits.nanos(session.enqueueTimeout)
                    || Thread.currentThread().isInterrupted()) {
                throw noSlot(Waits.gaveUp(session.enqueueTimeout) + " for one to come: " + session.sink.whyWaiting());
            }
            LockSupport.parkNanos(this, NAP_NANOS);
        }
    }

    private RuntimeException noSlot(String advice) {
        return session.notEnqueued(new IOException(String.format(
                Locale.ROOT,
                "%s has %,d results outstanding, which is the limit: %s",
                session,
                ResultTable.SLOTS,
                advice)));
    }

    /** Enters the collector's bias, or returns null once no thread can be inside it any more. */
    @SuppressWarnings("ReferenceEquality")
    @Nullable
    Bias enterCollector() {
        Bias bias = collector;
        if (bias == null || (bias.thread == Thread.currentThread() && bias.enter())) {
            return bias;
        }
        while (!bias.revoke()) {
            Waits.giveWay();
        }
        collector = null;
        return null;
    }

    void claim(int slot, long sequence) {
        slots.claim(slot, sequence);
    }

    /** Lets another result have a slot whose stored claim is free. */
    void release(int slot) {
        Objects.requireNonNull(outstanding).setRelease(slot, null);
    }

    void collected(int slot, boolean isApplied) {
        try {
            slots.claim(slot, ResultTable.FREE);
            Faults.surface();
        } catch (InternalError | IllegalStateException cutShortOrClosed) {
            // The claim has gone with its part of the file, or stays for the next writer.
        }
        release(slot);
        if (!isApplied) {
            hasNews = true;
        }
    }

    /** Returns the answer of a request that has run, or null if it is lost. What a faulting load gives fails the hash. */
    @Nullable
    Answer answer(int slot, long sequence) {
        try {
            return Objects.requireNonNull(slots.table()).answer(slot, sequence);
        } catch (InternalError | IllegalStateException cutShortOrClosed) {
            return null;
        }
    }

    boolean hasRun(long sequence) {
        return sequence <= applied.get() || sequence <= pollApplied();
    }

    /** The last sequence that is known to have run, without a look at the worker's progress. */
    long knownApplied() {
        return applied.get();
    }

    long pollApplied() {
        try {
            long latest = slots.appliedSequence();
            // A load that faults returns garbage, which must not answer a result.
            Faults.surface();
            return latest > applied.get() ? applied.accumulateAndGet(latest, Math::max) : applied.get();
        } catch (IllegalStateException | UncheckedIOException | InternalError closedOrDamaged) {
            return applied.get();
        }
    }

    /** Returns once the request has run or the endpoint has been closed, and throws at the timeout. */
    void await(long sequence, Duration timeout) {
        await("the result of request ", sequence, timeout);
    }

    /** Waits likewise for a request that need not have asked for its result. */
    public void awaitRequest(long sequence, Duration timeout) {
        if (!hasRun(sequence)) {
            await("request ", sequence, timeout);
        }
    }

    private void await(String what, long sequence, Duration timeout) {
        if (!awaitRun(sequence, Waits.nanos(timeout))) {
            String why;
            try {
                why = session.sink.whyWaiting();
            } catch (IllegalStateException closedMeanwhile) {
                throw closedUnder(sequence);
            }
            throw session.errors.pending(
                    Waits.gaveUp(timeout) + " for " + what + sequence + " of " + session + ", which stays enqueued: "
                            + why,
                    0);
        }
    }

    /** Returns false at the timeout, or if the thread is interrupted. Throws if no answer can come. */
    boolean awaitRun(long sequence, long nanos) {
        long start = System.nanoTime();
        for (long left = nanos; ; left = nanos - (System.nanoTime() - start)) {
            watcher.await(sequence, Math.min(left, CHECK_NANOS));
            if (hasRun(sequence)) {
                return true;
            }
            requireAnswerable(sequence);
            if (System.nanoTime() - start >= nanos || Thread.currentThread().isInterrupted()) {
                return false;
            }
        }
    }

    private void requireAnswerable(long sequence) {
        try {
            if (!isClosed) {
                slots.requireAnswerable();
                slots.appliedSequence();
                Faults.surface();
                return;
            }
        } catch (IOException | UncheckedIOException | InternalError e) {
            failure = e;
            throw closedUnder(sequence);
        } catch (IllegalStateException closedMeanwhile) {
            throw closedUnder(sequence);
        }
        throw closedUnder(sequence);
    }

    RuntimeException closedUnder(long sequence) {
        Throwable cause = failure;
        return cause != null && !isClosed
                ? unknown(sequence, EndpointSession.explain(cause) + "; close the endpoint", cause)
                : unknown(sequence, "the endpoint is closed", new IOException("the endpoint is closed"));
    }

    private RuntimeException unknown(long sequence, String why, Throwable cause) {
        return session.errors.unknownOutcome(
                "no result can come for " + (sequence == 0 ? "a request" : "request " + sequence) + " of " + session
                        + ": " + why + "; open it again, and uncollectedResults() has the results of what was enqueued",
                cause,
                session.name(),
                sequence);
    }

    RuntimeException lost(long sequence) {
        return session.errors.resultLost("the result of request " + sequence + " of " + session
                + " was lost to damage or to power loss: rdmo inspect shows what became of the request");
    }

    /** Whether any result has ever been asked of this writer, or inherited by it. */
    boolean isInUse() {
        return outstanding != null;
    }

    /** The outstanding results whose refusals the calling thread answers for. */
    List<PendingResult> ofThisThread() {
        List<PendingResult> own = all();
        own.removeIf(result ->
                result.asker != null && !result.asker.equals(Thread.currentThread()) && result.asker.isAlive());
        return own;
    }

    private List<PendingResult> all() {
        List<PendingResult> found = new ArrayList<>();
        AtomicReferenceArray<@Nullable PendingResult> all = outstanding;
        for (int slot = 0; all != null && slot < ResultTable.SLOTS; slot++) {
            PendingResult result = all.getAcquire(slot);
            if (result != null) {
                found.add(result);
            }
        }
        return found;
    }

    /** Call this before the sink is closed. Afterwards no result touches the table. */
    void close() {
        futures.drain(all());
        all().forEach(PendingResult::close);
        isClosed = true;
    }
}
