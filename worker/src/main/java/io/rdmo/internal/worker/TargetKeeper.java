package io.rdmo.internal.worker;

import io.rdmo.internal.gateway.Offers;
import io.rdmo.internal.monitor.TargetMeter;
import io.rdmo.internal.os.LockFile;
import io.rdmo.internal.store.Control;
import io.rdmo.internal.store.Damage;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.FailedForce;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.Gone;
import io.rdmo.internal.store.Hold;
import io.rdmo.internal.store.StoredRegion;
import io.rdmo.internal.store.TargetStore;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/**
 * Keeps one target served, for as long as its files are at their path. When it fails, says why where clients can read
 * it, and starts again from its journal.
 */
final class TargetKeeper {
    private static final Logger LOG = LoggerFactory.getLogger("rdmo");
    private static final long RETRY_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final long PRESENCE_CHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    /** Long enough for a worker whose lock file was removed to notice that, and stop. */
    private static final Duration CHANGEOVER = Duration.ofSeconds(5);

    final String name;
    final @Nullable TargetMeter meter;

    private final Directory directory;
    private final Supplier<EngineThread> threads;
    private final Services services;

    private @Nullable TargetStore target;
    private @Nullable LockFile lock;
    private @Nullable Retention retention;
    private @Nullable EventLog events;
    private @Nullable Shift shift;
    private @Nullable String problem;
    private boolean hasSettled;
    private boolean hasLookedForHold;
    private boolean hasWritten;
    private boolean isGone;
    private boolean isLeaving;
    /** That of the region whose absence last halted it, or 0. */
    private int awaitedGeneration;

    private long changesAtAttempt;
    private long lastAttempt = System.nanoTime() - RETRY_NANOS;
    private long presentAt;

    TargetKeeper(
            Directory directory,
            String name,
            Supplier<EngineThread> threads,
            Services services,
            @Nullable TargetMeter meter) {
        this.directory = directory;
        this.name = name;
        this.threads = threads;
        this.services = services;
        this.meter = meter;
    }

    /** Whether its first engine has neither recovered nor failed yet. */
    boolean isRecovering() {
        return shift != null && !hasSettled && problem == null;
    }

    /** Whether none of its endpoints has a writer or a backlog that could run. */
    boolean isIdle() {
        try {
            return shift == null || shift.isIdle();
        } catch (UncheckedIOException | InternalError toldByTend) {
            return true;
        }
    }

    /** Whether it has failed in a way that may pass with no change announced. */
    boolean needsRetry() {
        return problem != null && !awaitsOffer();
    }

    /** Has it stop at the end of the group under way. */
    void leave() {
        isLeaving = true;
        if (shift != null) {
            shift.requestStop();
        }
    }

    boolean isLeaving() {
        return isLeaving;
    }

    /** Whether it has stopped for good, and is to be closed. */
    boolean hasLeft() {
        return isLeaving && (shift == null || shift.isStopped());
    }

    boolean isGone() {
        return isGone;
    }

    boolean needsTending() {
        try {
            return shift != null ? shift.needsTending() : !isLeaving && mayHaveOffer();
        } catch (UncheckedIOException | InternalError toldByTend) {
            return !isLeaving;
        }
    }

    void tend() {
        try {
            step();
        } catch (UncheckedIOException | InternalError e) {
            // The next keeper opens the control file anew, and says what is wrong with it.
            LOG.debug("the control file of target {} cannot be used", name, e);
            leaveAsGone();
        }
    }

    private void step() {
        Shift current = shift;
        if (!isLeaving && target != null && (target.control().isDropped() || hasGone(target))) {
            leaveAsGone();
        }
        if (isLeaving) {
            return;
        } else if (current == null) {
            confirmWhileHalted();
            if (problem == null || System.nanoTime() - lastAttempt >= RETRY_NANOS || mayHaveOffer()) {
                begin();
            }
            return;
        }
        current.tend(Objects.requireNonNull(events));
        hasSettled |= current.isSettled();
        Throwable ending = current.ending();
        if (ending != null) {
            endShift();
            halt(ending);
        } else if (problem != null && target != null && current.isSettled() && hasLasted()) {
            LOG.info("target {} goes on", name);
            problem = null;
            target.control().problem().clear();
        }
    }

    private boolean hasGone(TargetStore served) {
        if (System.nanoTime() - presentAt < PRESENCE_CHECK_NANOS) {
            return false;
        }
        presentAt = System.nanoTime();
        return !served.isPresent();
    }

    private void leaveAsGone() {
        isGone = true;
        leave();
    }

    private boolean awaitsOffer() {
        return awaitedGeneration != 0;
    }

    private boolean mayHaveOffer() {
        return awaitsOffer() && target != null && target.control().changes() != changesAtAttempt;
    }

    /** A fault that comes back with the first request must not look mended in between. */
    private boolean hasLasted() {
        return awaitsOffer() || System.nanoTime() - lastAttempt >= RETRY_NANOS / 2;
    }

    private void begin() {
        lastAttempt = System.nanoTime();
        try {
            TargetStore served = target != null ? target : open();
            served.requirePresent();
            served.remakeLocks();
            Control control = served.control();
            changesAtAttempt = control.changes();
            if (problem == null) {
                control.problem().clear();
            }
            control.setBacklogLimit(services.settings().backlogBytes());
            if (!hasLookedForHold) {
                Holds.holdIfUnclean(served)
                        .ifPresent(hold -> LOG.warn("target {} is held paused: {}", name, hold.explain()));
                hasLookedForHold = true;
            }
            events = events != null ? events : new EventLog(served);
            // Only an engine knows which files its deferred groups have written, and the last one has ended.
            served.syncPoints().make();
            if (!control.isHeld()) {
                requireOffers(served);
                if (!hasWritten) {
                    served.lastRun().started();
                    hasWritten = true;
                }
                shift = new Shift(served, threads.get(), services, retention(served), meter);
            }
        } catch (IOException | RuntimeException | InternalError e) {
            halt(e);
        }
    }

    private TargetStore open() throws IOException {
        TargetStore found = directory.findTarget(name).orElseThrow(() -> new Gone("target " + name + " is gone"));
        lock = found.lockAsWorker(problem == null ? CHANGEOVER : Duration.ZERO);
        target = found;
        return found;
    }

    /** Asked first, since a shift that is begun only to fail costs far more. */
    private void requireOffers(TargetStore served) throws IOException {
        for (StoredRegion region : served.catalogue().list()) {
            if (region.home() != null) {
                services.offers().carrier(name, region);
            }
        }
    }

    private void halt(Throwable failure) {
        Throwable cause = unwrap(failure);
        if (cause instanceof Gone || (target != null && !target.isPresent())) {
            leaveAsGone();
            return;
        } else if (cause instanceof FailedForce failed && target != null) {
            hold(target, failed);
            return;
        }
        String why = cause instanceof InternalError ? whyAMappingFailed() : Damage.explain(cause);
        int absent = cause instanceof Offers.Absent offer ? offer.generation() : 0;
        if (problem != null && absent != 0 && absent == awaitedGeneration) {
            // Only the first failure knew why its link ended.
            why = problem;
        }
        awaitedGeneration = absent;
        if (!why.equals(problem)) {
            LOG.atLevel(awaitsOffer() ? Level.WARN : Level.ERROR).log("target {} is halted: {}", name, why);
            LOG.debug("the failure of target {}", name, failure);
            if (events != null) {
                events.halted(why);
            }
        }
        problem = why;
        if (target != null) {
            target.control().problem().set(why);
            if (hasLookedForHold) {
                // The cause may be a disk that its history has filled.
                retention(target).requestWhileHalted();
            }
        }
    }

    private Retention retention(TargetStore served) {
        if (retention == null) {
            retention = new Retention(served, services);
        }
        return retention;
    }

    private static Throwable unwrap(Throwable failure) {
        Throwable cause = failure;
        while ((cause instanceof CompletionException || cause instanceof UncheckedIOException)
                && cause.getCause() != null) {
            cause = cause.getCause();
        }
        return cause;
    }

    private void hold(TargetStore served, FailedForce failure) {
        LOG.error("target {} is held paused: {}: {}", name, failure.getMessage(), Hold.FAILED_FORCE.explain());
        if (events != null) {
            events.halted(Failures.explain(failure));
        }
        try {
            served.hold(Hold.FAILED_FORCE);
        } catch (UncheckedIOException e) {
            // The hold stands in memory. After a restart, the disk shows for itself what was never forced.
            LOG.debug("the hold of target {} cannot be forced", name, e);
        }
    }

    private String whyAMappingFailed() {
        try {
            Disk.requireSpace(directory.path());
            for (StoredRegion region :
                    Objects.requireNonNull(target).catalogue().listHere()) {
                region.requireWhole();
                Disk.requireSpace(region.file());
            }
            return "a mapped file has been cut short, or its disk has failed";
        } catch (IOException e) {
            return Damage.explain(e);
        }
    }

    /** A halted target writes nothing, and surveys before it does, so it obeys every change unless it owes a write. */
    private void confirmWhileHalted() {
        if (target != null
                && !target.control().isGroupOpen()
                && target.syncPoints().isSynced()) {
            target.control().confirm(target.control().changes());
        }
    }

    private void endShift() {
        if (shift != null) {
            shift.close();
            shift = null;
            if (meter != null) {
                meter.detach();
            }
        }
    }

    /**
     * Forces the target to disk, and lets go of it. Call it once it has left, or the engine's thread has ended.
     *
     * @throws FailedForce if the disk did not take it
     */
    void close() throws FailedForce {
        try (LockFile _ = lock) {
            Throwable ending = shift == null ? null : shift.ending();
            boolean isPresent = target != null && !isGone && target.isPresent();
            if (events != null && isPresent) {
                if (shift != null) {
                    shift.noteSurvey(events);
                }
                events.stopped();
            }
            endShift();
            if (target != null && isPresent) {
                finishWriting(target, ending);
            } else if (target != null && !target.isPresent()) {
                LOG.info("target {} has been dropped, moved or replaced", name);
            }
        } catch (UncheckedIOException | InternalError damagedControl) {
            LOG.error("target {} cannot be closed in good order: {}", name, Failures.explain(damagedControl));
            endShift();
        }
    }

    private void finishWriting(TargetStore served, @Nullable Throwable ending) throws FailedForce {
        try {
            if (ending != null && unwrap(ending) instanceof FailedForce unreported) {
                throw unreported;
            } else if (hasLookedForHold) {
                Holds.afterWriting(served);
            }
        } catch (IOException | UncheckedIOException e) {
            if (unwrap(e) instanceof FailedForce failed) {
                hold(served, failed);
                throw failed;
            }
            // Its marks stay, so it is held if the machine restarts before a worker has forced it.
            LOG.error("target {} cannot be forced to disk: {}", name, Failures.explain(unwrap(e)));
        }
    }

    /** Gives up the mapping of a target that this worker will not look at for a while. */
    void retire() {
        if (target != null) {
            directory.retire(target);
        }
    }
}
