package io.rdmo.internal.remote;

import io.rdmo.internal.backend.UnknownOutcome;
import io.rdmo.internal.link.Address;
import io.rdmo.internal.link.Backoff;
import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.link.Denied;
import io.rdmo.internal.link.LinkSettings;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.link.Wire;
import io.rdmo.internal.protocol.Answer;
import io.rdmo.internal.protocol.Call;
import io.rdmo.internal.protocol.Purpose;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.Waits;
import java.io.IOException;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Sends questions to a worker, each on a connection of its own. Keeps one spare connection. Thread-safe. */
final class ControlClient implements AutoCloseable {
    /** Extra time for connecting, and again for the answer. Without it, a short timeout could never be met. */
    private static final long GRACE_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** The advice for a change that has the same effect however often it is made. */
    static final String REPEATABLE = "it is safe to ask again, and the answer then says how things stand";

    final Address worker;
    final LinkSettings settings;
    private final SpareConnection spare;

    ControlClient(Address worker, LinkSettings settings) {
        this.worker = worker;
        this.settings = settings;
        spare = new SpareConnection(settings.credentials(), Call.IDLE);
    }

    /** Asks a question that changes nothing, which the worker answers at once. */
    Message ask(Message question) throws IOException {
        return askAtOnce(question, null);
    }

    /**
     * Requests a change that the worker makes at once. Never retries, since the worker may have acted already.
     *
     * @param advice how to find out whether the change was made, for the {@link UnknownOutcome} of a lost answer
     */
    Message change(Message question, String advice) throws IOException {
        return askAtOnce(question, advice);
    }

    private Message askAtOnce(Message question, @Nullable String advice) throws IOException {
        Wire wire = connect(Deadline.after(settings.patience()));
        try {
            return Answer.open(exchange(wire, question, Deadline.after(settings.patience()), advice));
        } catch (TimeoutException e) {
            throw new ProtocolException(e.getMessage());
        }
    }

    /**
     * Requests a change that may take time, and appends the worker's time limit to the question. Ends within the
     * timeout plus twice {@link #GRACE_NANOS}.
     */
    Message change(Message question, Duration timeout, String advice) throws IOException, TimeoutException {
        long nanos = Math.clamp(Waits.nanos(timeout), 0, Long.MAX_VALUE - 2 * GRACE_NANOS);
        Deadline asking = new Deadline(System.nanoTime(), nanos + GRACE_NANOS);
        Wire wire = connect(asking.within(settings.patience()));
        question.put(Math.clamp(asking.leftNanos(), 0, nanos));
        Deadline answering = new Deadline(asking.startNanos(), asking.nanos() + GRACE_NANOS);
        return Answer.open(exchange(wire, question, answering, advice));
    }

    /** Asks for text to put in an error message, and gives up quickly. */
    Optional<String> askBriefly(Message question) {
        try {
            return Optional.of(askWithinAMoment(question).text());
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    /** Tries once, and for half a second. */
    Message askWithinAMoment(Message question) throws IOException {
        Deadline deadline = Deadline.after(Duration.ofMillis(500));
        try {
            Wire wire = spare.take();
            wire = wire != null ? wire : Purpose.CALLS.dial(worker, settings, deadline);
            return Answer.open(exchange(wire, question, deadline, null));
        } catch (TimeoutException | IllegalArgumentException e) {
            throw new IOException(Failures.explain(e), e);
        }
    }

    boolean isClosed() {
        return spare.isClosed();
    }

    private Message exchange(Wire wire, Message question, Deadline deadline, @Nullable String advice)
            throws IOException {
        Message answer;
        try {
            wire.send(question, deadline);
            answer = wire.receive(Wire.MAX_MESSAGE_BYTES, deadline);
        } catch (IOException e) {
            wire.close();
            String silence = "no answer came from " + this;
            throw advice == null
                    ? new IOException(silence + ": " + Failures.explain(e), e)
                    : new UnknownOutcome(silence + ", which may have acted: " + Failures.explain(e) + "; " + advice, e);
        }
        spare.keep(wire);
        return answer;
    }

    private Wire connect(Deadline end) throws IOException {
        Wire kept = spare.take();
        return kept != null ? kept : persist(end, deadline -> Purpose.CALLS.dial(worker, settings, deadline));
    }

    @FunctionalInterface
    interface Attempt<T> {
        T until(Deadline deadline) throws IOException;
    }

    /** Retries until the attempt succeeds, the worker denies it, or the time is up. */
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
        spare.close();
    }

    @Override
    public String toString() {
        return "the worker at " + worker;
    }
}
