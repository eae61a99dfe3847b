package io.rdmo.internal.store;

import io.rdmo.internal.os.Boot;
import io.rdmo.internal.os.LockFile;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;

/**
 * Under {@code --sync}, a worker answers most groups once their journal and batches are forced, and forces regions and
 * counters at the next <em>sync point</em>. A ring's records and tail are still forced in each group. The control file
 * says where the deferred groups start, and in which boot they ran. In any other boot a worker must <em>redo</em> the
 * groups before the plain regions are read. Thread-safe.
 */
public final class SyncPoints {
    private static final long NONE = 0;

    /** Stands in for a position after a sync point's other forces, until the control file itself is forced. */
    private static final long ENDING = 1;

    private static final Duration PATIENCE = Duration.ofSeconds(10);

    @FunctionalInterface
    private interface Condition {
        boolean holds() throws IOException;
    }

    private final TargetStore target;
    private final Control control;
    private final Path folder;

    SyncPoints(TargetStore target, Path folder) {
        this.target = target;
        this.folder = folder;
        control = target.control();
    }

    /** Other programs may map a chosen or exposed file, and nothing could make them wait for a redo. */
    public static boolean mayDefer(StoredRegion region) {
        return !region.isChosen() && region.exposedAt() == null;
    }

    /** The position of the journal's first entry since the last sync point, or 0 if none is deferred. */
    public long firstDeferred() {
        long first = control.firstDeferred();
        return first == ENDING ? NONE : first;
    }

    /** Whether nothing is deferred, even according to the control file on disk. */
    public boolean isSynced() {
        return control.firstDeferred() == NONE;
    }

    /** Starts deferring at that entry. The worker must force the control file before it writes the entry's group. */
    public void deferFrom(long position) throws IOException {
        control.setDeferredBoot(Boot.id(), target.boot());
        control.setFirstDeferred(position);
    }

    /** Records a sync point. Call this once everything that the sync point covers is forced. */
    public void mark() {
        control.setFirstDeferred(ENDING);
        control.force();
        // Tells an owner that it may rewrite a word: no recovery will overwrite the word, even after power loss.
        control.setFirstDeferred(NONE);
    }

    /** Whether the regions and counters may lack writes that a flush has already confirmed. */
    public boolean owesRedo() throws IOException {
        return firstDeferred() != NONE
                && control.deferredBoot() != Boot.id()
                && !target.isThisBoot(control.deferredSharedBoot());
    }

    /** Makes a sync point without an engine, unless a redo is owed. The caller has the target's lock. */
    public void make() throws IOException {
        if (firstDeferred() > control.newestEntry()) {
            // The control file is as it was forced before the first deferred group. Either its worker died there, or
            // unforced writes were lost without a reboot, as when a file system is shut down or rolled back.
            control.setDeferredBoot(0, 0);
        }
        if (isSynced() || owesRedo()) {
            return;
        }
        try {
            if (firstDeferred() != NONE) {
                forceDeferred();
            }
        } catch (FailedForce e) {
            target.hold(Hold.FAILED_FORCE);
            throw e;
        }
        mark();
    }

    private void forceDeferred() throws IOException {
        for (StoredRegion region : target.catalogue().listHere()) {
            if (mayDefer(region)) {
                Disk.forceTree(region.file());
            }
        }
        for (String endpoint : target.endpointNames()) {
            Disk.forceTree(target.endpoints().resolve(endpoint).resolve("counters"));
        }
        Disk.forceTree(target.journal());
    }

    /** Makes the sync point that a killed worker has left undone. Returns whether nothing is deferred now. */
    boolean makeIfUnserved() throws IOException {
        if (!isSynced() && !target.hasWorker()) {
            try (LockFile lock = LockFile.open(folder.resolve("control"))) {
                if (lock.lock(TargetStore.WORKER_LOCK, Duration.ZERO)) {
                    target.requirePresent();
                    make();
                }
            }
        }
        return isSynced();
    }

    /** Returns once the owner can rewrite a word that answered requests have used, safe from any redo. */
    void awaitNext() throws IOException {
        long first = control.firstDeferred();
        if (first == NONE) {
            return;
        } else if (owesRedo()) {
            throw redoIsOwed();
        }
        target.announce();
        Condition isPast = () -> {
            long now = control.firstDeferred();
            return (now != first && now != ENDING) || makeIfUnserved();
        };
        if (!await(isPast)) {
            throw new IOException(Waits.gaveUp(PATIENCE) + " for the worker to force the regions of target "
                    + target.name() + ": " + target.whyHalted().orElse("the worker does not answer"));
        }
    }

    /**
     * Call this before the first read of a region. Waits for a redo that is under way, and throws if a redo is owed
     * that no worker is doing. A held target is let through, since its operator must read the regions. So is a ring,
     * whose records from the head to the tail are always whole.
     */
    public void awaitRedo(StoredRegion region) throws IOException {
        if (!region.isRing()) {
            awaitRedoOfReleased(region);
        }
    }

    /**
     * Like {@link #awaitRedo}, for a watcher that may start behind a ring's head. After power loss, the records there
     * can be overwritten with no claim to show it, until the redo has stored the claim again.
     */
    public void awaitRedoOfReleased(StoredRegion region) throws IOException {
        if (mayDefer(region) && owesRedo() && target.hold().isEmpty()) {
            await(() -> !owesRedo() || !target.hasWorker() || target.whyHalted().isPresent());
            if (owesRedo()) {
                throw redoIsOwed();
            }
        }
    }

    private IOException redoIsOwed() throws IOException {
        Optional<String> halt = target.whyHalted();
        String wayOut = target.hasWorker()
                ? "the worker is doing that, so try again"
                : "read a copy from rdmo export, or start a worker";
        return new IOException("the regions of target " + target.name()
                + " may lack their latest writes until a worker has made those again from the journal: "
                + halt.orElse(wayOut));
    }

    private boolean await(Condition condition) throws IOException {
        try {
            return control.confirmedSignal().await(() -> test(condition), 0, PATIENCE.toNanos());
        } catch (UncheckedIOException e) {
            throw e.getCause();
        }
    }

    private static boolean test(Condition condition) {
        try {
            return condition.holds();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
