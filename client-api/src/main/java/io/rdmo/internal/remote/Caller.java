package io.rdmo.internal.remote;

import io.rdmo.internal.link.Address;
import io.rdmo.internal.link.Backoff;
import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.link.Denied;
import io.rdmo.internal.link.LinkSettings;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.link.Wire;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.Waits;
import java.io.IOException;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Puts questions to a worker. Each has a connection to itself, and one is kept for the next. Any thread may use it. */
final class Caller implements AutoCloseable {
    /** Connecting gets this beyond a caller's timeout, and so does the answer, or a short one could never be met. */
    private static final long GRACE_NANOS = TimeUnit.SECONDS.toNanos(1);

    private record Spare(Wire wire, Deadline fresh) {}

    final Address worker;
    final LinkSettings settings;
    private final AtomicReference<@Nullable Spare> spare = new AtomicReference<>();
    private volatile boolean closed;

    Caller(Address worker, LinkSettings settings) {
        this.worker = worker;
        this.settings = settings;
    }

    /** For a question that the worker answers at once. */
    Message ask(Message question) throws IOException {
        Wire wire = connect(Deadline.after(settings.patience()));
        try {
            return Answer.open(exchange(wire, question, Deadline.after(settings.patience())));
        } catch (TimeoutException e) {
            throw new ProtocolException(e.getMessage());
        }
    }

    /**
     * For one that ends with how long the worker may take over it, which this adds. It is put only once, since the
     * worker may have acted on it. It ends by the timeout and two {@link #GRACE_NANOS}.
     */
    Message ask(Message question, Duration timeout) throws IOException, TimeoutException {
        long nanos = Math.clamp(Waits.nanos(timeout), 0, Long.MAX_VALUE - 2 * GRACE_NANOS);
        Deadline asking = new Deadline(System.nanoTime(), nanos + GRACE_NANOS);
        Wire wire = connect(asking.within(settings.patience()));
        question.put(Math.clamp(asking.leftNanos(), 0, nanos));
        return Answer.open(exchange(wire, question, new Deadline(asking.startNanos(), asking.nanos() + GRACE_NANOS)));
    }

    /** For the text of an error, which must not take long. */
    Optional<String> askBriefly(Message question) {
        Deadline deadline = Deadline.after(Duration.ofMillis(500));
        try {
            Wire wire = takeSpare();
            wire = wire != null ? wire : Purpose.CALLS.dial(worker, settings, deadline);
            return Optional.of(Answer.open(exchange(wire, question, deadline)).text());
        } catch (IOException | TimeoutException | IllegalArgumentException e) {
            return Optional.empty();
        }
    }

    private Message exchange(Wire wire, Message question, Deadline deadline) throws IOException {
        Message answer;
        try {
            wire.send(question, deadline);
            answer = wire.receive(Wire.MAX_MESSAGE_BYTES, deadline);
        } catch (IOException e) {
            wire.close();
            throw new IOException("no answer came from " + this + ", which may have acted: " + Failures.explain(e), e);
        }
        if (!spare.compareAndSet(null, new Spare(wire, Deadline.after(Call.IDLE.dividedBy(2))))) {
            wire.close();
        } else if (closed) {
            close();
        }
        return answer;
    }

    private @Nullable Wire takeSpare() {
        Spare kept = spare.getAndSet(null);
        if (kept != null && (kept.fresh.hasPassed() || kept.wire.look() != Wire.Silence.OPEN)) {
            kept.wire.close();
            return null;
        }
        return kept == null ? null : kept.wire;
    }

    private Wire connect(Deadline end) throws IOException {
        Wire kept = takeSpare();
        return kept != null ? kept : persist(end, deadline -> Purpose.CALLS.dial(worker, settings, deadline));
    }

    @FunctionalInterface
    interface Attempt<T> {
        T until(Deadline deadline) throws IOException;
    }

    /** Tries until it works, is denied, or the time is up. */
    <T> T persist(Deadline deadline, Attempt<T> attempt) throws IOException {
        for (Backoff backoff = new Backoff(); ; ) {
            try {
                return attempt.until(deadline);
            } catch (IOException e) {
                long pause = backoff.nextNanos();
                if (e instanceof Denied
                        || pause >= deadline.leftNanos()
                        || Thread.currentThread().isInterrupted()) {
                    throw new IOException(unreachable(e), e);
                }
                LockSupport.parkNanos(pause);
            }
        }
    }

    String unreachable(Exception cause) {
        return (cause instanceof Denied ? "cannot use " : "cannot reach ") + this + ": " + Failures.explain(cause);
    }

    @Override
    public void close() {
        closed = true;
        Spare kept = spare.getAndSet(null);
        if (kept != null) {
            kept.wire.close();
        }
    }

    @Override
    public String toString() {
        return "the worker at " + worker;
    }
}
