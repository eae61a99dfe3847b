package io.rdmo.internal.endpoint;

import java.lang.foreign.Arena;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/**
 * One thread's right to enter without a fence. Each side stores its own flag and then loads the other's, as in
 * Dekker's algorithm, and the revoker fences for both. A bias is never reused, so a thread that was descheduled on
 * its way in can only write to a bias that no longer counts.
 */
@SuppressWarnings("ReferenceEquality")
final class Bias implements CallPermit {
    private static final VarHandle IN_CALL = inCallHandle();

    final Thread thread;

    /** Only {@link #thread} writes this flag. Clearing it publishes the call's work to the revoker. */
    @SuppressWarnings("UnusedVariable")
    private boolean inCall;

    private volatile boolean revoked;

    Bias(Thread thread, boolean isInCall) {
        this.thread = thread;
        inCall = isInCall;
    }

    private static VarHandle inCallHandle() {
        try {
            return MethodHandles.lookup().findVarHandle(Bias.class, "inCall", boolean.class);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("a bias lacks its field", e);
        }
    }

    boolean enter() {
        // Opaque, so that the compiler keeps the store before the load. Only the processor may swap them.
        IN_CALL.setOpaque(this, true);
        if (revoked) {
            exit();
            return false;
        }
        return true;
    }

    @Override
    public void exit() {
        IN_CALL.setRelease(this, false);
    }

    boolean isInCall() {
        return (boolean) IN_CALL.getAcquire(this);
    }

    /** Returns true if the biased thread is not in a call, and can no longer enter through this bias. */
    boolean revoke() {
        if (isInCall()) {
            return false;
        }
        revoked = true;
        if (thread != Thread.currentThread() && thread.isAlive()) {
            fenceEveryThread();
        }
        return !isInCall();
    }

    /** To close a shared arena, the JVM shakes hands with every thread, which is a full fence in each. */
    @SuppressWarnings("MustBeClosedChecker")
    private static void fenceEveryThread() {
        Arena.ofShared().close();
    }
}
