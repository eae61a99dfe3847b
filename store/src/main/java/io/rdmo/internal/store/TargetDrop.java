package io.rdmo.internal.store;

import io.rdmo.internal.os.LockFile;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Removes a target. One rename drops the whole target. Once the worker has let go of the files, the dropping process
 * deletes them, or a worker does if that process dies or times out.
 */
final class TargetDrop {
    private static final String DROPPED = ".dropped-";

    private TargetDrop() {}

    static void run(Directory directory, String name, boolean force, Duration timeout)
            throws IOException, TimeoutException {
        directory.requirePresent();
        Path path = directory.targetPath(Names.check("target", name));
        if (!TargetStore.exists(path)) {
            throw new IllegalArgumentException(directory.path() + " has no target " + name);
        }
        try (LockFile writers = openIfThere(path.resolve("locks"));
                LockFile worker = openIfThere(path.resolve("control"))) {
            if (writers != null && !writers.tryLock(0, EndpointStore.MAX_LIVE)) {
                throw new IOException(
                        "target " + name + " has an endpoint with a writer: close that first; rdmo status names it");
            }
            TargetStore target = open(directory, name, force);
            List<StoredRegion> regions = target == null ? List.of() : listRegions(target);
            Path dropped = Files.move(
                    path, path.resolveSibling(DROPPED + Disk.hiddenSibling(path).getFileName()));
            if (target != null) {
                target.control().setDropped();
            }
            directory.bells().announce();
            Disk.force(Disk.parent(path));
            try {
                if (worker != null && !worker.lock(TargetStore.WORKER_LOCK, Duration.ofNanos(Waits.nanos(timeout)))) {
                    throw new TimeoutException(Waits.gaveUp(timeout) + " for the worker to let go of target " + name
                            + ", which is dropped");
                }
            } finally {
                if (target != null) {
                    regions.stream().filter(StoredRegion::isChosen).forEach(target.regionDrops()::finishChosenFileDrop);
                    directory.retire(target);
                }
            }
            Disk.deleteTree(dropped);
        }
    }

    private static @Nullable LockFile openIfThere(Path file) throws IOException {
        return Files.exists(file) ? LockFile.open(file) : null;
    }

    /** Returns null for a damaged target that is dropped by force. */
    private static @Nullable TargetStore open(Directory directory, String name, boolean force) throws IOException {
        TargetStore target;
        try {
            target =
                    directory.findTarget(name).orElseThrow(() -> new Gone("target " + name + " has just been dropped"));
        } catch (Damage | NoSuchFileException damaged) {
            if (force) {
                return null;
            }
            throw new IOException(
                    Failures.explain(damaged) + "; rdmo target drop --force " + name + " gets past that", damaged);
        }
        Optional<EndpointStore> backlog = force ? Optional.empty() : target.findBacklog();
        if (backlog.isPresent()) {
            throw new IllegalArgumentException(
                    backlog.get() + " has requests that have not run: let a worker run them, or discard"
                            + " them with rdmo target drop --force " + name);
        }
        return target;
    }

    private static List<StoredRegion> listRegions(TargetStore target) {
        try {
            return target.catalogue().listHere();
        } catch (IOException | UncheckedIOException damaged) {
            // Dropping is the way out of damage, so damage must not make the drop fail.
            return List.of();
        }
    }

    /** Deletes the dropped targets that neither a worker nor a dropping process holds. */
    static void sweep(Path targets) throws IOException {
        for (Path entry : Disk.list(targets)) {
            if (entry.getFileName().toString().startsWith(DROPPED)) {
                try (LockFile writers = openIfThere(entry.resolve("locks"));
                        LockFile worker = openIfThere(entry.resolve("control"))) {
                    if ((writers == null || writers.tryLock(0, EndpointStore.MAX_LIVE))
                            && (worker == null || worker.tryLock(TargetStore.WORKER_LOCK))) {
                        Disk.deleteTree(entry);
                    }
                }
            }
        }
    }
}
