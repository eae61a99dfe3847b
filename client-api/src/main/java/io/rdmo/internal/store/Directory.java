package io.rdmo.internal.store;

import io.rdmo.internal.os.LockFile;
import io.rdmo.internal.os.Platform;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** One rdmo directory, open in this process. Any thread may use it. */
public final class Directory implements AutoCloseable {
    private static final List<String> OWN_NAMES = List.of("bells", "locks", "targets");
    private static final long WORKER_LOCK = 0;
    private static final long CATALOGUES_LOCK = 1;
    private static final Duration CATALOGUES_PATIENCE = Duration.ofSeconds(10);

    private final Path path;
    private final MapMode mode;
    private final Arena arena;
    private final Bells bells;
    private final Map<String, TargetStore> targets = new HashMap<>();

    private Directory(Path path, MapMode mode, Arena arena) throws IOException {
        this.path = path;
        this.mode = mode;
        this.arena = arena;
        bells = new Bells(path.resolve("bells"), mode, arena);
    }

    /** Opens the directory, making it if need be. */
    public static Directory open(Path path) throws IOException {
        Platform.check();
        Ownership.requireWriter(path);
        if (!exists(path)) {
            make(path);
        }
        return open(path, MapMode.READ_WRITE);
    }

    /** Opens one that {@link #exists}, with no need of the right to write. Nothing may be changed through it. */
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
        Maker.FORCED.directory(path.resolve("targets"));
        Maker.FORCED.emptyFile(path.resolve("locks"));
    }

    /** Moves what one that nothing has open holds into an empty one, which {@link #exists} only when it has all. */
    public static void move(Path from, Path to) throws IOException {
        for (String name : OWN_NAMES.reversed()) {
            Files.move(from.resolve(name), to.resolve(name));
        }
        Disk.force(to);
    }

    /** Whether rdmo has been used there. The bells are made last. */
    public static boolean exists(Path path) {
        return Files.exists(path.resolve("bells"));
    }

    public Path path() {
        return path;
    }

    MapMode mode() {
        return mode;
    }

    public Bells bells() {
        return bells;
    }

    /** Opens a target, making it if need be. */
    public synchronized TargetStore target(String name) throws IOException {
        TargetStore target = targets.get(Names.check("target", name));
        if (target == null) {
            target = new TargetStore(this, name, targetPath(name), arena);
            targets.put(name, target);
        }
        return target;
    }

    public Optional<TargetStore> findTarget(String name) throws IOException {
        return TargetStore.exists(targetPath(Names.check("target", name)))
                ? Optional.of(target(name))
                : Optional.empty();
    }

    public List<String> targetNames() throws IOException {
        List<String> names = new ArrayList<>(Disk.listNames(path.resolve("targets")));
        names.removeIf(name -> !TargetStore.exists(targetPath(name)));
        return names;
    }

    /** Whether rdmo keeps something of its own at that real path, or may come to. */
    boolean owns(Path file) {
        return OWN_NAMES.stream().map(path::resolve).anyMatch(file::startsWith);
    }

    private Path targetPath(String name) {
        return path.resolve("targets").resolve(name);
    }

    /** Makes this the directory's one worker, until the lock is closed. */
    public LockFile lockAsWorker() throws IOException {
        LockFile lock = lock(WORKER_LOCK, Duration.ZERO, "has a worker running");
        bells.setWorkerPid(ProcessHandle.current().pid());
        return lock;
    }

    public boolean hasWorker() throws IOException {
        try (LockFile locks = LockFile.observe(path.resolve("locks"))) {
            return locks.isHeld(WORKER_LOCK);
        }
    }

    /** One lock covers every target's catalogue, because a file may back only one region in any of them. */
    LockFile lockCatalogues() throws IOException {
        return lock(CATALOGUES_LOCK, CATALOGUES_PATIENCE, "is held by another process that makes or drops a region");
    }

    private LockFile lock(long number, Duration patience, String otherwise) throws IOException {
        LockFile locks = LockFile.open(path.resolve("locks"));
        try {
            if (!locks.lock(number, patience)) {
                String holder = number == WORKER_LOCK ? " (process " + bells.workerPid() + ")" : "";
                throw new IOException("directory " + path + " " + otherwise + holder);
            }
            return locks;
        } catch (IOException | RuntimeException e) {
            locks.close();
            throw e;
        }
    }

    @Override
    public synchronized void close() {
        if (arena.scope().isAlive()) {
            targets.clear();
            arena.close();
        }
    }
}
