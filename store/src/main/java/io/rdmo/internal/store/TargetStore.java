package io.rdmo.internal.store;

import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.os.Boot;
import io.rdmo.internal.os.FileWatch;
import io.rdmo.internal.os.LockFile;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One target's files. A client changes the files and then announces the change; the worker reads the change, obeys it
 * and confirms it. Thread-safe.
 */
public final class TargetStore {
    /** A lock in the control file. The directory's lock is not enough, as its file can be removed under a worker. */
    static final long WORKER_LOCK = 0;

    private final Directory directory;
    private final String name;
    private final Path path;
    private final Arena arena = Arena.ofShared();
    private final FileWatch watch;
    private final Control control;
    private final Catalogue catalogue;
    private final RegionMappings mappings;

    /** The newest endpoint id that this process has issued, or 0. */
    private volatile long givenId;

    TargetStore(Directory directory, String name, Path path) throws IOException {
        this.directory = directory;
        this.name = name;
        this.path = path;
        try {
            control = new Control(path.resolve("control"), mode(), arena);
            watch = new FileWatch(path.resolve("control"));
            lastRun().requireCurrentControl();
            if (mode().equals(MapMode.READ_WRITE)) {
                remakeLocks();
            }
        } catch (NoSuchFileException e) {
            arena.close();
            throw exists(path) && Files.notExists(path.resolve("control"))
                    ? new Damage(new Damage(path.resolve("control") + " is missing"), Control.WAY_OUT)
                    : e;
        } catch (IOException | RuntimeException e) {
            arena.close();
            throw e;
        }
        catalogue = new Catalogue(this, path);
        mappings = new RegionMappings(this, control);
    }

    static void make(Path path) throws IOException {
        FileCreator.FORCED.directory(path);
        new CatalogueLog(path).make();
        for (String folder : List.of("endpoints", "news", "journal")) {
            FileCreator.FORCED.directory(path.resolve(folder));
        }
        FileCreator.FORCED.emptyFile(path.resolve("locks"));
        Control.make(path.resolve("control"));
    }

    /** The control file is created last, so a target that has one is whole. A journal alone means damage. */
    static boolean exists(Path path) {
        return Files.exists(path.resolve("control")) || Disk.hasEntries(path.resolve("journal"));
    }

    /** Tests a target's control file, without keeping the file mapped. Returns false if the file is damaged. */
    static boolean peek(Path path, Predicate<Control> question) {
        try (Arena arena = Arena.ofConfined()) {
            return question.test(new Control(path.resolve("control"), MapMode.READ_ONLY, arena));
        } catch (IOException | UncheckedIOException damagedOrGone) {
            return false;
        }
    }

    /** Checks the control file again, since the file may have been damaged after this process opened it. */
    void requireSoundControl() throws IOException {
        try (Arena brief = Arena.ofConfined()) {
            var _ = new Control(path.resolve("control"), MapMode.READ_ONLY, brief);
        }
    }

    public String name() {
        return name;
    }

    /** Whether the target's path still leads to the files that were opened. Costs a system call. */
    public boolean isPresent() {
        return !watch.isGone();
    }

    /** Throws if the target is gone. Call this before using a path, which may by now lead to another's files. */
    public void requirePresent() throws Gone {
        if (!isPresent()) {
            directory.requirePresent();
            throw new Gone("target " + name + " has been dropped, moved or replaced since it was opened: to go on, look"
                    + " it and its regions up again");
        }
    }

    void unmap() {
        mappings.close();
        arena.close();
    }

    /** The id of the current boot, which is the same in every container that has the directory open. */
    public long boot() throws IOException {
        return directory.boot().id();
    }

    public boolean isThisBoot(long boot) throws IOException {
        return directory.boot().matches(boot);
    }

    Directory directory() {
        return directory;
    }

    MapMode mode() {
        return directory.mode();
    }

    public Control control() {
        return control;
    }

    public Catalogue catalogue() {
        return catalogue;
    }

    /** The mappings that an application uses. The worker has its own. */
    public RegionMappings mappings() {
        return mappings;
    }

    public RegionMarks marks() {
        return new RegionMarks(this, path);
    }

    public Path journal() {
        return path.resolve("journal");
    }

    /** The skipped damage to the target's regions and journal. */
    public GapFile gaps() {
        return new GapFile(path.resolve("gaps"));
    }

    public SyncPoints syncPoints() {
        return new SyncPoints(this, path);
    }

    public LastRun lastRun() {
        return new LastRun(this, path.resolve("last-run"));
    }

    public OlderControl olderControl() {
        return new OlderControl(this);
    }

    /** An id that no endpoint of the target has had. */
    long nextEndpointId() throws IOException {
        long known = givenId;
        // A running worker has already checked for an older control file, when it started.
        if (known == 0 ? !hasWorker() : known > control.newestEndpointId()) {
            olderControl().catchUp();
        }
        long id = control.nextEndpointId(marks().mayHaveRingOutside());
        givenId = id;
        return id;
    }

    /** Makes the caller the only writer of the target's regions and journal, until the lock is closed. */
    public LockFile lockAsWorker(Duration patience) throws IOException {
        LockFile lock = LockFile.open(path.resolve("control"));
        try {
            if (!lock.lock(WORKER_LOCK, patience)) {
                throw new IOException("another worker still serves target " + name);
            }
            requirePresent();
            // Later clients then adopt this process's boot id, and keep that id valid if the worker is killed.
            directory.boot();
            return lock;
        } catch (IOException e) {
            lock.close();
            throw e;
        }
    }

    /** What workers have done to the target, besides running requests. */
    public EventFile events() {
        return new EventFile(path.resolve("events"));
    }

    /** Whether that real path is, or may become, one of rdmo's own files. */
    public boolean isInItsDirectory(Path file) {
        return directory.owns(file);
    }

    public boolean hasWorker() throws IOException {
        return directory.hasWorker();
    }

    /** Returns once all the target's files, and its regions wherever they are, would survive power loss. */
    public void force() throws IOException {
        for (StoredRegion region : catalogue.listHere()) {
            if (region.isChosen()) {
                Disk.forceTree(region.file());
            }
        }
        Disk.forceTree(path);
    }

    /** Deletes the hidden folders left by processes that died while removing an endpoint. */
    public void sweepRemoved() throws IOException {
        for (Path entry : Disk.list(endpoints())) {
            if (entry.getFileName().toString().startsWith(Disk.HIDDEN)) {
                Disk.deleteTree(entry);
            }
        }
    }

    public Path locks() {
        return path.resolve("locks");
    }

    /** Recreates the lock file if it is missing. People mistake the file for a stale lock, and remove it. */
    public void remakeLocks() throws IOException {
        FileCreator.FORCED.emptyFile(locks());
    }

    Path endpoints() {
        return path.resolve("endpoints");
    }

    /** The folder with an empty file for each endpoint that has changed, so the worker need not check the rest. */
    Path news() {
        return path.resolve("news");
    }

    /** The files of the endpoint with that name, which need not exist. */
    public EndpointStore endpoint(String endpoint) {
        return new EndpointStore(this, Names.check("endpoint", endpoint));
    }

    public List<String> endpointNames() throws IOException {
        List<String> names = new ArrayList<>(Disk.listNames(endpoints()));
        names.removeIf(endpoint -> !endpoint(endpoint).exists());
        return names;
    }

    /** Any endpoint that has requests which have not run, or whose counters cannot be read. */
    public Optional<EndpointStore> findBacklog() throws IOException {
        for (String endpoint : endpointNames()) {
            try (Counters counters = endpoint(endpoint).confinedCounters()) {
                if (counters.tail().sequence() <= counters.appliedSequence() || counters.isDropped()) {
                    continue;
                }
            } catch (IOException | UncheckedIOException damaged) {
                // The endpoint's queue may hold anything.
            }
            return Optional.of(endpoint(endpoint));
        }
        return Optional.empty();
    }

    /** The endpoints that have changed since the worker last called this. */
    public List<String> takeNews() throws IOException {
        List<String> names = Disk.listNames(news());
        for (String endpoint : names) {
            Files.deleteIfExists(news().resolve(endpoint));
        }
        return names;
    }

    public StoredRegion createRegion(String region, long size, RegionShape.Kind kind, @Nullable Path file)
            throws IOException {
        StoredRegion created = catalogue.create(region, size, kind, file);
        marks().link(created);
        announce();
        return created;
    }

    public RegionDrops regionDrops() {
        return new RegionDrops(this);
    }

    /** Pauses the target, and waits for the worker to confirm. After a timeout the pause stays in effect. */
    public void pause(Duration timeout) throws IOException, TimeoutException {
        long change = control.nextChange();
        control.pause();
        lastRun().noteChange(change);
        awaitWorker(announce(), true, timeout, "the pause of target " + name);
    }

    /** Ends a pause, but not a hold. */
    public void resume() {
        control.resume();
        announce();
    }

    /**
     * Ends a pause, and lifts any hold. If the pause began during the hold, ends only the pause: such a pause comes
     * from a script that knows nothing of the hold.
     */
    public void resumeAsOperator() throws IOException {
        boolean endsOnlyPause = control.isHeld() ? control.isPausedWhileHeld() : control.isPaused();
        resume();
        // A ring can be in doubt by itself, as when its file alone was copied.
        if (!endsOnlyPause) {
            liftHold();
        }
    }

    /** Why the target is held, or will be held by the next worker that looks at it. */
    public Optional<Hold> hold() throws IOException {
        Optional<Hold> set = control.hold();
        // A running worker has already checked, and knows its own container's boot id.
        return set.isPresent() || directory.hasWorker() ? set : findCauseToHold();
    }

    /** Looks for writes that may be missing or out of step, whether or not the target is held already. */
    public Optional<Hold> findCauseToHold() throws IOException {
        if (lastRun().showsUnsoundCopy() || olderControl().isShown()) {
            return Optional.of(Hold.COPY);
        }
        long unforced = control.unforcedBoot();
        if (unforced == 0 || unforced == Boot.id() || isThisBoot(control.unforcedSharedBoot())) {
            return Optional.empty();
        }
        return Optional.of(Hold.REBOOT);
    }

    /** The cause of a hold, and the way out. */
    public String explain(Hold hold) {
        return hold.explain()
                + (syncPoints().isSynced()
                        ? ""
                        : ", which may first write the last second's requests again; rdmo export copies the regions with those");
    }

    public void hold(Hold hold) {
        long change = control.nextChange();
        control.hold(hold);
        lastRun().noteChange(change);
        marks().hold();
        announce();
    }

    private void liftHold() throws IOException {
        marks().liftHold();
        control.liftHold();
        announce();
    }

    /** Wakes the thread that serves this target, if it sleeps. */
    public void ringEngine() {
        directory.bells().engine(control.engine()).ring();
    }

    /** Assigns the target to an engine. The worker calls this before that engine first looks at the target. */
    public void assignEngine(int number) {
        control.setEngine(number);
        directory.bells().announce();
    }

    /** Tells the worker to look at the target again, and returns the change number to be confirmed. */
    public long announce() {
        long change = control.nextChange();
        directory.bells().announce();
        return change;
    }

    /**
     * Waits until the worker obeys a change, or until there is no worker: the next worker checks before it writes.
     *
     * @param needsWholeGroups whether to wait for a new worker if the last one died in the middle of a group
     */
    void awaitWorker(long change, boolean needsWholeGroups, Duration timeout, String what)
            throws IOException, TimeoutException {
        try {
            long nanos = Waits.nanos(timeout);
            if (control.confirmedSignal().await(() -> isObeyed(change, needsWholeGroups), 0, nanos)) {
                return;
            }
        } catch (UncheckedIOException e) {
            throw e.getCause();
        }
        String why = directory.hasWorker()
                ? whyHalted().orElse("the worker does not answer")
                : "the last worker died in the middle of a write, which the next must finish: start one";
        throw new TimeoutException(Waits.gaveUp(timeout) + " for the worker to confirm " + what + ": " + why);
    }

    /** Whether the next worker will not have to rewrite any of the last worker's groups. */
    private boolean hasWholeGroups() throws IOException {
        return !control.isGroupOpen() && syncPoints().makeIfUnserved();
    }

    private boolean isObeyed(long change, boolean needsWholeGroups) {
        try {
            requirePresent();
            return control.confirmed() >= change || (!directory.hasWorker() && (!needsWholeGroups || hasWholeGroups()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Why the worker holds the target or cannot serve it, or empty if the target is not halted. */
    public Optional<String> whyHalted() throws IOException {
        return hold().map(this::explain).or(control.haltReason()::get);
    }

    /** Why none of the target's requests can run now, or empty if they can. */
    public Optional<String> obstacle() throws IOException {
        Optional<Hold> hold = hold();
        if (hold.isPresent()) {
            return Optional.of("the target is held paused: " + hold.get().explain());
        }
        if (!directory.hasWorker()) {
            return Optional.of(
                    control.isPaused() ? "no worker is running, and the target is paused" : "no worker is running");
        }
        return control.haltReason()
                .get()
                .map(problem -> "the target is halted: " + problem)
                .or(() -> control.isPaused() ? Optional.of("the target is paused") : Optional.empty());
    }
}
