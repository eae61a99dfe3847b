package io.rdmo.internal.endpoint;

import io.rdmo.internal.backend.UnknownOutcome;
import io.rdmo.internal.request.BatchLayout;
import io.rdmo.internal.request.Ledger;
import io.rdmo.internal.store.Waits;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.WeakHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Lets many threads use one {@link EndpointSession}. A call holds the lock while it writes, never while it waits for
 * room in the backlog, for a remote worker to queue its batch, or for a flush.
 * Each thread's fence, batch and flush answers are in its {@link ThreadState}.
 */
public final class SharedSession {
    /** Returned in place of a sequence by a call that may not wait, if the backlog has no room. */
    public static final long FULL = -1;

    /** However short its timeout, a call waits this long for the lock: contention alone should not fail a call. */
    private static final long LOCK_GRACE_NANOS = TimeUnit.SECONDS.toNanos(2);

    /** How often the wait for a flush takes the lock, to learn whether an answer can still come. */
    private static final long FLUSH_CHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private static final long FIRST_ROOM_NAP_NANOS = TimeUnit.MICROSECONDS.toNanos(20);
    private static final long LONGEST_ROOM_NAP_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    private final EndpointSession session;
    private final SharedEndpointLock lock = new SharedEndpointLock();
    private final FlushWaiters flushWaiters;
    private final BatchPool batches;

    /** Whether batches wait for a worker to confirm them. A local endpoint's calls skip all of that. */
    private final boolean isRemote;

    /** The holder of this lock polls for room in the backlog. Other threads that lack room queue on the lock. */
    private final ReentrantLock roomWaiters = new ReentrantLock(true);

    /**
     * The room that {@link #roomWaiters}'s holder needs. Other calls leave it free, so they cannot starve a large call.
     */
    private volatile long wantedBytes;

    private volatile boolean isClosed;

    // Guarded by the lock.
    private final Map<Thread, ThreadState> threads = new WeakHashMap<>();
    private final Ledger refusals = new Ledger();
    private final UnconfirmedBatches unconfirmed = new UnconfirmedBatches();

    /** Whether the call that has the lock has used up its thread's fence, which returns if the call is taken back. */
    private boolean usedFence;

    /** The thread that has the lock, or had it last. */
    private ThreadState thread;

    /** Whether the last call left a run open. Read without the lock, as a hint that spares other calls a second lock. */
    private boolean mayRepeat;

    public SharedSession(EndpointSession session) {
        this.session = session;
        flushWaiters = new FlushWaiters(session.sink);
        batches = new BatchPool(() -> new SharedBatch(this, session.name()));
        thread = findThread();
        session.unconfirmed = unconfirmed;
        session.sink.share();
        isRemote = session.sink.receipt() != null;
        session.results.isShared = true;
        session.results.watcher = (sequence, nanos) -> {
            lock.endSlice();
            flushWaiters.await(sequence, nanos);
        };
    }

    /** Takes the lock for a call that enqueues nothing. {@link #exit} gives it up. */
    public void enter() {
        lock(session.enqueueTimeout, 0);
    }

    /**
     * Takes the lock for a call through the open run, or returns null. Only the thread that had the lock last can go on
     * with the run, so the run's calls are all that thread's.
     */
    public @Nullable CallPermit enterToRepeat() {
        if (!mayRepeat || !isThisThread() || !lock.tryLock()) {
            return null;
        }
        if (isThisThread() && !thread.isFenceWaiting && thread.openBatch == null && wantedBytes == 0 && !isClosed) {
            return lock;
        }
        lock.unlock();
        return null;
    }

    private boolean isThisThread() {
        return thread.threadId == Thread.currentThread().threadId();
    }

    private void lock(Duration timeout, long spentNanos) {
        if (!tryLock(timeout, spentNanos)) {
            throw session.errors.unavailable(new IOException("nothing was enqueued: " + Waits.gaveUp(timeout) + " for "
                    + session + ", where another thread's call is waiting for the worker or the disk"));
        } else if (isClosed) {
            lock.unlock();
            throw new IllegalStateException("endpoint " + session.name() + " is closed");
        }
    }

    private boolean tryLock(Duration timeout, long spentNanos) {
        if (!lock.tryLock() && !lock.lock(Math.max(Waits.nanos(timeout) - spentNanos, LOCK_GRACE_NANOS))) {
            return false;
        }
        if (session.closeRun()) {
            thread.lastSequence = session.sequence();
        }
        if (!isThisThread()) {
            thread = findThread();
        }
        return true;
    }

    private ThreadState findThread() {
        ThreadState found = threads.get(Thread.currentThread());
        if (found == null) {
            found = new ThreadState(new FlushAnswers(session, refusals));
            threads.put(Thread.currentThread(), found);
        }
        found.flushes.skipOthersRefusals(found.lastSequence);
        return found;
    }

    /** Gives up the lock. Then waits until the call's batch is queued, if a remote worker has yet to confirm that. */
    public void exit() {
        if (thread.isFenceWaiting) {
            session.dropFence();
        }
        if (isRemote) {
            exitAndConfirm();
        } else {
            lock.unlock();
        }
    }

    private void exitAndConfirm() {
        UnconfirmedBatches.Batch own = unconfirmed.takeFresh(thread);
        boolean hasUsedFence = usedFence;
        usedFence = false;
        lock.unlock();
        if (own != null) {
            lock.endSlice();
            own.receipt.await(own.timeout, own.spentNanos);
            if (!own.receipt.isQueued()) {
                settle(own, hasUsedFence);
            }
        }
    }

    /** Throws what became of a batch whose wait has ended, unless the worker has confirmed it after all. */
    private void settle(UnconfirmedBatches.Batch own, boolean hasUsedFence) {
        lock.lock(Long.MAX_VALUE);
        try {
            if (own.failure == null) {
                own.receipt.requireQueued(own.timeout);
                return;
            }
        } catch (UnknownOutcome e) {
            throw isClosed ? session.unknown("", e, own.lastSequence) : session.fail("", e, own.lastSequence);
        } catch (IOException e) {
            unconfirmed.retractFrom(own, e);
            session.rewind();
            for (ThreadState each : threads.values()) {
                each.flushes.rewindTo(session.sequence());
                each.lastSequence = Math.min(each.lastSequence, session.sequence());
            }
        } finally {
            lock.unlock();
        }
        Objects.requireNonNull(own.caller).isFenceWaiting |= hasUsedFence;
        throw session.notEnqueued(Objects.requireNonNull(own.failure));
    }

    /** Takes the lock for one request. Returns false, unlocked, if there is no room and the caller may not wait. */
    public boolean enterRequest(long bytes, boolean waits) {
        if (!lockWithRoom(bytes, session.enqueueTimeout, waits)) {
            return false;
        }
        if (thread.isFenceWaiting || thread.openBatch != null) {
            try {
                requireNoBatchUnderWay();
                applyFence();
            } catch (RuntimeException e) {
                lock.unlock();
                throw e;
            }
        }
        session.beginCall();
        return true;
    }

    private void requireNoBatchUnderWay() {
        SharedBatch open = thread.openBatch;
        if (open != null && !open.isEmpty()) {
            throw session.batchUnderWay();
        }
    }

    private void applyFence() {
        if (thread.isFenceWaiting) {
            prepareFence();
            session.fenceNextEnqueued();
        }
    }

    /** A refusal that waits in another thread's result must not break this thread's fence, so the worker is told. */
    private void prepareFence() {
        thread.flushes.requireFenceUnbroken();
        if (session.results.isInUse()) {
            session.results.hasNews = true;
        }
    }

    public void enqueued() {
        thread.lastSequence = session.sequence();
        usedFence = thread.isFenceWaiting;
        thread.isFenceWaiting = false;
        mayRepeat = session.batch.endsInOpenRun();
    }

    public void fence() {
        enter();
        try {
            requireNoBatchUnderWay();
            thread.isFenceWaiting = true;
        } finally {
            exit();
        }
    }

    private boolean lockWithRoom(long bytes, Duration timeout, boolean waits) {
        lock(timeout, 0);
        if (keepLockIfRoom(bytes, wantedBytes)) {
            return true;
        }
        if (waits) {
            awaitRoom(bytes, timeout);
        }
        return waits;
    }

    private boolean keepLockIfRoom(long bytes, long othersBytes) {
        boolean hasRoom = false;
        try {
            // Without a link, one batch waits alone, so that its caller's timeout or interrupt fails no other call.
            hasRoom = (!isRemote || unconfirmed.oldestAwaited() == null || session.sink.isConnected())
                    && session.hasRoom(bytes, othersBytes);
            return hasRoom;
        } finally {
            if (!hasRoom) {
                lock.unlock();
            }
        }
    }

    /** Returns with the lock held. */
    private void awaitRoom(long bytes, Duration timeout) {
        long start = System.nanoTime();
        long nanos = Waits.nanos(timeout);
        lock.endSlice();
        try {
            if (roomWaiters.tryLock(nanos, TimeUnit.NANOSECONDS) && pollForRoom(bytes, timeout, start)) {
                return;
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        throw session.noRoom(timeout);
    }

    private boolean pollForRoom(long bytes, Duration timeout, long start) {
        wantedBytes = bytes;
        try {
            for (long nap = FIRST_ROOM_NAP_NANOS; ; nap = Math.min(nap + nap / 2, LONGEST_ROOM_NAP_NANOS)) {
                lock(timeout, System.nanoTime() - start);
                if (keepLockIfRoom(bytes, 0)) {
                    return true;
                }
                long left = Waits.nanos(timeout) - (System.nanoTime() - start);
                if (left <= 0 || Thread.currentThread().isInterrupted()) {
                    return false;
                }
                LockSupport.parkNanos(this, Math.min(nap, left));
            }
        } finally {
            wantedBytes = 0;
            roomWaiters.unlock();
        }
    }

    /** Returns the flush's sequence, or {@code FULL} if there is no room and the caller may not wait. */
    public long startFlush(Duration timeout, boolean waits, boolean isAwaited, @Nullable FlushTerms terms) {
        if (!lockWithRoom(0, timeout, waits)) {
            return FULL;
        }
        try {
            requireNoBatchUnderWay();
            session.beginCall();
            return enqueueFlush(timeout, isAwaited, terms);
        } finally {
            exit();
        }
    }

    private long enqueueFlush(Duration timeout, boolean isAwaited, @Nullable FlushTerms terms) {
        thread.lastSequence = session.enqueueFlush(timeout, isAwaited, terms);
        thread.flushes.started(thread.lastSequence);
        if (!thread.retractedFlushes.isEmpty()) {
            thread.retractedFlushes.remove(thread.lastSequence);
        }
        return thread.lastSequence;
    }

    /** Waits for a flush that the caller has named, after checking that the flush is this thread's. */
    public void awaitFlush(long flush, Duration timeout) {
        long start = System.nanoTime();
        if (!tryAnswer(flush, timeout, start)) {
            awaitOwnFlush(flush, timeout, start);
        }
    }

    /** Waits for the flush's answer until the timeout, counted from the {@code nanoTime} value {@code start}. */
    public void awaitOwnFlush(long flush, Duration timeout, long start) {
        long nanos = Waits.nanos(timeout);
        do {
            lock.endSlice();
            flushWaiters.await(flush, Math.min(nanos - (System.nanoTime() - start), FLUSH_CHECK_NANOS));
            if (tryAnswer(flush, timeout, start)) {
                return;
            }
        } while (System.nanoTime() - start < nanos && !Thread.currentThread().isInterrupted());
        try {
            // Finding the reason may take a round trip, so it is done without the lock.
            throw session.pending(flush, timeout);
        } catch (IllegalStateException closedMeanwhile) {
            throw session.closedUnder(flush);
        }
    }

    private boolean tryAnswer(long flush, Duration timeout, long start) {
        if (!tryLock(timeout, System.nanoTime() - start)) {
            return false;
        }
        try {
            if (isClosed) {
                throw session.closedUnder(flush);
            }
            IOException retraction = thread.retractedFlushes.isEmpty() ? null : thread.retractedFlushes.get(flush);
            if (retraction != null) {
                throw session.notEnqueued(retraction);
            }
            return thread.flushes.tryAnswer(flush, 0);
        } finally {
            lock.unlock();
        }
    }

    /** The caller must hold the lock. */
    public FlushAnswers flushes() {
        return thread.flushes;
    }

    public SharedBatch openBatch() {
        enter();
        try {
            if (thread.openBatch != null) {
                throw new IllegalStateException(
                        "this thread already has a batch of endpoint " + session.name() + " open: close it first");
            }
            SharedBatch batch = batches.take();
            batch.openFor(thread);
            return batch;
        } finally {
            exit();
        }
    }

    void closeBatch(SharedBatch batch) {
        batches.giveBack(batch);
    }

    /** Enqueues a copy of a thread's batch. Returns the last sequence, or {@code FULL} as {@link #startFlush} does. */
    long commit(SharedBatch built, boolean addsFlush, @Nullable FlushTerms terms, Duration timeout, boolean waits) {
        if (!lockWithRoom(built.writer.length(), timeout, waits)) {
            return FULL;
        }
        try {
            if (built.hasFence) {
                prepareFence();
            }
            session.batch.copyFrom(built.writer);
            session.asked.addAll(built.asked);
            if (built.checkpoint != BatchLayout.NO_CHECKPOINT) {
                session.setCheckpoint(built.checkpoint);
            }
            if (addsFlush) {
                enqueueFlush(timeout, false, terms);
            } else if (!session.isBatchEmpty()) {
                thread.lastSequence = session.enqueue();
            } else {
                return session.confirmedSequence();
            }
            return session.sequence();
        } catch (RuntimeException e) {
            if (!isClosed) {
                // The thread's batch may be committed again, so its results stay reserved.
                session.asked.clear();
                session.discard();
            }
            throw e;
        } catch (InternalError fault) {
            throw session.failWrite(fault);
        } finally {
            exit();
        }
    }

    /** Ends the endpoint after a fault in the memory that a batch was copying from, as for an unshared endpoint. */
    public RuntimeException failWrite(InternalError fault) {
        enter();
        try {
            return session.failWrite(fault);
        } finally {
            exit();
        }
    }

    /** Waits with no limit for the call that is being written, because that call has its own timeout. */
    public void close() {
        lock.lock(Long.MAX_VALUE);
        try {
            if (!isClosed) {
                session.close();
            }
        } finally {
            lock.unlock();
        }
    }

    /** Called under the lock when the session is being closed, by {@link #close} or by a failure. */
    public void closed() {
        isClosed = true;
        batches.close();
    }
}
