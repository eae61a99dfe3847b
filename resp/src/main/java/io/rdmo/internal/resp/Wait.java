package io.rdmo.internal.resp;

import io.rdmo.PendingException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** How long a task may block: until its time is up or nobody wants its answer. It waits in slices, to notice that. */
final class Wait {
    private static final long SLICE_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

    private final long start = System.nanoTime();
    private final Duration patience;
    private final BooleanSupplier isAbandoned;
    private final BooleanSupplier hasInputEnded;

    Wait(Duration patience, BooleanSupplier isAbandoned, BooleanSupplier hasInputEnded) {
        this.patience = patience;
        this.isAbandoned = isAbandoned;
        this.hasInputEnded = hasInputEnded;
    }

    /** A wait that may be long. It also ends with the client's input, since a closed socket shows nothing more. */
    Wait lasting(Duration time) {
        return new Wait(time, hasInputEnded, hasInputEnded);
    }

    boolean isAbandoned() {
        return isAbandoned.getAsBoolean();
    }

    boolean isOver() {
        return nanosLeft() == 0 || isAbandoned();
    }

    Duration slice() {
        return Duration.ofNanos(isAbandoned() ? 0 : Math.min(nanosLeft(), SLICE_NANOS));
    }

    /** Sleeps between two polls, the longer the longer the wait has lasted. */
    void pause() {
        LockSupport.parkNanos(Math.min(slice().toNanos(), (System.nanoTime() - start) / 4));
    }

    /** Repeats a wait that throws {@link PendingException} at its timeout, and throws that once this wait is over. */
    void repeat(Consumer<Duration> timedWait) {
        while (true) {
            try {
                timedWait.accept(slice());
                return;
            } catch (PendingException notYet) {
                if (isOver()) {
                    throw notYet;
                }
            }
        }
    }

    private long nanosLeft() {
        return Math.max(0, patience.toNanos() - (System.nanoTime() - start));
    }
}
