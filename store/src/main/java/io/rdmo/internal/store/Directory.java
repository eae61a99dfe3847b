package io.rdmo.internal.store;

import io.rdmo.internal.os.FileWatch;
import io.rdmo.internal.os.LockFile;
import io.rdmo.internal.os.Platform;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One rdmo directory, open in this process. The object is bound to the files that it first found, and never mistakes
 * other files at the same path for them. Thread-safe.
 */
public final class Directory implements AutoCloseable {
    public static final int MAX_TARGETS = 1024;
    public static final int MAX_OPEN_ENDPOINTS = 4096;

    /** The certificate and the key that a worker makes for itself. No copy of a target takes them along. */
    public static final String TLS_CERTIFICATE = "tls-cert.pem";

    public static final String TLS_KEY = "tls-key.pem";

    private static final List<String> OWN_NAMES = List.of("bells", "locks", "targets");
    private static final long WORKER_LOCK = 0;
    /** A worker holds this lock too, unless it is an older rdmo that writes version 1 of the control file. */
    private static final long VERSION_TWO_LOCK = 7;

    private static final long FIRST_ENDPOINT_LOCK = 1 << 16;
    private static final int MAX_RETIRED = 1024;

    private final Path path;
    private final MapMode mode;
    private final Arena arena;
    private final FileWatch bellsWatch;
    private final FileWatch locksWatch;
    private final Doorbells bells;
    private final Map<String, TargetStore> targets = new HashMap<>();
    /** Targets that have gone stay mapped for a while, so that a call in progress can finish. */
    private final Deque<TargetStore> retired = new ArrayDeque<>();

    private @Nullable SharedBoot boot;

    private Directory(Path path, MapMode mode, Arena arena) throws IOException {
        this.path = path;
        this.mode = mode;
        this.arena = arena;
        if (mode.equals(MapMode.READ_WRITE)) {
            // In a container's image, overlayfs replaces a file with a copy when it is first opened for writing.
            LockFile.open(path.resolve("locks")).close();
        }
        locksWatch = new FileWatch(path.resolve("locks"));
        bells = new Doorbells(path.resolve("bells"), mode, arena);
        bellsWatch = new FileWatch(path.resolve("bells"));
    }

    /** Opens the directory, creating it if necessary. */
    public static Directory open(Path path) throws IOException {
        Platform.check();
        Ownership.requireWriter(path);
        if (!exists(path) || !Files.exists(path.resolve("locks")) || !Files.exists(path.resolve("targets"))) {
            make(path);
        }
        return open(path, MapMode.READ_WRITE);
    }

    /** Opens a directory that {@link #exists} read-only, which needs no write permission. */
    public static Directory observe(Path path) throws IOException {
        Platform.check();
        return open(path, MapMode.READ_ONLY);
    }

    @SuppressWarnings("MustBeClosedChecker") // The directory owns the arena.
    private static Directory open(Path path, MapMode mode) throws IOException {
        Arena arena = Arena.ofShared();
        try {
            return new Directory(path.toRealPath(), mode, arena);
        } catch (IOException | RuntimeException e) {
            arena.close();
            throw e;
        }
    }

    private static void make(Path path) throws IOException {
        Disk.makeDirectories(path);
        FileCreator.FORCED.directory(path.resolve("targets"));
        FileCreator.FORCED.emptyFile(path.resolve("locks"));
    }

    /** Moves the contents of a closed directory to an empty one, which {@link #exists} only after the last move. */
    public static void move(Path from, Path to) throws IOException {
        for (String name : OWN_NAMES.reversed()) {
            Files.move(from.resolve(name), to.resolve(name));
        }
        Disk.force(to);
    }

    /** Whether rdmo has been used there. The bells file is created last. */
    public static boolean exists(Path path) {
        return Files.exists(path.resolve("bells"));
    }

    public Path path() {
        return path;
    }

    MapMode mode() {
        return mode;
    }

    public Doorbells bells() {
        return bells;
    }

    /** Throws unless the path still leads to the directory that was opened. */
    public void requirePresent() throws Gone {
        if (bellsWatch.isGone() || locksWatch.isGone()) {
            throw new Gone("directory " + path + " has been removed, moved or replaced since it was opened");
        }
    }

    synchronized SharedBoot boot() throws IOException {
        if (boot == null) {
            boot = new SharedBoot(path.resolve("locks"));
        }
        return boot;
    }

    /** Opens a target, creating it if necessary. */
    public TargetStore target(String name) throws IOException {
        Optional<TargetStore> found = findTarget(name);
        if (found.isPresent()) {
            found.get().requireSoundControl();
            return found.get();
        }
        if (Disk.listNames(path.resolve("targets")).size() >= MAX_TARGETS && !Files.exists(targetPath(name))) {
            throw new IOException("cannot make target " + name + ": " + path + " has " + MAX_TARGETS
                    + " targets, which is the limit: drop one, or use another directory");
        }
        return makeTarget(name);
    }

    /** Creates a target regardless of {@link #MAX_TARGETS}, for copying a directory that is past the limit. */
    public TargetStore makeTarget(String name) throws IOException {
        TargetStore.make(targetPath(Names.check("target", name)));
        TargetStore made =
                findTarget(name).orElseThrow(() -> new Gone("target " + name + " was dropped as it was made"));
        made.announce();
        return made;
    }

    /** The target that has that name now, which need not be the one that an earlier call found. */
    public synchronized Optional<TargetStore> findTarget(String name) throws IOException {
        TargetStore target = targets.get(Names.check("target", name));
        if (target != null && target.isPresent()) {
            return Optional.of(target);
        } else if (target != null) {
            retire(target);
        }
        requirePresent();
        if (!TargetStore.exists(targetPath(name))) {
            return Optional.empty();
        }
        if (targets.size() >= MAX_TARGETS + MAX_RETIRED) {
            List.copyOf(targets.values()).stream()
                    .filter(open -> !open.isPresent())
                    .forEach(this::retire);
        }
        target = new TargetStore(this, name, targetPath(name));
        targets.put(name, target);
        return Optional.of(target);
    }

    /** Stops tracking a target that is gone, or that this process will not use for a long time. */
    public synchronized void retire(TargetStore target) {
        if (targets.remove(target.name(), target)) {
            if (!target.isPresent()) {
                target.mappings().releaseAll();
            }
            retired.add(target);
            if (retired.size() > MAX_RETIRED) {
                retired.remove().unmap();
            }
        }
    }

    public List<String> targetNames() throws IOException {
        requirePresent();
        List<String> names = new ArrayList<>(Disk.listNames(path.resolve("targets")));
        names.removeIf(name -> !TargetStore.exists(targetPath(name)));
        return names;
    }

    /**
     * Removes a target and all its files in the directory. The target is dropped even if the call times out.
     *
     * @param force whether to discard requests that have not run, and a target that is damaged
     */
    public void dropTarget(String name, boolean force, Duration timeout) throws IOException, TimeoutException {
        TargetDrop.run(this, name, force, timeout);
    }

    /** Finishes the drops of targets whose dropping process died or timed out. */
    public void sweepDropped() throws IOException {
        requirePresent();
        TargetDrop.sweep(path.resolve("targets"));
    }

    /** Whether an endpoint of that target has changed since a worker last looked. Keeps nothing open. */
    public boolean hasNews(String target) {
        return Disk.hasEntries(targetPath(target).resolve("news"));
    }

    /** Whether that target has any change that no worker has confirmed. Keeps nothing open. */
    public boolean hasChanges(String target) {
        return TargetStore.peek(targetPath(target), control -> control.confirmed() < control.changes());
    }

    /** Whether that real path is, or may become, one of rdmo's own files. */
    boolean owns(Path file) {
        return Stream.concat(OWN_NAMES.stream(), Stream.of(TLS_CERTIFICATE, TLS_KEY))
                .map(path::resolve)
                .anyMatch(file::startsWith);
    }

    Path targetPath(String name) {
        return path.resolve("targets").resolve(name);
    }

    /** Makes the caller the directory's one worker, until the lock is closed. */
    public LockFile lockAsWorker() throws IOException {
        LockFile lock = LockFile.open(path.resolve("locks"));
        try {
            if (!lock.tryLock(WORKER_LOCK)) {
                throw new IOException(
                        "directory " + path + " has a worker running (process " + bells.workerPid() + ")");
            }
            // This lock is free, since only the holder of the worker's lock asks for it.
            lock.tryLock(VERSION_TWO_LOCK);
        } catch (IOException e) {
            lock.close();
            throw e;
        }
        bells.setWorkerPid(ProcessHandle.current().pid());
        return lock;
    }

    public boolean hasWorker() throws IOException {
        try (LockFile locks = LockFile.observe(path.resolve("locks"))) {
            return locks.isHeld(WORKER_LOCK);
        }
    }

    static boolean hasOlderWorker(Path path) throws IOException {
        try (LockFile locks = LockFile.observe(path.resolve("locks"))) {
            // The last check rules out a worker of this version that has just stopped.
            return locks.isHeld(WORKER_LOCK) && !locks.isHeld(VERSION_TWO_LOCK) && locks.isHeld(WORKER_LOCK);
        }
    }

    /** Counts one more open endpoint until the lock is closed, or returns null at the limit of open endpoints. */
    @Nullable
    LockFile countOpenEndpoint() throws IOException {
        LockFile locks = LockFile.open(path.resolve("locks"));
        boolean isCounted = false;
        try {
            isCounted = locks.tryLockAny(FIRST_ENDPOINT_LOCK, MAX_OPEN_ENDPOINTS);
            return isCounted ? locks : null;
        } finally {
            if (!isCounted) {
                locks.close();
            }
        }
    }

    @Override
    public synchronized void close() {
        if (arena.scope().isAlive()) {
            targets.values().forEach(TargetStore::unmap);
            targets.clear();
            retired.forEach(TargetStore::unmap);
            retired.clear();
            if (boot != null) {
                boot.close();
            }
            arena.close();
        }
    }
}
