package io.rdmo.internal.worker;

import io.rdmo.internal.gateway.EngineTurn;
import io.rdmo.internal.monitor.Heartbeat;
import io.rdmo.internal.os.FutexWord;
import io.rdmo.internal.store.Waits;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs its targets in turn, and sleeps on its bell when none has work. Only the supervisor adds or removes one. */
final class EngineThread implements Runnable {
    /** Long enough to ride out the gaps of a busy initiator, so that neither side makes a system call. */
    private static final long SPIN_NANOS = TimeUnit.MICROSECONDS.toNanos(200);

    /** A ring's reader need not ring the bell, so the engine polls a full ring, backing off from this interval. */
    private static final long FIRST_NAP_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    private static final long LONGEST_NAP_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    /** How long a stop waits for other hosts. After that, the next worker finishes the group. */
    private static final long FINISHING_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** The pause behind a heavy stream. The kernel's timer slack about doubles it. */
    private static final long STREAM_PAUSE_NANOS = TimeUnit.MICROSECONDS.toNanos(50);

    /** The pause behind a stream from Redis clients, who need the core that spinning would take from their server. */
    private static final long RESP_PAUSE_NANOS = TimeUnit.MICROSECONDS.toNanos(250);

    /** The stream pause delays the thread's other targets, so they must first have been idle for this many turns. */
    private static final int SOLE_TURNS_BEFORE_SLEEP = 1024;

    final int number;
    final FutexWord bell;
    final Heartbeat heartbeat = new Heartbeat();

    /** Held while a target's engine runs. A link's thread may hold it for one {@link EngineTurn}. */
    final ReentrantLock turn = new ReentrantLock();

    private final LongSupplier respRuns;
    private long seenRespRuns;
    private volatile TargetEngine[] targets = {};
    private volatile boolean stopping;
    private @Nullable TargetEngine lastBusy;
    private int soleTurns;

    /** Whether a target waited for room in a ring at the last turn. */
    private boolean waitsForRoom;

    /** @param respRuns a count that rises while Redis clients stream */
    EngineThread(int number, FutexWord bell, LongSupplier respRuns) {
        this.respRuns = respRuns;
        this.number = number;
        this.bell = bell;
    }

    int load() {
        return targets.length;
    }

    void add(TargetEngine target) {
        targets = Stream.concat(Arrays.stream(targets), Stream.of(target)).toArray(TargetEngine[]::new);
        bell.ring();
    }

    void remove(TargetEngine target) {
        targets = Arrays.stream(targets).filter(other -> !other.equals(target)).toArray(TargetEngine[]::new);
    }

    void stop() {
        stopping = true;
        bell.ring();
    }

    @Override
    public void run() {
        BooleanSupplier worked = () -> work() || stopping;
        while (!stopping) {
            long nap = waitsForRoom ? FIRST_NAP_NANOS : Long.MAX_VALUE;
            for (long spin = spinNanos(); !bell.await(worked, spin, nap); spin = 0) {
                nap = nap < LONGEST_NAP_NANOS ? nap + nap / 4 : Long.MAX_VALUE;
            }
        }
        // Never given back, so that no link's thread runs an engine once this thread has ended.
        turn.lock();
        bell.await(() -> Arrays.stream(targets).allMatch(TargetEngine::finish), 0, FINISHING_NANOS);
    }

    private long spinNanos() {
        TargetEngine last = lastBusy;
        return last != null && last.expectsCallers() ? 0 : SPIN_NANOS;
    }

    private boolean work() {
        heartbeat.beat();
        boolean worked = false;
        boolean usesLinks = false;
        boolean wantsSleep = false;
        boolean isPaced = false;
        long restNanos = 0;
        boolean waitedForRoom = waitsForRoom;
        waitsForRoom = false;
        turn.lock();
        try {
            for (TargetEngine target : targets) {
                if (target.work()) {
                    worked = true;
                    wantsSleep |= target.wantsSleep();
                    isPaced |= target.isPaced();
                    soleTurns = target.equals(lastBusy) ? Math.min(soleTurns + 1, SOLE_TURNS_BEFORE_SLEEP) : 0;
                    lastBusy = target;
                } else if (target.equals(lastBusy)) {
                    restNanos = target.restNanos();
                }
                usesLinks |= target.usesLinks();
                waitsForRoom |= target.waitsForRoom();
            }
        } finally {
            turn.unlock();
        }
        if (isPaced && soleTurns == SOLE_TURNS_BEFORE_SLEEP && respRuns.getAsLong() != seenRespRuns) {
            seenRespRuns = respRuns.getAsLong();
            LockSupport.parkNanos(RESP_PAUSE_NANOS);
        } else if (wantsSleep && soleTurns == SOLE_TURNS_BEFORE_SLEEP) {
            LockSupport.parkNanos(STREAM_PAUSE_NANOS);
        } else if (restNanos >= STREAM_PAUSE_NANOS && !worked && soleTurns == SOLE_TURNS_BEFORE_SLEEP) {
            LockSupport.parkNanos(restNanos);
        }
        if (usesLinks && !worked) {
            Waits.giveWay();
        }
        // A link's thread may have met the full ring, and this thread must then start to poll it.
        return worked || (waitsForRoom && !waitedForRoom);
    }
}
