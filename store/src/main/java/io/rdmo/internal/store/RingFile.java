package io.rdmo.internal.store;

import static io.rdmo.internal.memory.Layouts.I64;
import static io.rdmo.internal.memory.RingLayout.READER_LOCK;

import io.rdmo.internal.memory.Atomics;
import io.rdmo.internal.memory.RingLayout;
import io.rdmo.internal.os.FutexWord;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel.MapMode;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A ring as its owner maps it. One thread uses an instance at a time. */
public final class RingFile implements AutoCloseable {
    private static final Duration WATCH_INTERVAL = Duration.ofMillis(100);

    private final Arena arena;
    private final StoredRegion region;
    private final MemorySegment bytes;
    private final MemorySegment readOnly;
    private final long capacity;
    private final FutexWord signal;

    private @Nullable RegionWatch watch;

    /** The identity of the target whose endpoints the records name, or 0 while that is not known. */
    private long target;

    @SuppressWarnings("MustBeClosedChecker") // It owns the arena.
    public RingFile(StoredRegion region) throws IOException {
        this(region, Arena.ofShared(), true);
    }

    /** Opens a ring read-only, which needs no write permission. */
    @SuppressWarnings("MustBeClosedChecker") // It owns the arena.
    public static RingFile observe(StoredRegion region) throws IOException {
        return new RingFile(region, Arena.ofShared(), false);
    }

    /** Opens a ring read-only for the calling thread alone, so that closing it pauses no other thread. */
    @SuppressWarnings("MustBeClosedChecker") // It owns the arena.
    public static RingFile confined(StoredRegion region) throws IOException {
        return new RingFile(region, Arena.ofConfined(), false);
    }

    /**
     * Opens a ring to read its records, and watches for its file's removal. Throws if the records may be torn.
     *
     * @param target the identity of the target in which the reader looks up the records' endpoints
     */
    public static RingFile forReading(StoredRegion region, long target) throws IOException {
        return withRecords(new RingFile(region), target);
    }

    /** Like {@link #forReading}, for a caller that only peeks: it releases nothing, and needs no write permission. */
    public static RingFile forWatching(StoredRegion region, long target) throws IOException {
        return withRecords(observe(region), target);
    }

    private static RingFile withRecords(RingFile ring, long target) throws IOException {
        StoredRegion region = ring.region;
        try {
            ring.target = target;
            if (!region.file().equals(StoredRegion.NO_FILE)) {
                ring.watch = new RegionWatch(region.file(), WATCH_INTERVAL);
                Hold doubt = new RingStamp(ring.bytes, region.file()).doubt().orElse(null);
                if (doubt != null) {
                    throw new IOException(ring + " is held: " + doubt.explain());
                }
            }
            ring.requireNotHeld();
            return ring;
        } catch (IOException | RuntimeException e) {
            ring.close();
            throw e;
        }
    }

    private RingFile(StoredRegion region, Arena arena, boolean writes) throws IOException {
        this.arena = arena;
        this.region = region;
        try {
            bytes = writes || region.own() != null ? region.map(arena) : mapReadOnly(region, arena);
        } catch (IOException | RuntimeException e) {
            arena.close();
            throw e;
        }
        readOnly = bytes.asReadOnly();
        capacity = RingLayout.capacity(bytes.byteSize());
        signal = RingHeader.signal(bytes);
    }

    private static MemorySegment mapReadOnly(StoredRegion region, Arena arena) throws IOException {
        if (!region.isWithinReach()) {
            throw new IOException("ring " + region.name() + " is in " + region.place());
        }
        region.requireWhole();
        return Disk.map(region.file(), region.shape().size(), MapMode.READ_ONLY, arena);
    }

    public long capacity() {
        return capacity;
    }

    public MemorySegment bytes() {
        return readOnly;
    }

    MemorySegment header() {
        return bytes.asSlice(0, RingLayout.DATA);
    }

    /** Loads the tail with acquire order, which makes every record below the tail visible. */
    public long tail() {
        return Atomics.acquireLong(bytes, RingLayout.TAIL);
    }

    public long claim() {
        return Atomics.acquireLong(bytes, RingLayout.CLAIM);
    }

    public long head() {
        return RingLayout.head(Atomics.acquireLong(bytes, RingLayout.HEAD));
    }

    /** Releases the bytes below that position to the worker, which acquires the head before it writes there. */
    public void setHead(long position) {
        Atomics.releaseLong(bytes, RingLayout.HEAD, position);
    }

    FutexWord signal() {
        return signal;
    }

    /** Whether the ring will never take another record. */
    public boolean isDropped() {
        return Atomics.acquireInt(bytes, RingLayout.DROPPED) != 0
                || bytes.get(I64, RingLayout.GENERATION) != region.generation()
                || isAdopted()
                || (watch != null && watch.isGone());
    }

    public String whyDropped() {
        return this + " has been dropped"
                + (Atomics.acquireInt(bytes, RingLayout.DROPPED) != 0 ? "" : ", moved or replaced");
    }

    /** Whether another target has taken the ring over, so that its new records are not for this reader. */
    boolean isAdopted() {
        long now = RingAdoption.targetOf(bytes);
        return now != target && now != 0 && target != 0;
    }

    boolean isHeld() {
        return Atomics.acquireInt(bytes, RingLayout.HELD) != 0;
    }

    void requireNotHeld() throws IOException {
        if (isHeld()) {
            throw new IOException(this + " is held, since it may have lost writes, as at power loss or in a copy of a"
                    + " busy directory: see rdmo status, check the ring, then run rdmo resume");
        }
    }

    void setDropped() {
        Atomics.releaseInt(bytes, RingLayout.DROPPED, 1);
        signal.ring();
    }

    ReaderStorage readerStorage(boolean writes) throws IOException {
        return ReaderStorage.open(region, writes);
    }

    /** Lasts as long as the ring is open. */
    Arena arena() {
        return arena;
    }

    /** Describes the process that holds the lock of the reader with no name. */
    String holder() {
        long plain = Atomics.acquireLong(bytes, RingLayout.PLAIN_READER_PID);
        return describeProcess(plain != 0 ? plain : Atomics.acquireLong(bytes, RingLayout.READER_PID));
    }

    static String describeProcess(long pid) {
        return pid > 0 && ProcessHandle.of(pid).isPresent()
                ? "process " + pid
                : "in another container, or forked by an earlier reader";
    }

    /** Whether any reader, named or not, is attached. */
    public boolean hasReader() throws IOException {
        try (ReaderStorage locks = readerStorage(false)) {
            return locks.isHeld(READER_LOCK, 1) || locks.isHeld(RingLayout.FIRST_SLOT_LOCK, ReaderTable.SLOTS);
        }
    }

    /** The bytes of the records that are not released, with their frames. */
    public long heldBytes() throws IOException {
        long head = head();
        long tail = tail();
        // A head that has moved meanwhile may be a lap behind that tail.
        if (head == head() && !RingLayout.isPossible(head, tail, capacity)) {
            throw damage("its head is " + head + " and its tail " + tail);
        }
        return Math.min(tail - head, capacity);
    }

    String whyNoRoom() throws IOException {
        boolean hasReader = hasReader();
        List<ReaderStatus> named;
        try {
            heldBytes();
            named = NamedReaders.list(this);
        } catch (IOException damaged) {
            return Failures.explain(damaged);
        }
        if (!named.isEmpty()) {
            return this + " is full" + describeWait(ReaderStatus.slowest(named));
        }
        return this + " is full, and "
                + (hasReader ? "waits for its reader (" + holder() + ") to release records" : "has no reader");
    }

    private static String describeWait(List<ReaderStatus> slowest) {
        String names = slowest.stream()
                .map(reader -> reader.name() + (reader.isAttached() ? "" : " (not attached)"))
                .collect(Collectors.joining(", "));
        return slowest.isEmpty() ? "" : ", and waits for reader" + (slowest.size() > 1 ? "s " : " ") + names;
    }

    public IOException damage(String fault) {
        return new IOException(this + " is damaged: " + fault + "; drop it, and make it again");
    }

    @Override
    public void close() {
        if (arena.scope().isAlive()) {
            arena.close();
        }
    }

    @Override
    public String toString() {
        return "ring " + region.name();
    }
}
