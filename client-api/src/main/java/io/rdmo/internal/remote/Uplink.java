package io.rdmo.internal.remote;

import io.rdmo.internal.link.Backoff;
import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.link.Denied;
import io.rdmo.internal.link.Frame;
import io.rdmo.internal.link.Link;
import io.rdmo.internal.link.LinkSetup;
import io.rdmo.internal.link.Role;
import io.rdmo.internal.link.Wire;
import io.rdmo.internal.os.Threads;
import io.rdmo.internal.protocol.Purpose;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.Waits;
import java.io.IOException;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The link that carries a connection's batches, replaced whenever it is lost. The link has one owning thread at a time,
 * which sends and receives for every channel. That is a caller while it sends or waits, which saves a hand-over, and
 * otherwise the link's thread, which also connects. Nobody waits to own the link: a thread that finds it owned leaves
 * its work in its {@link Channel}, and wakes the owner. Thread-safe.
 */
final class Uplink implements AutoCloseable {
    private static final long BUSY_TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(2);

    /** Short, since an interrupt does not end a sleep in libfabric. */
    private static final long LONGEST_SLEEP_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    private static final long VIRTUAL_POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    /** More waiting threads than this are a crowd, which lets several calls gather for each turn on the link. */
    private static final int FEW_WAITERS = 3;

    /** A turn costs system calls on both sides, so a crowd's turns are a microsecond apart for each of its threads. */
    private static final int LEAST_CROWD_TURN_MICROS = 30;

    private static final int MOST_CROWD_TURN_MICROS = 100;

    /** One yield lasts until a crowd's other threads have run, and a few yields still cost less than a sleep. */
    private static final int YIELDS_BEFORE_SLEEP = 8;

    private record Sleeper(Thread thread, BooleanSupplier condition) {}

    final ControlClient client;
    final Channels channels = new Channels();

    /** Only the owner uses the spans. */
    final KeptSpans spans = new KeptSpans();

    private final AtomicReference<@Nullable Thread> owner = new AtomicReference<>();
    private final Queue<Sleeper> sleepers = new ConcurrentLinkedQueue<>();
    private final Queue<FutureTask<Void>> errands = new ConcurrentLinkedQueue<>();
    private final Thread thread = Threads.unstarted("link", this::run);
    private final AtomicInteger waiters = new AtomicInteger();
    private volatile long crowdTurnAt = System.nanoTime();
    private volatile @Nullable Link link;
    private volatile @Nullable IOException problem;
    private volatile boolean closed;

    /** Whether the link's thread is in a long sleep. It sets this, and then looks for work once more. */
    private volatile boolean isDozing;

    /** The last link that was given up, which may keep a descriptor until it is closed. Only the owner uses it. */
    private @Nullable Link abandoned;

    Uplink(ControlClient client) {
        this.client = client;
    }

    boolean isConnected() {
        return link != null;
    }

    /** Why there is no link, if one has failed. */
    @Nullable
    IOException problem() {
        return problem;
    }

    /** Adds a channel, and makes the link's thread connect if there is no link. */
    synchronized void add(Channel channel) {
        if (closed) {
            throw new IllegalStateException("the connection to " + client + " is closed");
        }
        problem = problem instanceof Denied ? null : problem;
        channels.add(channel);
        if (thread.getState() == Thread.State.NEW) {
            thread.start();
        }
    }

    /** Sends and receives what can be without a wait, or has the owner do so. */
    void drive() {
        if (!tryTurn(0)) {
            wakeOwner();
        }
        leave();
    }

    private void wakeOwner() {
        Link current = link;
        if (current != null) {
            current.wake();
        }
    }

    private boolean tryTurn(long sleepNanos) {
        return tryTurn(sleepNanos, () -> false);
    }

    /**
     * Owns the link for one turn, or returns false if another thread owns it. The turn sleeps up to that long for a
     * frame, unless an earlier owner has made the condition true.
     */
    private boolean tryTurn(long sleepNanos, BooleanSupplier condition) {
        if (owner.get() != null || !owner.compareAndSet(null, Thread.currentThread())) {
            return false;
        }
        try {
            boolean maySleep = errands.isEmpty();
            for (Runnable errand; (errand = errands.poll()) != null; ) {
                errand.run();
            }
            Link current = link;
            if (current != null) {
                exchange(current, maySleep && sleepNanos > 0 && !condition.getAsBoolean() ? sleepNanos : 0);
            }
        } finally {
            owner.set(null);
        }
        wakeSatisfied();
        return true;
    }

    private void exchange(Link current, long sleepNanos) {
        try {
            spans.keepOn(current);
            channels.retry();
            channels.feed(current);
            current.await(sleepNanos);
            for (Frame frame = current.next(); frame != null; frame = current.next()) {
                channels.hear(frame);
            }
            channels.feed(current);
            current.transmit();
        } catch (IOException e) {
            drop(e);
        } catch (IllegalStateException | IllegalArgumentException | InternalError e) {
            drop(new IOException("a large payload was freed or cut short while it was being sent", e));
        }
    }

    private void wakeSatisfied() {
        if (!sleepers.isEmpty()) {
            for (Sleeper sleeper : sleepers) {
                if (sleeper.condition.getAsBoolean()) {
                    LockSupport.unpark(sleeper.thread);
                }
            }
        }
    }

    /** Called by a thread that will not drive the link for now, so that another goes on if there is a need. */
    void leave() {
        Sleeper next = sleepers.peek();
        if (next != null) {
            LockSupport.unpark(next.thread);
        }
        if (isDozing && channels.isBusy()) {
            isDozing = false;
            LockSupport.unpark(thread);
        }
    }

    /** Abandons the link, after which the worker can read nothing that was lent. Only the owner may call it. */
    void drop(IOException cause) {
        Link lost = link;
        if (lost != null) {
            lost.abandon();
            setAbandoned(lost);
            spans.forget();
            channels.restart();
            problem = cause;
            link = null;
            LockSupport.unpark(thread);
        }
    }

    private void setAbandoned(@Nullable Link latest) {
        if (abandoned != null) {
            abandoned.close();
        }
        abandoned = latest;
    }

    /** Has the link's owner run the work, and waits for that, whatever interrupts come. */
    void runAsOwner(Runnable work) {
        FutureTask<Void> errand = new FutureTask<>(work, null);
        errands.add(errand);
        boolean interrupted = false;
        while (!await(errand::isDone, Long.MAX_VALUE)) {
            interrupted |= Thread.interrupted();
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        if (errand.state() == Future.State.FAILED) {
            throw new IllegalStateException(Failures.explain(errand.exceptionNow()), errand.exceptionNow());
        }
    }

    /**
     * Drives the link, or sleeps while another thread does, until the condition holds. Returns false at the timeout, or
     * if the thread is interrupted. Any thread may test the condition.
     */
    boolean await(BooleanSupplier condition, long timeoutNanos) {
        if (condition.getAsBoolean()) {
            return true;
        }
        long start = System.nanoTime();
        waiters.incrementAndGet();
        try {
            if (!isConnected()) {
                LockSupport.unpark(thread);
            }
            if (!isTurnDue(start) || !tryTurn(0)) {
                wakeOwner();
            }
            for (int yields = 0; !condition.getAsBoolean(); ) {
                long spent = System.nanoTime() - start;
                if (spent > timeoutNanos || Thread.currentThread().isInterrupted()) {
                    return false;
                } else if (spent < Waits.SPIN_NANOS || yields < YIELDS_BEFORE_SLEEP) {
                    Waits.giveWay();
                    yields++;
                    if (!condition.getAsBoolean() && isTurnDue(System.nanoTime())) {
                        tryTurn(0);
                    }
                } else {
                    sleep(condition, Math.min(timeoutNanos - spent, LONGEST_SLEEP_NANOS));
                }
            }
            return true;
        } finally {
            waiters.decrementAndGet();
            leave();
        }
    }

    private boolean isTurnDue(long now) {
        int crowd = waiters.get();
        if (crowd <= FEW_WAITERS) {
            return true;
        } else if (TimeUnit.NANOSECONDS.toMicros(now - crowdTurnAt)
                < Math.clamp(crowd, LEAST_CROWD_TURN_MICROS, MOST_CROWD_TURN_MICROS)) {
            return false;
        }
        crowdTurnAt = now;
        return true;
    }

    private void sleep(BooleanSupplier condition, long nanos) {
        Link current = link;
        // A sleep in libfabric would hold a virtual thread's carrier.
        boolean mustPoll =
                current != null && !current.canPark() && Thread.currentThread().isVirtual();
        boolean maySleepInLink = current != null && !mustPoll;
        if (tryTurn(maySleepInLink ? nanos : 0, condition) && maySleepInLink) {
            return;
        }
        Sleeper self = new Sleeper(Thread.currentThread(), condition);
        sleepers.add(self);
        // An owner that left before this thread was listed has woken nobody.
        if (!condition.getAsBoolean() && (owner.get() != null || !maySleepInLink)) {
            LockSupport.parkNanos(this, mustPoll ? Math.min(nanos, VIRTUAL_POLL_NANOS) : nanos);
        }
        sleepers.remove(self);
    }

    private void run() {
        Backoff backoff = new Backoff();
        while (!closed) {
            Link current = link;
            if (current != null) {
                tend(current);
            } else if (channels.isEmpty()) {
                LockSupport.park();
            } else if (!connect()) {
                LockSupport.parkNanos(backoff.nextNanos());
            } else {
                backoff.reset();
            }
        }
    }

    /** Keeps the link alive, and sends what callers have left behind. A caller who comes back gets the link again. */
    private void tend(Link current) {
        int calls = channels.calls();
        isDozing = true;
        boolean isBusy = channels.isBusy();
        isDozing = !isBusy;
        LockSupport.parkNanos(isBusy ? Math.min(BUSY_TICK_NANOS, current.tickNanos()) : current.tickNanos());
        boolean isOwner = tryTurn(0);
        while (isOwner
                && !closed
                && isConnected()
                && channels.isBusy()
                && channels.calls() == calls
                && sleepers.isEmpty()) {
            isOwner = tryTurn(BUSY_TICK_NANOS);
        }
        leave();
    }

    private boolean connect() {
        try {
            Deadline deadline = Deadline.after(client.settings.patience());
            Wire wire = Purpose.BATCHES.dial(client.worker, client.settings, deadline);
            link = LinkSetup.dial(wire, client.settings, Role.SENDS_BULK, deadline);
            problem = null;
            drive();
            return true;
        } catch (IOException e) {
            problem = e;
            wakeSatisfied();
            return false;
        }
    }

    @Override
    public void close() {
        synchronized (this) {
            closed = true;
        }
        thread.interrupt();
        Threads.join(thread);
        runAsOwner(() -> {
            setAbandoned(link);
            setAbandoned(null);
            link = null;
            spans.forget();
            channels.restart();
        });
    }
}
