package io.rdmo.internal.remote;

import io.rdmo.internal.link.Backoff;
import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.link.Denied;
import io.rdmo.internal.link.Frame;
import io.rdmo.internal.link.Link;
import io.rdmo.internal.link.LinkSetup;
import io.rdmo.internal.link.Role;
import io.rdmo.internal.store.Waits;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The link that carries a connection's batches, replaced whenever it is lost. The lock's holder drives the link: a
 * caller while it sends or waits, which saves a thread hand-over, and otherwise the link's thread, which also connects.
 */
final class Uplink implements AutoCloseable {
    private static final long BUSY_TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(2);

    /** Short, since other waiters need the lock to notice their timeouts. */
    private static final long LONGEST_SLEEP_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    private static final long VIRTUAL_POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    final ControlClient client;
    final Channels channels = new Channels();
    final KeptSpans spans = new KeptSpans();

    /** Fair, so that a waiter that releases the lock really lets the other threads in. */
    private final ReentrantLock lock = new ReentrantLock(true);

    private final Condition progress = lock.newCondition();
    private final AtomicInteger contenders = new AtomicInteger();
    private final Thread thread = Threads.unstarted("link", this::run);
    private volatile @Nullable Link link;
    private volatile boolean closed;
    private volatile boolean isDozing;
    private volatile boolean hasPoller;

    /** Keeps the link's thread from dozing between a busy caller's calls, each of which would have to wake it. */
    private volatile boolean wasCalled;

    private @Nullable IOException problem;

    Uplink(ControlClient client) {
        this.client = client;
    }

    /** Takes the lock, which must be held for every other method except {@link #close}. */
    void enter() {
        if (!lock.tryLock()) {
            contenders.incrementAndGet();
            Link current = link;
            if (current != null) {
                current.wake();
            }
            lock.lock();
            contenders.decrementAndGet();
        }
    }

    void exit() {
        wasCalled = true;
        boolean needsThread = isDozing && channels.isBusy();
        lock.unlock();
        if (needsThread) {
            isDozing = false;
            LockSupport.unpark(thread);
        }
    }

    @Nullable
    Link link() {
        return link;
    }

    /** Why there is no link, if one has failed. */
    @Nullable
    IOException problem() {
        return problem;
    }

    /** Makes the link's thread connect, if there is no link. */
    void need() {
        if (closed) {
            throw new IllegalStateException("the connection to " + client + " is closed");
        }
        problem = problem instanceof Denied ? null : problem;
        if (thread.getState() == Thread.State.NEW) {
            thread.start();
        }
    }

    /** Sends and receives frames, sleeping up to {@code sleepNanos} for progress. Returns whether there was any. */
    boolean pump(long sleepNanos) {
        Link current = link;
        if (current == null) {
            return false;
        }
        boolean worked;
        try {
            channels.retry();
            channels.feed(current);
            worked = sleepNanos > 0 ? current.await(sleepNanos) : current.poll();
            for (Frame frame = current.next(); frame != null; frame = current.next()) {
                channels.hear(frame);
            }
            channels.feed(current);
            current.transmit();
        } catch (IOException e) {
            drop(e);
            return true;
        }
        if (worked) {
            progress.signalAll();
        }
        return worked;
    }

    /** Abandons the link. Once this returns, the worker can read nothing that was lent. */
    void drop(IOException cause) {
        Link lost = link;
        if (lost != null) {
            link = null;
            problem = cause;
            lost.abandon();
            spans.forget();
            channels.restart();
            progress.signalAll();
            LockSupport.unpark(thread);
        }
    }

    /** Returns false at the timeout, or if the thread is interrupted. Releases the lock while waiting. */
    boolean await(BooleanSupplier condition, long timeoutNanos) {
        long start = System.nanoTime();
        boolean polls = false;
        try {
            for (long spent = 0; !condition.getAsBoolean(); spent = System.nanoTime() - start) {
                if (spent > timeoutNanos || Thread.currentThread().isInterrupted()) {
                    return false;
                }
                long sleep = Math.min(timeoutNanos - spent, LONGEST_SLEEP_NANOS);
                boolean mayPoll = link != null && (polls || !hasPoller);
                if (mayPoll
                        && spent >= Waits.SPIN_NANOS
                        && Thread.currentThread().isVirtual()) {
                    // A sleep in libfabric would hold the carrier thread, so any other waiter is a better poller.
                    if (polls) {
                        polls = false;
                        stopPolling();
                    }
                    pump(0);
                    var _ = progress.awaitNanos(condition.getAsBoolean() ? 0 : Math.min(sleep, VIRTUAL_POLL_NANOS));
                } else if (mayPoll) {
                    polls = true;
                    hasPoller = true;
                    poll(spent < Waits.SPIN_NANOS ? 0 : sleep);
                } else {
                    LockSupport.unpark(link == null && spent == 0 ? thread : null);
                    var _ = progress.awaitNanos(sleep);
                }
            }
            return true;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        } finally {
            if (polls) {
                stopPolling();
            }
        }
    }

    private void stopPolling() {
        hasPoller = false;
        progress.signalAll();
    }

    private void poll(long sleepNanos) {
        if (contenders.get() > 0 || lock.hasQueuedThreads()) {
            lock.unlock();
            lock.lock();
            pump(0);
        } else if (!pump(sleepNanos) && sleepNanos == 0) {
            Waits.giveWay();
        }
    }

    private void run() {
        Backoff backoff = new Backoff();
        while (!closed) {
            Link current = link;
            if (current != null) {
                LockSupport.parkNanos(Math.min(tend(), current.tickNanos()));
            } else if (!isNeeded()) {
                LockSupport.park();
            } else if (!connect()) {
                LockSupport.parkNanos(backoff.nextNanos());
            } else {
                backoff.reset();
            }
        }
    }

    private boolean isNeeded() {
        enter();
        try {
            isDozing = channels.isEmpty();
            return !isDozing;
        } finally {
            lock.unlock();
        }
    }

    /** Drives the link if no caller is doing so. Returns the nanoseconds until the next check. */
    private long tend() {
        boolean staysAwake = wasCalled;
        wasCalled = false;
        if (hasPoller && staysAwake) {
            return BUSY_TICK_NANOS;
        } else if (hasPoller) {
            isDozing = true;
            return Link.TICK_NANOS;
        } else if (!lock.tryLock()) {
            return BUSY_TICK_NANOS;
        }
        try {
            boolean worked = pump(0);
            isDozing = !staysAwake && !channels.isBusy();
            return isDozing ? Link.TICK_NANOS : worked ? 0 : BUSY_TICK_NANOS;
        } finally {
            lock.unlock();
        }
    }

    private boolean connect() {
        Link made = null;
        IOException failure = null;
        try {
            Deadline deadline = Deadline.after(client.settings.patience());
            made = LinkSetup.dial(
                    Purpose.BATCHES.dial(client.worker, client.settings, deadline),
                    client.settings,
                    Role.SENDS_BULK,
                    deadline);
        } catch (IOException e) {
            failure = e;
        }
        enter();
        try {
            link = made;
            problem = failure;
            progress.signalAll();
            return made != null;
        } finally {
            lock.unlock();
        }
    }

    @Override
    public void close() {
        closed = true;
        thread.interrupt();
        Threads.join(thread);
        enter();
        try {
            Link last = link;
            link = null;
            if (last != null) {
                last.close();
            }
            spans.forget();
        } finally {
            lock.unlock();
        }
    }
}
