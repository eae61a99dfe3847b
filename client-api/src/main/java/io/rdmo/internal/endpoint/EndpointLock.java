package io.rdmo.internal.endpoint;

import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Restricts an endpoint to one thread at a time: for one call, or from the start of a batch to its close. Taking and
 * releasing the lock also publishes the endpoint's plain fields from each thread to the next.
 *
 * <p>The lock is biased. A thread takes it with a compare-and-set until the thread has made a streak of calls, and then
 * with no locked instruction. The next thread to take the lock pays for the fence that those calls left out.
 */
@SuppressWarnings("ReferenceEquality")
public final class EndpointLock {
    /** Short, so that the JIT compiler profiles a busy thread's calls on the biased path, where they will stay. */
    private static final int FIRST_STREAK = 1 << 6;

    /** Each revocation multiplies the streak by 16, up to this, so threads that take turns soon stay unbiased. */
    private static final int LONGEST_STREAK = 1 << 22;

    private static final Object ENDED = new Object();

    private final String endpoint;
    private final int longestStreak;

    /** A thread, a {@link Bias}, {@link #ENDED}, or null. */
    private final AtomicReference<@Nullable Object> state = new AtomicReference<>();

    /** The thread whose batch is open. Only that thread stores itself here, so a stale read misleads no other. */
    private @Nullable Thread holder;

    // Only the thread that has the endpoint writes these.
    private @Nullable Bias bias;
    private long lastThreadId;
    private int streak;
    private int neededStreak;

    EndpointLock(String endpoint) {
        this(endpoint, FIRST_STREAK, LONGEST_STREAK);
    }

    EndpointLock(String endpoint, int firstStreak, int longestStreak) {
        this.endpoint = endpoint;
        this.longestStreak = longestStreak;
        neededStreak = firstStreak;
    }

    /** Takes the endpoint for one call, and returns whether this thread's batch already held it. */
    boolean enter() {
        Thread self = Thread.currentThread();
        if (holder == self) {
            return true;
        }
        Bias current = bias;
        if (current == null || current.thread != self || !current.enter()) {
            enterUnbiased(self);
        }
        return false;
    }

    /** Takes the endpoint for one call. Returns null unless biased to this thread with no batch open. */
    public @Nullable CallPermit enterIfBiased() {
        Bias current = bias;
        return current != null && holder == null && current.thread == Thread.currentThread() && current.enter()
                ? current
                : null;
    }

    private void enterUnbiased(Thread self) {
        Object other = take(self);
        if (other != null) {
            throw misuse(other);
        }
        streak = lastThreadId == self.threadId() ? streak + 1 : 1;
        lastThreadId = self.threadId();
        if (streak >= neededStreak) {
            streak = 0;
            neededStreak = Math.min(16 * neededStreak, longestStreak);
            bias = new Bias(self, true);
            state.set(bias);
        }
    }

    /** Sets the state to this thread and returns null, or else returns the state that prevents it. */
    private @Nullable Object take(Thread self) {
        while (true) {
            Object other = state.compareAndExchange(null, self);
            if (!(other instanceof Bias existing) || !existing.revoke()) {
                return other;
            }
            if (state.compareAndSet(existing, self)) {
                bias = null;
                return null;
            }
        }
    }

    public void exit() {
        if (holder != null) {
            return;
        }
        Bias current = bias;
        if (current != null) {
            current.exit();
        } else if (state.getPlain() != ENDED) {
            state.setRelease(null);
        }
    }

    boolean isBiased() {
        return state.get() instanceof Bias;
    }

    void hold() {
        if (enter()) {
            throw new IllegalStateException("endpoint " + endpoint + " already has a batch open: close it first");
        }
        holder = Thread.currentThread();
    }

    public boolean isHeld() {
        return holder != null;
    }

    boolean isHeldByThisThread() {
        return holder == Thread.currentThread();
    }

    /** The caller must be synchronized with the threads that call {@link #hold} and {@link #release}. */
    boolean isHeldByLiveThread() {
        return holder != null && holder.isAlive();
    }

    public void requireHolder() {
        if (holder != Thread.currentThread()) {
            Object other = state.get();
            throw misuse(other instanceof Bias existing && !existing.isInCall() ? null : other);
        }
    }

    public void release() {
        holder = null;
        exit();
    }

    /** Takes the endpoint permanently. Returns false if the endpoint has already ended. */
    public boolean end() {
        Thread self = Thread.currentThread();
        Object other = take(self);
        if (other == ENDED) {
            return false;
        }
        // A thread that died with its batch open can never close it.
        Thread user = threadOf(other);
        if (user != null && ((user != self && user.isAlive()) || !state.compareAndSet(other, self))) {
            throw misuse(other);
        }
        holder = null;
        bias = null;
        state.set(ENDED);
        return true;
    }

    private static @Nullable Thread threadOf(@Nullable Object state) {
        return switch (state) {
            case Bias existing -> existing.thread;
            case Thread thread -> thread;
            case null, default -> null;
        };
    }

    private IllegalStateException misuse(@Nullable Object other) {
        Thread user = threadOf(other);
        if (user != null) {
            return new IllegalStateException("endpoint " + endpoint + " is in use by " + user);
        }
        return new IllegalStateException(
                (other == null ? "the batch of endpoint " : "endpoint ") + endpoint + " is closed");
    }
}
