package io.rdmo.internal.remote;

import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.store.RingChunk;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** What a {@link RingStream}'s thread hands to the application's thread. Every method is thread-safe. */
final class RingInbox {
    private final Queue<RingChunk> items = new ArrayDeque<>();
    private long answered;
    private Message answer = new Message();
    private long confirmed;
    private boolean isStalled;
    /** Why there is no connection, or null while there is one. */
    private @Nullable IOException outage;
    /** Whether the outage is the worker's own word, and not its silence. */
    private boolean isRefused;

    synchronized void add(RingChunk item) {
        items.add(item);
        notifyAll();
    }

    synchronized @Nullable RingChunk poll() {
        return items.poll();
    }

    synchronized void answer(long number, Message reply) {
        answered = number;
        answer = reply;
        notifyAll();
    }

    synchronized boolean isAnswered(long number) {
        return answered == number;
    }

    synchronized void confirm(long released) {
        confirmed = Math.max(confirmed, released);
    }

    /** The position up to which the worker has released records. */
    synchronized long confirmed() {
        return confirmed;
    }

    synchronized void setStalled(boolean stalled) {
        isStalled = stalled;
        notifyAll();
    }

    synchronized void connected() {
        outage = null;
        isRefused = false;
    }

    synchronized void disconnected(IOException why, boolean refused) {
        outage = why;
        isRefused = refused;
        isStalled = false;
        notifyAll();
    }

    synchronized @Nullable IOException outage() {
        return outage;
    }

    /** Waits for an item, or for a reason why none will come. */
    synchronized void awaitNews(Deadline deadline) {
        await(() -> !items.isEmpty() || isStalled || isRefused, deadline);
    }

    /**
     * Returns the answer to that question, or null at the deadline or an interrupt.
     *
     * @param outlastsOutage whether to wait for a new connection if there is none
     * @throws IOException if the worker refuses to take the reader back
     */
    synchronized @Nullable Message awaitAnswer(long number, Deadline deadline, boolean outlastsOutage)
            throws IOException {
        await(() -> answered == number || isRefused || (outage != null && !outlastsOutage), deadline);
        if (answered == number) {
            return answer;
        } else if (isRefused && outage != null) {
            throw outage;
        }
        return null;
    }

    private synchronized void await(BooleanSupplier condition, Deadline deadline) {
        try {
            while (!condition.getAsBoolean() && !deadline.hasPassed()) {
                TimeUnit.NANOSECONDS.timedWait(this, deadline.leftNanos());
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
