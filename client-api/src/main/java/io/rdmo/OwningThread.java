package io.rdmo;

import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Keeps an endpoint to one thread at a time: for one call, or from the start of a batch to its close. Taking and
 * giving it up also hands the endpoint's plain fields from each thread to the next.
 */
@SuppressWarnings("ReferenceEquality")
final class OwningThread {
    private static final Object ENDED = new Object();

    private final String endpoint;

    /** A thread, {@link #ENDED}, or null. */
    private final AtomicReference<@Nullable Object> state = new AtomicReference<>();

    /** The thread whose batch is open. Only that thread stores itself here, so no other can mistake it. */
    private @Nullable Thread holder;

    OwningThread(String endpoint) {
        this.endpoint = endpoint;
    }

    /** Takes the endpoint for one call, and returns whether this thread's batch already held it. */
    boolean enter() {
        Thread self = Thread.currentThread();
        if (holder == self) {
            return true;
        }
        Object other = state.compareAndExchange(null, self);
        if (other != null) {
            throw misuse(other);
        }
        return false;
    }

    void exit() {
        if (holder == null && state.getPlain() != ENDED) {
            state.setRelease(null);
        }
    }

    void hold() {
        if (enter()) {
            throw new IllegalStateException("endpoint " + endpoint + " already has a batch open: close it first");
        }
        holder = Thread.currentThread();
    }

    boolean isHeld() {
        return holder != null;
    }

    void requireHolder() {
        if (holder != Thread.currentThread()) {
            throw misuse(state.get());
        }
    }

    void release() {
        holder = null;
        exit();
    }

    /** Takes the endpoint for good, and returns false if that has been done before. */
    boolean end() {
        Thread self = Thread.currentThread();
        Object other = state.compareAndExchange(null, self);
        if (other == ENDED) {
            return false;
        }
        // A thread that died with its batch open can never close it.
        if (other instanceof Thread thread
                && thread != self
                && (thread.isAlive() || !state.compareAndSet(other, self))) {
            throw misuse(other);
        }
        holder = null;
        state.set(ENDED);
        return true;
    }

    private IllegalStateException misuse(@Nullable Object other) {
        if (other instanceof Thread thread) {
            return new IllegalStateException("endpoint " + endpoint + " is in use by " + thread);
        }
        return new IllegalStateException(
                (other == null ? "the batch of endpoint " : "endpoint ") + endpoint + " is closed");
    }
}
