package io.rdmo.internal.worker;

import io.rdmo.internal.gateway.ExposedRegions;
import io.rdmo.internal.monitor.TargetMeter;
import io.rdmo.internal.store.Damage;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.FailedForce;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.Gone;
import io.rdmo.internal.store.StoredRegion;
import io.rdmo.internal.store.TargetStore;
import io.rdmo.internal.worker.TargetEngine.Applied;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/**
 * Owns one target's life in a worker. The conductor starts an engine, sends it {@link EngineCommand}s as clients change
 * the target, and starts another engine after a failure. Only the supervisor's thread uses the conductor.
 *
 * <pre>
 * WAITING ──▶ RECOVERING ──▶ SERVING ──▶ STOPPING ──▶ HALTED ──▶ RETRYING ──▶ SERVING
 * </pre>
 *
 * An engine that fails by itself goes straight to {@code HALTED}. Any state can go to {@code LEAVING} or {@code GONE}.
 */
final class TargetConductor {
    private static final Logger LOG = LoggerFactory.getLogger("rdmo");
    private static final long RETRY_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final long PRESENCE_CHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    /** Long enough for a worker whose lock file was removed to notice that, and stop. */
    private static final Duration CHANGEOVER = Duration.ofSeconds(5);

    private enum State {
        /** No engine runs. One starts as soon as the target is not held. */
        WAITING,
        /** An engine is finishing the journal's last group, and has not applied its first update. */
        RECOVERING,
        SERVING,
        /** A scan has failed, and the engine has been told to stop. */
        STOPPING,
        /** No engine runs because of a failure. A new engine is tried each second. */
        HALTED,
        /** An engine runs after a halt. Clients still see the halt, until this engine has lasted for a while. */
        RETRYING,
        /** The target's turn is over, and any engine has been told to stop. */
        LEAVING,
        /** The target's files are no longer at their path, and any engine has been told to stop. */
        GONE
    }

    /** @param awaitedGeneration the generation of the exposed region whose absence caused the halt, or 0 */
    private record Halt(String why, int awaitedGeneration) {
        static final Halt NONE = new Halt("", 0);
    }

    private record Running(TargetFiles files, TargetEngine engine) {
        /** Whether the engine has applied every update, and the conductor has seen each reply. */
        boolean isSettled() {
            return !engine.hasCommand() && !engine.hasReply();
        }
    }

    final String name;
    final @Nullable TargetMeter meter;

    private final Directory directory;
    private final Supplier<EngineThread> threads;
    private final WorkerContext context;

    private State state = State.WAITING;
    private Halt halt = Halt.NONE;

    /** Null until the target has been opened and locked. */
    private @Nullable LockedTarget target;

    /** Null while the target has no engine. */
    private @Nullable Running running;

    private long changesAtAttempt;
    private long attemptedAt;
    private long presentAt;

    TargetConductor(
            Directory directory,
            String name,
            Supplier<EngineThread> threads,
            WorkerContext context,
            @Nullable TargetMeter meter) {
        this.directory = directory;
        this.name = name;
        this.threads = threads;
        this.context = context;
        this.meter = meter;
    }

    boolean isRecovering() {
        return state == State.RECOVERING;
    }

    /** Whether none of the target's endpoints has a writer, or a backlog that could run. */
    boolean isIdle() {
        try {
            return running == null
                    || ((isLeaving() || running.isSettled())
                            && running.engine.failure() == null
                            && running.files.isIdle());
        } catch (UncheckedIOException | InternalError toldByTend) {
            return true;
        }
    }

    /** Whether the target has failed in a way that may pass with no change announced. */
    boolean needsRetry() {
        return isHaltShown() && !awaitsExposure();
    }

    /** Tells the engine to stop at the end of the group under way. */
    void leave() {
        leaveAs(State.LEAVING);
    }

    private void leaveAs(State last) {
        state = state == State.GONE ? state : last;
        if (running != null) {
            running.engine.send(new EngineCommand.Stop(null));
        }
    }

    boolean isLeaving() {
        return state == State.LEAVING || state == State.GONE;
    }

    /** Whether the target has stopped for good, so that {@link #close} may follow. */
    boolean hasLeft() {
        return isLeaving() && (running == null || running.engine.isStopped());
    }

    boolean isGone() {
        return state == State.GONE;
    }

    /** Whether {@link #tend} has something to do that cannot wait. */
    boolean needsTending() {
        try {
            if (running == null) {
                return !isLeaving() && mayHaveExposure();
            }
            TargetEngine engine = running.engine;
            return engine.isStopped() || (!engine.hasCommand() && (engine.hasReply() || running.files.isBehind()));
        } catch (UncheckedIOException | InternalError toldByTend) {
            return !isLeaving();
        }
    }

    /** Takes the target's life one step further, without waiting for its engine. */
    void tend() {
        try {
            if (!isLeaving() && target != null && (target.store.control().isDropped() || hasGone(target.store))) {
                leaveAs(State.GONE);
            }
            switch (state) {
                case WAITING, HALTED -> startIfDue();
                case RECOVERING, SERVING, RETRYING, STOPPING ->
                    follow(Objects.requireNonNull(target), Objects.requireNonNull(running));
                case LEAVING, GONE -> {}
            }
        } catch (UncheckedIOException | InternalError e) {
            // The next conductor opens the control file anew, and says what is wrong with it.
            LOG.debug("the control file of target {} cannot be used", name, e);
            leaveAs(State.GONE);
        }
    }

    private boolean hasGone(TargetStore served) {
        if (System.nanoTime() - presentAt < PRESENCE_CHECK_NANOS) {
            return false;
        }
        presentAt = System.nanoTime();
        return !served.isPresent();
    }

    private boolean isHaltShown() {
        return !halt.equals(Halt.NONE);
    }

    private boolean awaitsExposure() {
        return halt.awaitedGeneration != 0;
    }

    private boolean mayHaveExposure() {
        return awaitsExposure() && target != null && target.store.control().changes() != changesAtAttempt;
    }

    private void startIfDue() {
        if (target != null) {
            target.confirmChanges();
        }
        if (state == State.HALTED && System.nanoTime() - attemptedAt < RETRY_NANOS && !mayHaveExposure()) {
            return;
        }
        attemptedAt = System.nanoTime();
        try {
            LockedTarget locked = target != null ? target : lock();
            locked.store.requirePresent();
            locked.store.remakeLocks();
            changesAtAttempt = locked.store.control().changes();
            if (state == State.WAITING) {
                locked.store.control().haltReason().clear();
            }
            if (locked.prepare()) {
                running = startEngine(locked);
                state = state == State.HALTED ? State.RETRYING : State.RECOVERING;
            }
        } catch (IOException | RuntimeException | InternalError e) {
            fail(e);
        }
    }

    private LockedTarget lock() throws IOException {
        TargetStore found = directory.findTarget(name).orElseThrow(() -> new Gone("target " + name + " is gone"));
        target = new LockedTarget(found, context, state == State.WAITING ? CHANGEOVER : Duration.ZERO);
        return target;
    }

    private Running startEngine(LockedTarget locked) throws IOException {
        EngineThread thread = threads.get();
        TargetFiles files = new TargetFiles(locked.store, context, locked.retention);
        TargetEngine engine;
        try {
            engine = new TargetEngine(locked.store, files.journal, files.scan(), context, thread, meter);
        } catch (IOException | RuntimeException e) {
            files.close();
            throw e;
        }
        locked.store.assignEngine(thread.number);
        thread.add(engine);
        return new Running(files, engine);
    }

    /** Takes the engine's reply, or sends the next update, or handles the engine's end. */
    private void follow(LockedTarget locked, Running current) {
        try {
            if (!current.engine.hasCommand()) {
                if (recordReply(locked, current.engine)) {
                    current.files.tidy();
                } else if (current.files.isScanDue()) {
                    current.engine.send(current.files.scan());
                }
            }
        } catch (IOException | RuntimeException | InternalError e) {
            state = State.STOPPING;
            current.engine.send(new EngineCommand.Stop(e));
        }
        if (current.engine.isStopped()) {
            closeEngine();
            fail(Objects.requireNonNull(current.engine.failure()));
        } else if (state == State.RECOVERING && current.isSettled()) {
            state = State.SERVING;
        } else if (state == State.RETRYING && current.isSettled() && hasLasted()) {
            LOG.info("target {} goes on", name);
            state = State.SERVING;
            halt = Halt.NONE;
            locked.store.control().haltReason().clear();
        }
    }

    private static boolean recordReply(LockedTarget locked, TargetEngine engine) {
        Applied reply = engine.takeReply();
        if (reply != null) {
            locked.events.applied(reply.update(), reply.afterEntry());
        }
        return reply != null;
    }

    /** A fault that comes back with the first request must not look repaired in between. */
    private boolean hasLasted() {
        return awaitsExposure() || System.nanoTime() - attemptedAt >= RETRY_NANOS / 2;
    }

    /** Handles a failure. The caller has already closed any engine. */
    private void fail(Throwable failure) {
        Throwable cause = LockedTarget.unwrap(failure);
        if (cause instanceof Gone || (target != null && !target.store.isPresent())) {
            leaveAs(State.GONE);
            return;
        } else if (cause instanceof FailedForce failed && target != null) {
            state = isHaltShown() ? State.HALTED : State.WAITING;
            target.hold(failed);
            return;
        }
        state = State.HALTED;
        int absent = cause instanceof ExposedRegions.Absent region ? region.generation() : 0;
        Halt before = halt;
        // While the same region stays absent, only the first failure knew why its link ended.
        if (absent == 0 || absent != before.awaitedGeneration) {
            halt = new Halt(cause instanceof InternalError ? whyAMappingFailed() : Damage.explain(cause), absent);
        }
        boolean isNew = !halt.why.equals(before.why);
        if (isNew) {
            LOG.atLevel(awaitsExposure() ? Level.WARN : Level.ERROR).log("target {} is halted: {}", name, halt.why);
            LOG.debug("the failure of target {}", name, failure);
        }
        if (target != null) {
            target.showHalt(halt.why, isNew);
        }
    }

    private String whyAMappingFailed() {
        try {
            Disk.requireSpace(directory.path());
            for (StoredRegion region :
                    Objects.requireNonNull(target).store.catalogue().listHere()) {
                region.requireWhole();
                Disk.requireSpace(region.file());
            }
            return "a mapped file has been cut short, or its disk has failed";
        } catch (IOException e) {
            return Damage.explain(e);
        }
    }

    private void closeEngine() {
        if (running != null) {
            running.engine.close();
            running.files.close();
            running = null;
            if (meter != null) {
                meter.detach();
            }
        }
    }

    /**
     * Forces the target to disk and unlocks it. Call once the target has left, or the engine's thread has ended.
     *
     * @throws FailedForce if the target could not be forced to disk
     */
    void close() throws FailedForce {
        if (target == null) {
            return;
        }
        try (LockedTarget locked = target) {
            Throwable ending = running == null ? null : running.engine.failure();
            boolean isPresent = !isGone() && locked.store.isPresent();
            if (isPresent) {
                if (running != null) {
                    recordReply(locked, running.engine);
                }
                locked.recordStop();
            }
            closeEngine();
            if (isPresent) {
                locked.finishWriting(ending);
            } else if (!locked.store.isPresent()) {
                LOG.info("target {} has been dropped, moved or replaced", name);
            }
        } catch (UncheckedIOException | InternalError damagedControl) {
            LOG.error("target {} cannot be closed in good order: {}", name, Failures.explain(damagedControl));
            closeEngine();
        }
    }

    /** Gives up the mapping of a target that this worker will not look at for a while. */
    void retire() {
        if (target != null) {
            directory.retire(target.store);
        }
    }
}
