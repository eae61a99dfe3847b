package io.rdmo.internal.store;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.rdmo.internal.os.FileIdentity;
import io.rdmo.internal.os.FileWatch;
import io.rdmo.internal.os.LockFile;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.HexFormat;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeoutException;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One endpoint's files and its writer's lock. In the target's lock file, each live endpoint holds one of the first
 * {@link #MAX_LIVE} locks, and two more that its name picks: the writer's lock, which nobody waits for, and the files'
 * lock, which the worker takes briefly to tidy the files. Thread-safe.
 */
public final class EndpointStore {
    public static final int MAX_LIVE = 1024;
    private static final int MAX_STREAMING = 4;

    /** Lies between the locks of endpoints and the locks of history. */
    private static final long FIRST_STREAMING_LOCK = 13L << 59;

    private static final Duration PATIENCE = Duration.ofSeconds(10);

    private static final Pattern MADE_UP_NAME = Pattern.compile("unnamed-[0-9a-f]{16}");

    private final TargetStore target;
    private final String name;
    private final Path path;
    private final long nameHash;

    EndpointStore(TargetStore target, String name) {
        this.target = target;
        this.name = name;
        path = target.endpoints().resolve(name);
        nameHash = hash(name);
    }

    /** Generates a name for an unnamed endpoint. */
    public static String makeUpName() {
        return "unnamed-"
                + HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong());
    }

    public String name() {
        return name;
    }

    public TargetStore target() {
        return target;
    }

    public Path queue() {
        return path.resolve("queue");
    }

    /** The path of the endpoint's {@link ResultFile}. */
    public Path results() {
        return path.resolve("results");
    }

    /** The path of the endpoint's {@link MemoFile}. */
    Path memo() {
        return path.resolve("memo");
    }

    /** The skipped damage to the endpoint's queue. */
    public GapFile gaps() {
        return new GapFile(path.resolve("gaps"));
    }

    /** An endpoint with a queue but no counters exists too: it is damaged, and must not be recreated. */
    public boolean exists() {
        return Files.exists(path.resolve("counters")) || Disk.hasEntries(queue());
    }

    /** Returns once all the endpoint's files would survive power loss. */
    public void force() throws IOException {
        Disk.forceTree(path);
    }

    /** Maps the counters, for the caller to close. */
    @SuppressWarnings("MustBeClosedChecker") // The counters own the arena.
    public Counters counters() throws IOException {
        return counters(Arena.ofShared());
    }

    /** Maps the counters for the calling thread alone, so that closing them pauses no other thread. */
    @SuppressWarnings("MustBeClosedChecker") // The counters own the arena.
    public Counters confinedCounters() throws IOException {
        return counters(Arena.ofConfined());
    }

    /** The stamp that the counters must carry, so that a folder never runs under another name or target. */
    public long stamp() {
        return nameHash ^ target.control().identity();
    }

    private Counters counters(Arena arena) throws IOException {
        Counters counters =
                new Counters(path.resolve("counters"), stamp(), target.control()::unforcedBoot, target.mode(), arena);
        try {
            if (counters.stamp() != stamp()) {
                throw new IOException(
                        path + " is a copy of another endpoint's folder, or was renamed, so it is not run:"
                                + " move it out of " + target.endpoints()
                                + ", give it its name back, or run rdmo endpoint drop "
                                + name + " --force --target " + target.name());
            }
            if (counters.inode() == 0 && target.mode().equals(MapMode.READ_WRITE)) {
                counters.setInode(inodeOfCounters());
            }
            return counters;
        } catch (IOException | RuntimeException e) {
            counters.close();
            throw e;
        }
    }

    /** False after a reboot or in a copy, where the counters and the queue may each have writes the other lacks. */
    public boolean agreesWithQueue(Counters counters) throws IOException {
        return target.isThisBoot(counters.boot()) && !isCopy(counters);
    }

    /** Whether the counters are a copy that has not been repaired yet. */
    public boolean isCopy(Counters counters) throws IOException {
        return counters.inode() != inodeOfCounters();
    }

    public void setAgreesWithQueue(Counters counters) throws IOException {
        counters.setInode(inodeOfCounters());
        counters.setBoot(target.boot());
    }

    /** A hash of the counters' inode: never zero, and within 47 bits so that several openers may store it at once. */
    private long inodeOfCounters() throws IOException {
        FileIdentity file = FileIdentity.of(path.resolve("counters"));
        return (((file.inode() * 0x9E37_79B9_7F4A_7C15L) >>> 17) ^ (file.birthNanos() & ((1L << 47) - 1))) | 1;
    }

    /**
     * Makes the caller the endpoint's one writer until the lock is closed, and creates the endpoint if necessary. The
     * caller must {@link #announce} the endpoint once the queue is open.
     */
    public LockFile lockAsWriter(boolean unnamed) throws IOException {
        LockFile locks = lock();
        try {
            takeLiveSlot(locks);
            // Check after taking the slot, since a drop of the target holds every slot.
            target.requirePresent();
            if (exists() && isHalfDropped()) {
                finishDrop(PATIENCE);
            }
            boolean isNew = !exists();
            if (isNew && !unnamed && MADE_UP_NAME.matcher(name).matches()) {
                // A recreated endpoint would show sequence and checkpoint 0, and its writer would resend everything.
                throw new IllegalArgumentException(
                        this + " is gone, and is not made again: an unnamed endpoint expires with"
                                + " its history, unless it is dropped first. How far it got is no longer known, so check the"
                                + " regions, and give a name to an endpoint that must resume");
            } else if (isNew) {
                // The original may have had an endpoint of this name since the copy was made.
                make(target.nextEndpointId(), target.control().isCopy());
            }
            try (Counters counters = counters()) {
                counters.setWriterPid(ProcessHandle.current().pid());
                counters.setUnnamed(unnamed);
            }
            return locks;
        } catch (TimeoutException e) {
            locks.close();
            throw new IOException(e.getMessage(), e);
        } catch (IOException | RuntimeException e) {
            locks.close();
            throw e;
        }
    }

    public void make(long id) throws IOException {
        make(id, false);
    }

    private void make(long id, boolean mayHaveLostAll) throws IOException {
        FileCreator.FORCED.directory(path);
        FileCreator.FORCED.directory(queue());
        CountersLayout.make(path.resolve("counters"), id, stamp(), target.boot(), mayHaveLostAll);
    }

    /** The lock that a writer holds in the target's lock file: 61 bits of a hash, so that names do not collide. */
    public long writerLock() {
        return MAX_LIVE + (nameHash >>> 3) * 2;
    }

    private static long hash(String name) {
        try {
            byte[] hash = MessageDigest.getInstance("SHA-256").digest(name.getBytes(US_ASCII));
            return ByteBuffer.wrap(hash).getLong();
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("every JVM has SHA-256", e);
        }
    }

    private long filesLock() {
        return writerLock() + 1;
    }

    /** Work on an endpoint's files that must not overlap with a writer or a drop. */
    @FunctionalInterface
    public interface FileWork {
        void run() throws IOException;
    }

    /** Does the work, while any new writer waits, or returns false at once if there is a writer. */
    public boolean whileIdle(FileWork work) throws IOException {
        try (LockFile locks = LockFile.open(target.locks())) {
            if (!locks.tryLock(filesLock())) {
                return false;
            }
            work.run();
            return true;
        }
    }

    /**
     * Does the work while no drop can remove the endpoint's files, so that their paths cannot come to lead to another
     * endpoint's. Returns false at once if the files are gone or being removed.
     */
    public boolean whileKept(FileWork work) throws IOException {
        try (LockFile locks = LockFile.open(target.locks())) {
            if (!locks.tryLock(removalLock()) || !exists()) {
                return false;
            }
            work.run();
            return true;
        }
    }

    /** The lock against removal, which lies above every endpoint's writer lock and files lock. */
    private long removalLock() {
        return (1L << 62) + MAX_LIVE + writerLock() / 2;
    }

    /** Removes an endpoint that is drained and idle, which no worker will write for again. */
    public void vanish() throws IOException {
        Disk.removeDirectory(path);
    }

    public boolean hasWriter() throws IOException {
        try (LockFile locks = LockFile.observe(target.locks())) {
            return locks.isHeld(writerLock());
        }
    }

    private LockFile lock() throws IOException {
        LockFile locks = LockFile.open(target.locks());
        try {
            if (!locks.tryLock(writerLock())) {
                throw new IOException(this + " already has a writer" + writer());
            }
            if (!locks.lock(filesLock(), PATIENCE)) {
                throw new IOException("the worker has stopped in the middle of tidying the files of " + this);
            }
            return locks;
        } catch (IOException | RuntimeException e) {
            locks.close();
            throw e;
        }
    }

    private String writer() {
        try (Counters counters = counters()) {
            return " (process " + counters.writerPid() + ")";
        } catch (IOException stillBeingMade) {
            return "";
        }
    }

    private void takeLiveSlot(LockFile locks) throws IOException {
        if (!locks.tryLockAny(0, MAX_LIVE)) {
            throw new IOException("cannot open " + this + ": " + MAX_LIVE + " endpoints are open, which is the limit");
        }
    }

    /** Counts this endpoint among the directory's open endpoints, until the lock is closed. */
    public LockFile countAsOpen() throws IOException {
        LockFile lock = target.directory().countOpenEndpoint();
        if (lock == null) {
            throw new IOException("cannot open " + this + ": " + Directory.MAX_OPEN_ENDPOINTS
                    + " endpoints are open in its directory, which is the limit");
        }
        return lock;
    }

    /** Lets the writer stream until the lock is closed, or returns null at the target's limit of such writers. */
    public @Nullable LockFile countAsStreaming() throws IOException {
        LockFile locks = LockFile.open(target.locks());
        boolean isCounted = false;
        try {
            isCounted = locks.tryLockAny(FIRST_STREAMING_LOCK, MAX_STREAMING);
            return isCounted ? locks : null;
        } finally {
            if (!isCounted) {
                locks.close();
            }
        }
    }

    /** Watches the endpoint's folder, through its counters file. */
    public FileWatch watch() throws IOException {
        return new FileWatch(path.resolve("counters"));
    }

    /** Pauses the endpoint, and waits for the worker to confirm. After a timeout the pause stays in effect. */
    public void pause(Duration timeout) throws IOException, TimeoutException {
        target.awaitWorker(setPaused(true), true, timeout, "the pause of " + this);
    }

    public void resume() throws IOException {
        setPaused(false);
    }

    private long setPaused(boolean paused) throws IOException {
        requireExists();
        try (Counters counters = counters()) {
            counters.setPaused(paused);
            counters.force();
        }
        return announce();
    }

    /**
     * Removes the endpoint and its queue. After a timeout it runs no more, and the next drop or open removes it.
     *
     * @param force whether to discard requests that have not run, and an endpoint whose counters are damaged
     */
    public void drop(boolean force, Duration timeout) throws IOException, TimeoutException {
        try (LockFile _ = lock()) {
            requireExists();
            try (Counters counters = counters()) {
                long unapplied = counters.tail().sequence() - counters.appliedSequence();
                if (unapplied > 0 && !force && !counters.isDropped()) {
                    throw new IllegalArgumentException(
                            this + " has " + unapplied
                                    + (unapplied == 1
                                            ? " request that has not run: let a worker run it, or force the drop to discard it"
                                            : " requests that have not run: let a worker run them, or force the drop to discard them"));
                }
                counters.setDropped();
            } catch (IOException damaged) {
                if (!force) {
                    throw damaged;
                }
            }
            finishDrop(timeout);
        }
    }

    private boolean isHalfDropped() throws IOException {
        try (Counters counters = counters()) {
            return counters.isDropped();
        }
    }

    private void finishDrop(Duration timeout) throws IOException, TimeoutException {
        target.awaitWorker(announce(), true, timeout, "the drop of " + this);
        try (LockFile locks = LockFile.open(target.locks())) {
            if (!locks.lock(removalLock(), PATIENCE)) {
                throw new IOException("the worker has stopped in the middle of expiring the history of " + this);
            }
            Disk.removeDirectory(path);
        }
    }

    private void requireExists() {
        if (!exists()) {
            throw new IllegalArgumentException("target " + target.name() + " has no endpoint " + name);
        }
    }

    /** Tells the worker to look at the endpoint again, and returns the change number to be confirmed. */
    public long announce() throws IOException {
        FileCreator.UNFORCED.emptyFile(target.news().resolve(name));
        return target.announce();
    }

    /** Why the endpoint's requests cannot run now, or empty if they can. */
    public Optional<String> obstacle(Counters counters) throws IOException {
        Optional<String> own = counters.haltReason()
                .get()
                .map(problem -> "the endpoint is halted: " + problem)
                .or(() -> counters.isPaused() ? Optional.of("the endpoint is paused") : Optional.empty());
        Optional<String> shared = target.obstacle();
        if (own.isEmpty() && shared.isEmpty()) {
            return whyNoRoom(counters.fullRing());
        }
        return shared.isEmpty()
                ? own
                : Optional.of(shared.get() + own.map("; "::concat).orElse(""));
    }

    private Optional<String> whyNoRoom(int generation) throws IOException {
        StoredRegion stored =
                generation == 0 ? null : target.catalogue().find(generation).orElse(null);
        if (stored == null) {
            return Optional.empty();
        }
        try (RingFile ring = RingFile.observe(stored)) {
            return Optional.of(ring.whyNoRoom());
        } catch (IOException outOfReach) {
            return Optional.of("ring " + stored.name() + " is full");
        }
    }

    @Override
    public String toString() {
        return "endpoint " + name + " of target " + target.name();
    }
}
