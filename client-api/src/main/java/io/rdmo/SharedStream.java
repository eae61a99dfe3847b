package io.rdmo;

import io.rdmo.internal.request.BatchLayout;
import io.rdmo.internal.request.Ledger;
import io.rdmo.internal.store.Waits;
import java.time.Duration;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Lets many threads use one {@link Stream}. A call holds the lock while it writes, and never while it waits for room in
 * the backlog or for a flush. Each thread has its own fence, batch and answers to flushes, in its {@link Caller}.
 */
final class SharedStream {
    /** However short a call's timeout is, it waits this long for other threads' calls, which are no cause to fail. */
    private static final long LOCK_GRACE_NANOS = TimeUnit.SECONDS.toNanos(2);

    /** How often the wait for a flush takes the lock, to learn whether an answer can still come. */
    private static final long FLUSH_CHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private static final long FIRST_ROOM_NAP_NANOS = TimeUnit.MICROSECONDS.toNanos(20);
    private static final long LONGEST_ROOM_NAP_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    private final Stream stream;
    private final CallLock lock = new CallLock();
    private final FlushWaiters flushWaiters;
    private final BatchPool batches;

    /** Its holder polls for room in the backlog, and the other threads that lack room sleep on it. */
    private final ReentrantLock roomLine = new ReentrantLock(true);

    /** What the holder of {@link #roomLine} needs. Other calls leave that free, so small ones cannot starve a large one. */
    private volatile long wantedBytes;

    private volatile boolean isClosed;

    // Guarded by the lock.
    private final Map<Thread, Caller> callers = new WeakHashMap<>();
    private final Ledger refusals = new Ledger();

    /** The thread that has the lock, or had it last. */
    private Caller caller;

    SharedStream(Stream stream) {
        this.stream = stream;
        flushWaiters = new FlushWaiters(stream.outlet);
        batches = new BatchPool(() -> new Batch(stream, this));
        caller = findCaller();
    }

    /** Takes the lock for a call that enqueues nothing. {@link #exit} gives it up. */
    void enter() {
        lock(stream.enqueueTimeout, 0);
    }

    private void lock(Duration timeout, long spentNanos) {
        if (!tryLock(timeout, spentNanos)) {
            throw new UnavailableException("nothing was enqueued: " + Waits.gaveUp(timeout) + " for " + stream
                    + ", where another thread's call is waiting for the worker or the disk");
        } else if (isClosed) {
            lock.unlock();
            throw new IllegalStateException("endpoint " + stream.name() + " is closed");
        }
    }

    private boolean tryLock(Duration timeout, long spentNanos) {
        if (!lock.tryLock() && !lock.lock(Math.max(Waits.nanos(timeout) - spentNanos, LOCK_GRACE_NANOS))) {
            return false;
        }
        if (caller.threadId != Thread.currentThread().threadId()) {
            caller = findCaller();
        }
        return true;
    }

    private Caller findCaller() {
        Caller found = callers.get(Thread.currentThread());
        if (found == null) {
            found = new Caller(new Flushes(stream, refusals));
            callers.put(Thread.currentThread(), found);
        }
        found.flushes.skipOthersRefusals(found.lastSequence);
        return found;
    }

    void exit() {
        if (caller.isFenceWaiting) {
            stream.dropFence();
        }
        lock.unlock();
    }

    /** Takes the lock for one request of that length. Returns false, without it, if there is no room and it may not wait. */
    boolean enterRequest(long bytes, boolean waits) {
        if (!lockWithRoom(bytes, stream.enqueueTimeout, waits)) {
            return false;
        }
        if (caller.isFenceWaiting || caller.openBatch != null) {
            try {
                requireNoBatchUnderWay();
                applyFence();
            } catch (RuntimeException e) {
                lock.unlock();
                throw e;
            }
        }
        stream.beginCall();
        return true;
    }

    private void requireNoBatchUnderWay() {
        Batch open = caller.openBatch;
        if (open != null && !open.isEmpty()) {
            throw stream.batchUnderWay();
        }
    }

    private void applyFence() {
        if (caller.isFenceWaiting) {
            caller.flushes.requireFenceUnbroken();
            stream.fenceNextEnqueued();
        }
    }

    /** Follows the enqueueing of a request. */
    void enqueued() {
        caller.lastSequence = stream.sequence();
        caller.isFenceWaiting = false;
    }

    void fence() {
        enter();
        try {
            requireNoBatchUnderWay();
            caller.isFenceWaiting = true;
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
            hasRoom = stream.hasRoom(bytes, othersBytes);
            return hasRoom;
        } finally {
            if (!hasRoom) {
                lock.unlock();
            }
        }
    }

    /** Returns with the lock. */
    private void awaitRoom(long bytes, Duration timeout) {
        long start = System.nanoTime();
        long nanos = Waits.nanos(timeout);
        lock.endSlice();
        try {
            if (roomLine.tryLock(nanos, TimeUnit.NANOSECONDS) && pollForRoom(bytes, timeout, start)) {
                return;
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        throw stream.noRoom(timeout);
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
            roomLine.unlock();
        }
    }

    /** Returns the flush's sequence, or {@link Requests#FULL} if there is no room and it may not wait. */
    long startFlush(Duration timeout, boolean waits, boolean isAwaited) {
        if (!lockWithRoom(0, timeout, waits)) {
            return Requests.FULL;
        }
        try {
            requireNoBatchUnderWay();
            stream.beginCall();
            return enqueueFlush(timeout, isAwaited);
        } finally {
            exit();
        }
    }

    private long enqueueFlush(Duration timeout, boolean isAwaited) {
        caller.lastSequence = stream.enqueueFlush(timeout, isAwaited);
        caller.flushes.started(caller.lastSequence);
        return caller.lastSequence;
    }

    /** Waits for a flush that the caller has named, which may be none of its own. */
    void awaitFlush(long flush, Duration timeout) {
        long start = System.nanoTime();
        if (!tryAnswer(flush, timeout, start)) {
            awaitOwnFlush(flush, timeout, start);
        }
    }

    /** Waits for what is left of the timeout, for a call that began at that time. */
    void awaitOwnFlush(long flush, Duration timeout, long start) {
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
            throw stream.pending(flush, timeout);
        } catch (IllegalStateException closedMeanwhile) {
            throw stream.closedUnder(flush);
        }
    }

    private boolean tryAnswer(long flush, Duration timeout, long start) {
        if (!tryLock(timeout, System.nanoTime() - start)) {
            return false;
        }
        try {
            if (isClosed) {
                throw stream.closedUnder(flush);
            }
            return caller.flushes.tryAnswer(flush, 0);
        } finally {
            lock.unlock();
        }
    }

    /** Needs the lock. */
    Flushes flushes() {
        return caller.flushes;
    }

    Batch openBatch() {
        enter();
        try {
            if (caller.openBatch != null) {
                throw new IllegalStateException(
                        "this thread already has a batch of endpoint " + stream.name() + " open: close it first");
            }
            Batch batch = batches.take();
            batch.openFor(caller);
            return batch;
        } finally {
            exit();
        }
    }

    void closeBatch(Batch batch) {
        batches.giveBack(batch);
    }

    /**
     * Enqueues a copy of a batch that was built apart, and returns its last sequence, or {@link Requests#FULL} if there is
     * no room and it may not wait.
     */
    long commit(Batch built, boolean addsFlush, Duration timeout, boolean waits) {
        if (!lockWithRoom(built.writer.length(), timeout, waits)) {
            return Requests.FULL;
        }
        try {
            if (built.hasFence()) {
                caller.flushes.requireFenceUnbroken();
            }
            stream.batch.copyFrom(built.writer);
            if (built.checkpoint() != BatchLayout.NO_CHECKPOINT) {
                stream.setCheckpoint(built.checkpoint());
            }
            if (addsFlush) {
                enqueueFlush(timeout, false);
            } else if (!stream.isBatchEmpty()) {
                caller.lastSequence = stream.enqueue();
            }
            return stream.sequence();
        } catch (UnavailableException e) {
            stream.discard();
            throw e;
        } catch (InternalError fault) {
            throw stream.failWrite(fault);
        } finally {
            exit();
        }
    }

    /** For a fault in the memory that a batch was copying from. It ends the endpoint, as it ends an ordinary one. */
    UnknownOutcomeException failWrite(InternalError fault) {
        enter();
        try {
            return stream.failWrite(fault);
        } finally {
            exit();
        }
    }

    /** Waits for the call that is being written, however long that takes: its own timeout bounds it. */
    void close() {
        lock.lock(Long.MAX_VALUE);
        try {
            if (!isClosed) {
                stream.close();
            }
        } finally {
            lock.unlock();
        }
    }

    /** The stream is being closed, by {@link #close} or by a failure, under the lock. */
    void closed() {
        isClosed = true;
        batches.close();
    }
}
