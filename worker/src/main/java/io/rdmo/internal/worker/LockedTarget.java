package io.rdmo.internal.worker;

import io.rdmo.internal.os.LockFile;
import io.rdmo.internal.store.FailedForce;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.Hold;
import io.rdmo.internal.store.StoredRegion;
import io.rdmo.internal.store.TargetStore;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A target whose lock this worker holds, with the marks that a worker leaves on the target when it starts and stops
 * writing. One instance outlasts all the target's engines. Only the supervisor's thread uses it.
 */
final class LockedTarget implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger("rdmo");

    /** The steps that a worker takes once for each target, in order. A step that fails is tried again. */
    private enum Step {
        LOCKED,
        CHECKED_FOR_HOLD,
        START_RECORDED,
        MARKED_AS_RUNNING
    }

    final TargetStore store;
    final Retention retention;
    final EventLog events;

    private final WorkerContext context;
    private final LockFile lock;
    private Step reached = Step.LOCKED;

    LockedTarget(TargetStore store, WorkerContext context, Duration patience) throws IOException {
        this.store = store;
        this.context = context;
        lock = store.lockAsWorker(patience);
        retention = new Retention(store, context);
        events = new EventLog(store);
    }

    private boolean hasReached(Step step) {
        return reached.compareTo(step) >= 0;
    }

    /** Does all that must come before an engine starts. Returns false if the target is held. */
    boolean prepare() throws IOException {
        store.control().setBacklogLimit(context.settings().backlogBytes());
        if (!hasReached(Step.CHECKED_FOR_HOLD)) {
            ShutdownMarks.holdIfUnclean(store)
                    .ifPresent(hold -> LOG.warn("target {} is held paused: {}", store.name(), hold.explain()));
            reached = Step.CHECKED_FOR_HOLD;
        } else if (store.lastRun().isNewerThanControl()) {
            store.olderControl().holdTarget();
        }
        if (!hasReached(Step.START_RECORDED)) {
            events.started();
            reached = Step.START_RECORDED;
        }
        // Only an engine knows which files its deferred groups have written, and the last engine has ended.
        store.syncPoints().make();
        if (store.control().isHeld()) {
            return false;
        }
        // Check exposure first, since starting an engine only to see it fail costs far more.
        for (StoredRegion region : store.catalogue().list()) {
            if (region.exposedAt() != null) {
                context.exposedRegions().memoryLink(store.name(), region);
            }
        }
        if (!hasReached(Step.MARKED_AS_RUNNING)) {
            store.lastRun().started();
            reached = Step.MARKED_AS_RUNNING;
        }
        ShutdownMarks.beforeWriting(store, context.settings().sync());
        return true;
    }

    /** Stores why the target is halted, where clients read it. */
    void showHalt(String why, boolean isNew) {
        if (isNew) {
            recordHalt(why);
        }
        store.control().haltReason().set(why);
        if (hasReached(Step.CHECKED_FOR_HOLD)) {
            // The cause may be a disk that the target's history has filled.
            retention.requestWhileHalted();
        }
    }

    private void recordHalt(String why) {
        if (hasReached(Step.START_RECORDED)) {
            events.halted(why);
        }
    }

    void recordStop() {
        if (hasReached(Step.START_RECORDED)) {
            events.stopped();
        }
    }

    /** With no engine, a target writes nothing until its next scan: it obeys every change unless it owes a write. */
    void confirmChanges() {
        if (!store.control().isGroupOpen() && store.syncPoints().isSynced()) {
            store.control().confirm(store.control().changes());
        }
    }

    void hold(FailedForce failure) {
        LOG.error("target {} is held paused: {}: {}", store.name(), failure.getMessage(), Hold.FAILED_FORCE.explain());
        recordHalt(Failures.explain(failure));
        try {
            store.hold(Hold.FAILED_FORCE);
        } catch (UncheckedIOException e) {
            // The hold is set in memory. After a restart, the disk itself shows what was never forced.
            LOG.debug("the hold of target {} cannot be forced", store.name(), e);
        }
    }

    /**
     * Forces the target to disk, and marks it as stopped cleanly.
     *
     * @param ending why the target's last engine failed, if that failure has not been handled yet
     */
    void finishWriting(@Nullable Throwable ending) throws FailedForce {
        try {
            if (ending != null && unwrap(ending) instanceof FailedForce unreported) {
                throw unreported;
            } else if (hasReached(Step.CHECKED_FOR_HOLD)) {
                ShutdownMarks.afterWriting(store);
            }
        } catch (IOException | UncheckedIOException e) {
            if (unwrap(e) instanceof FailedForce failed) {
                hold(failed);
                throw failed;
            }
            // The target's marks stay, so it is held if the machine restarts before a worker has forced it.
            LOG.error("target {} cannot be forced to disk: {}", store.name(), Failures.explain(unwrap(e)));
        }
    }

    static Throwable unwrap(Throwable failure) {
        Throwable cause = failure;
        while ((cause instanceof CompletionException || cause instanceof UncheckedIOException)
                && cause.getCause() != null) {
            cause = cause.getCause();
        }
        return cause;
    }

    @Override
    public void close() {
        lock.close();
    }
}
