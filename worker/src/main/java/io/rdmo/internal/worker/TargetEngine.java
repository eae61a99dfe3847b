package io.rdmo.internal.worker;

import io.rdmo.internal.engine.CommitDelay;
import io.rdmo.internal.engine.Engine;
import io.rdmo.internal.engine.Journal;
import io.rdmo.internal.engine.Meter;
import io.rdmo.internal.gateway.EngineTurn;
import io.rdmo.internal.gateway.LinkWakers;
import io.rdmo.internal.monitor.TargetMeter;
import io.rdmo.internal.os.FutexWord;
import io.rdmo.internal.store.Control;
import io.rdmo.internal.store.FailedForce;
import io.rdmo.internal.store.TargetStore;
import io.rdmo.internal.worker.EngineCommand.EndpointState;
import io.rdmo.internal.worker.EngineCommand.Update;
import io.rdmo.internal.worker.EngineCommand.WriterState;
import java.io.IOException;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A target's engine, which runs on an {@link EngineThread}. From the supervisor's thread, the {@link TargetConductor}
 * only sends commands to the engine, and reads its replies and status. "The engine's thread" is whichever
 * holds {@link EngineThread#turn}.
 */
final class TargetEngine implements EngineTurn {
    /** The reply to an update, which the engine applied after the journal's entry at that position. */
    record Applied(Update update, long afterEntry) {}

    private static final int FASTEST_READER_BYTES_PER_NANO = 8;
    private static final long LONGEST_REST_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    private final EngineThread thread;
    private final Control control;
    private final FutexWord supervisor;
    private final OwnerWaker ownerWaker;
    private final LinkWakers.OfTarget linkWakers;
    private final TargetMemory memory;
    private final long earlierWrites;
    private final boolean isSync;
    private final Engine engine;
    private final Pacer pacer = new Pacer();
    private final FlushGatherer gatherer = new FlushGatherer(System::nanoTime, LockSupport::parkNanos);
    private final RemoteRingPacer remoteRingPacer = new RemoteRingPacer();
    private long newestEntry;
    private boolean hasBegunRecovery;
    private boolean hasFilesOfUpdate;

    /** The conductor sets the command. The engine's thread clears an update once it has stored the reply. */
    private final AtomicReference<@Nullable EngineCommand> command;

    private final AtomicReference<@Nullable Applied> reply = new AtomicReference<>();
    private volatile boolean stopped;
    private volatile @Nullable Throwable failure;

    /** The engine runs once it has been added to {@code thread}. */
    TargetEngine(
            TargetStore target,
            Journal journal,
            Update first,
            WorkerContext context,
            EngineThread thread,
            @Nullable TargetMeter meter) {
        this.thread = thread;
        control = target.control();
        linkWakers = context.linkWakers().of(target.name());
        supervisor = context.supervisor();
        command = new AtomicReference<>(first);
        ownerWaker = new OwnerWaker(control);
        isSync = context.settings().sync();
        memory = new TargetMemory(ownerWaker, thread.bell::ring, isSync);
        earlierWrites = control.writes();
        engine = new Engine(
                memory,
                journal,
                Objects.requireNonNull(first.regions()).view(),
                context.settings().durability(),
                meter == null ? Meter.NONE : meter.attach(memory::writes));
        linkWakers.offer(this);
    }

    /** Send an update only when no command is pending. A stop replaces an update, and nothing replaces a stop. */
    void send(EngineCommand next) {
        command.updateAndGet(earlier -> earlier instanceof EngineCommand.Stop ? earlier : next);
        thread.bell.ring();
    }

    boolean hasCommand() {
        return command.get() != null;
    }

    boolean hasReply() {
        return reply.get() != null;
    }

    @Nullable
    Applied takeReply() {
        return reply.getAndSet(null);
    }

    /** Whether the engine's thread will never touch the target's files again. */
    boolean isStopped() {
        return stopped;
    }

    /** Why the engine or its conductor has failed, if either has. A failed force comes first, since it must hold the target. */
    @Nullable
    Throwable failure() {
        Throwable own = failure;
        Throwable conductors = command.get() instanceof EngineCommand.Stop stop ? stop.cause() : null;
        return conductors == null || (own != null && LockedTarget.unwrap(own) instanceof FailedForce)
                ? own
                : conductors;
    }

    /** Does what can be done without waiting, and returns whether there was any work. */
    boolean work() {
        if (stopped) {
            return false;
        }
        try {
            EngineCommand current = command.get();
            if (!(current instanceof EngineCommand.Stop)) {
                return step((Update) current);
            }
        } catch (IOException | RuntimeException | InternalError e) {
            // An InternalError is how the JVM reports a mapped file that was cut short, or has no disk behind it.
            failure = e;
        } catch (Error e) {
            // The thread dies, and no other may go on with half a step.
            failure = e;
            stopped = true;
            supervisor.ring();
            throw e;
        }
        stopped = true;
        supervisor.ring();
        return true;
    }

    @Override
    public boolean tryTake() {
        if (isSync || !thread.turn.tryLock()) {
            return false;
        }
        boolean isIdle = !stopped && !hasCommand() && memory.isAllMapped();
        if (!isIdle) {
            thread.turn.unlock();
        }
        return isIdle;
    }

    @Override
    public void run() {
        boolean hasMore;
        try {
            pacer.hurry();
            work();
            // Only a turn that finds no work shows that none is left.
            hasMore = work() || waitsForRoom();
        } finally {
            thread.turn.unlock();
        }
        if (hasMore) {
            thread.bell.ring();
        }
    }

    /** Advances a group that is on its way to other hosts, and returns whether no group is left in flight. */
    boolean finish() {
        if (hasBegunRecovery && !engine.isAtRest()) {
            work();
        }
        return stopped || engine.isAtRest();
    }

    /** Whether the engine's work comes from link threads, or waits for them. Only the engine's thread may ask. */
    boolean usesLinks() {
        return !linkWakers.isEmpty() || !memory.isAllMapped();
    }

    /** Whether the engine has caught up with a heavy stream that nobody waits for. Only its thread may ask. */
    boolean wantsSleep() {
        return pacer.wantsSleep();
    }

    /** Whether several callers have just been answered, and need the core that spinning would take from them. */
    boolean expectsCallers() {
        return gatherer.expectsSeveral();
    }

    /** Whether the target is behind a stream that nobody waits for. */
    boolean isPaced() {
        return pacer.hasPaused();
    }

    /**
     * How long the engine may rest after a turn with no work, because a heavy stream has filled a ring whose readers
     * need longer than that to empty it. Each of the stream's calls would otherwise wake the engine for nothing.
     */
    long restNanos() {
        return waitsForRoom() && pacer.isHeavy()
                ? Math.min(engine.smallestFullRingBytes() / FASTEST_READER_BYTES_PER_NANO, LONGEST_REST_NANOS)
                : 0;
    }

    /** Only the engine's thread may ask. */
    boolean waitsForRoom() {
        return !stopped && engine.waitsForRoom();
    }

    private boolean step(@Nullable Update update) throws IOException {
        if (update != null && engine.isAtRest()) {
            // Updates come every second while there is work, and whoever waits for a sync point announces a change.
            engine.makeSyncPoint();
            if (!hasFilesOfUpdate) {
                takeFiles(update);
                hasFilesOfUpdate = true;
            }
            if (!hasBegunRecovery) {
                // Recovery may need any endpoint, even one that is paused or dropped, so the settings wait for it.
                hasBegunRecovery = true;
                engine.recover();
                return true;
            }
            takeSettings(update);
            engine.trimIfIdle();
            hasFilesOfUpdate = false;
            reply.set(new Applied(update, control.newestEntry()));
            command.compareAndSet(update, null);
            supervisor.ring();
            return true;
        }
        if (pacer.isPausing()) {
            Thread.onSpinWait();
            return true;
        }
        // Polling a mapped ring costs one load, so every turn polls.
        if (engine.waitsForRoom() && (memory.isAllMapped() || remoteRingPacer.isDue())) {
            engine.lookForRoom();
        }
        // A commit to another host outlasts its turn, so the gatherer could not tell what the commit costs.
        boolean worked = engine.work(isSync && memory.isAllMapped() ? gatherer : CommitDelay.NONE);
        gatherer.endTurn();
        memory.handOver();
        if (!worked) {
            if (update != null && hasFilesOfUpdate) {
                requireRecoverable(update);
            }
            return false;
        }
        pacer.committed(engine.lastUnhurriedBytes(), engine.wasLastGroupFull());
        ownerWaker.wake();
        linkWakers.wake();
        if (!memory.isAllMapped() && control.newestEntry() != newestEntry) {
            newestEntry = control.newestEntry();
            remoteRingPacer.reset();
        }
        control.setWrites(earlierWrites + memory.writes());
        return true;
    }

    /** Recovery reads only the endpoints that it needs, and can never get past a halted endpoint. */
    private static void requireRecoverable(Update first) throws IOException {
        for (ServedEndpoint endpoint : first.joined()) {
            if (endpoint.problem() == null) {
                endpoint.checkEnd();
            }
            if (endpoint.problem() != null) {
                throw new IOException("its last group needs " + endpoint.store + ": " + endpoint.problem());
            }
        }
    }

    private void takeFiles(Update update) {
        MappedRegions.Change regions = update.regions();
        if (regions != null) {
            memory.take(regions);
            engine.setRegions(regions.view());
        }
        for (ServedEndpoint endpoint : update.joined()) {
            engine.add(endpoint, endpoint.progress);
        }
    }

    private void takeSettings(Update update) throws IOException {
        engine.setPaused(update.paused());
        for (EndpointState state : update.endpoints()) {
            ServedEndpoint endpoint = state.endpoint();
            if (state.writer() == WriterState.DROPPED
                    || state.writer() == WriterState.SET_ASIDE
                    || (state.writer() == WriterState.NO_WRITER && endpoint.isDrained())) {
                engine.remove(endpoint.id());
                endpoint.retired = true;
            } else {
                engine.setPaused(endpoint.id(), state.paused());
                endpoint.audit(update.paused() || state.paused());
            }
        }
        control.confirm(update.changes());
    }

    /** Call once the engine has stopped, or its thread has ended. */
    void close() {
        thread.remove(this);
        memory.recall();
        engine.close();
    }
}
