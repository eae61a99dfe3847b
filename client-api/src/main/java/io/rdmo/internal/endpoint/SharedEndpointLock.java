package io.rdmo.internal.endpoint;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * The lock of a shared endpoint, made for calls of some tens of nanoseconds from more threads than there are cores. The
 * lock costs one compare-and-set and no fence, where the JDK's locks need both.
 *
 * <p>A thread that fails a brief spin sleeps in a fair line, so a preempted holder soon has a core again. Only the head
 * of the line competes with running threads. While they keep the lock busy, the head leaves them a time slice, since a
 * thread switch costs as much as hundreds of calls. The head then claims the lock, and cannot be overtaken.
 */
final class SharedEndpointLock implements CallPermit {
    private static final long SPIN_NANOS = TimeUnit.MICROSECONDS.toNanos(2);
    private static final long SHORTEST_SLICE_NANOS = TimeUnit.MICROSECONDS.toNanos(50);
    private static final long LONGEST_SLICE_NANOS = TimeUnit.MICROSECONDS.toNanos(500);

    /** The waiters' slices share this much time, so that a long line still moves. */
    private static final long ROUND_NANOS = TimeUnit.MILLISECONDS.toNanos(8);

    /** An unlock has no fence, so it may miss a claimant. The claimant spins, then sleeps at most this long. */
    private static final long LONGEST_NAP_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    /** With fewer calls than this between two heads of the line, the lock counts as held for long, not as busy. */
    private static final int BUSY_CALLS = 64;

    /** Counts locks and unlocks, so it is odd while the lock is held. An unlock publishes the call's work. */
    private final AtomicLong word = new AtomicLong();

    private final ReentrantLock line = new ReentrantLock(true);
    private final AtomicInteger waiters = new AtomicInteger();

    /** The head of the line, while it leaves a slice to others. */
    private volatile @Nullable Thread resting;

    /** The head of the line, once it is next. */
    private volatile @Nullable Thread claimant;

    // Only the head of the line uses these.
    private long sliceStartWord;
    private boolean isBusy;

    /** Takes the lock if it is free and nobody has claimed it. */
    boolean tryLock() {
        return claimant == null && take();
    }

    private boolean take() {
        long seen = word.getOpaque();
        return !isHeld(seen) && word.compareAndSet(seen, seen + 1);
    }

    private static boolean isHeld(long word) {
        return (word & 1) != 0;
    }

    void unlock() {
        word.setRelease(word.getPlain() + 1);
        Thread next = claimant;
        if (next != null) {
            LockSupport.unpark(next);
        }
    }

    @Override
    public void exit() {
        unlock();
    }

    /** Ends the current slice. A thread calls this when it is about to wait for something else. */
    void endSlice() {
        LockSupport.unpark(resting);
    }

    /** Returns false at the timeout. An interrupt does not end the wait, and stays set. */
    boolean lock(long nanos) {
        long start = System.nanoTime();
        if (waiters.get() == 0 && spin()) {
            return true;
        }
        boolean interrupted = false;
        waiters.incrementAndGet();
        try {
            while (true) {
                try {
                    return line.tryLock(nanos - (System.nanoTime() - start), TimeUnit.NANOSECONDS)
                            && lockAsHead(start, nanos);
                } catch (InterruptedException e) {
                    interrupted = true;
                }
            }
        } finally {
            waiters.decrementAndGet();
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private boolean spin() {
        for (long start = System.nanoTime(); System.nanoTime() - start < SPIN_NANOS; Thread.onSpinWait()) {
            if (take()) {
                return true;
            }
        }
        return false;
    }

    private boolean lockAsHead(long start, long nanos) throws InterruptedException {
        try {
            if (isBusy) {
                resting = Thread.currentThread();
                LockSupport.parkNanos(
                        this, Math.clamp(ROUND_NANOS / waiters.get(), SHORTEST_SLICE_NANOS, LONGEST_SLICE_NANOS));
                resting = null;
            }
            long seen = word.get();
            isBusy = seen - sliceStartWord >= 2 * BUSY_CALLS && (isHeld(seen) || changesSoon(seen));
            sliceStartWord = seen;
            claimant = Thread.currentThread();
            while (!spin()) {
                if (Thread.interrupted()) {
                    throw new InterruptedException();
                } else if (System.nanoTime() - start >= nanos) {
                    return false;
                }
                LockSupport.parkNanos(this, LONGEST_NAP_NANOS);
            }
            return true;
        } finally {
            claimant = null;
            line.unlock();
        }
    }

    private boolean changesSoon(long seen) {
        for (long start = System.nanoTime(); System.nanoTime() - start < SPIN_NANOS / 4; Thread.onSpinWait()) {
            if (word.get() != seen) {
                return true;
            }
        }
        return false;
    }
}
