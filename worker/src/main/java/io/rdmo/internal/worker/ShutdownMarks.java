package io.rdmo.internal.worker;

import io.rdmo.internal.os.Boot;
import io.rdmo.internal.os.LockFile;
import io.rdmo.internal.queue.QueueRecovery;
import io.rdmo.internal.store.Hold;
import io.rdmo.internal.store.MemoFile;
import io.rdmo.internal.store.TargetStore;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;

/**
 * Keeps the marks that tell a later worker to hold a target. A worker that does not force its groups stores the boot's
 * id on disk before its first write, and removes the id only after it has forced everything.
 */
public final class ShutdownMarks {
    private ShutdownMarks() {}

    /** Sets the hold that the next worker would set, if none is running, so an operator can lift it beforehand. */
    public static void holdIfUncleanAndUnserved(TargetStore target) throws IOException {
        if (!target.hasWorker() && target.findCauseToHold().isPresent()) {
            try (LockFile _ = target.lockAsWorker(Duration.ZERO)) {
                holdIfUnclean(target);
            }
        }
    }

    /** Returns the hold that this call has set, if any. The caller holds the target's lock. */
    static Optional<Hold> holdIfUnclean(TargetStore target) throws IOException {
        if (target.control().unforcedBoot() == 0) {
            JournalTail.eraseIfItOutlivedItsBatches(target);
        }
        Optional<Hold> cause = target.findCauseToHold();
        if (cause.isPresent()) {
            target.hold(cause.get());
            target.olderControl().catchUp();
            new Salvage(target, _ -> {}).skipGroupThatOutlivedItsBatches();
            target.control().setUnforcedBoot(0);
            target.lastRun().started();
        }
        return cause;
    }

    static void beforeWriting(TargetStore target, boolean sync) throws IOException {
        JournalTail.requireBatchesToRedo(target);
        target.control().setSync(sync);
        if (sync) {
            // A group that is forced must not rest on one that an earlier worker left unforced.
            forceUnforced(target);
        } else if (target.control().unforcedBoot() != Boot.id()
                || target.control().unforcedSharedBoot() != target.boot()) {
            target.control().setUnforcedBoot(Boot.id(), target.boot());
        }
    }

    /** Skips a held target: after a failed force, a second force would prove nothing. */
    static void afterWriting(TargetStore target) throws IOException {
        if (!target.control().isHeld()) {
            target.syncPoints().make();
            forceUnforced(target);
            for (String name : target.endpointNames()) {
                MemoFile.force(target.endpoint(name));
            }
            target.marks().afterWriting();
            target.lastRun().stopped();
        }
    }

    private static void forceUnforced(TargetStore target) throws IOException {
        if (target.control().unforcedBoot() != 0) {
            QueueRecovery.force(target);
            target.control().setUnforcedBoot(0);
        }
    }
}
