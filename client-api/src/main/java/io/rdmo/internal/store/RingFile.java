package io.rdmo.internal.store;

import static io.rdmo.internal.memory.Layouts.I64;

import io.rdmo.internal.memory.Atomics;
import io.rdmo.internal.memory.RingLayout;
import io.rdmo.internal.os.LockFile;
import io.rdmo.internal.os.Signal;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A ring as its owner maps it. The lock on the first byte of its file is the reader's. Any thread may use it. */
public final class RingFile implements AutoCloseable {
    private static final long READER_LOCK = 0;

    /** The place of the ring's one reader. Close it once. */
    public interface Lock extends AutoCloseable {
        @Override
        void close();
    }

    private final Arena arena;
    private final StoredRegion region;
    private final MemorySegment bytes;
    private final MemorySegment readOnly;
    private final long capacity;
    private final Signal signal;

    /** An application's own memory, which has no file to lock. */
    private final @Nullable OwnMemory fileless;

    @SuppressWarnings("MustBeClosedChecker") // It owns the arena.
    public RingFile(StoredRegion region) throws IOException {
        this(region, Arena.ofShared());
    }

    /** One for the calling thread alone, whose closing then stops no other thread. */
    @SuppressWarnings("MustBeClosedChecker") // It owns the arena.
    public static RingFile confined(StoredRegion region) throws IOException {
        return new RingFile(region, Arena.ofConfined());
    }

    private RingFile(StoredRegion region, Arena arena) throws IOException {
        this.arena = arena;
        this.region = region;
        fileless = region.file().equals(StoredRegion.NO_FILE) ? region.own() : null;
        try {
            bytes = region.map(arena);
        } catch (IOException | RuntimeException e) {
            arena.close();
            throw e;
        }
        readOnly = bytes.asReadOnly();
        capacity = RingLayout.capacity(bytes.byteSize());
        signal = new Signal(bytes, RingLayout.SIGNAL);
    }

    public long capacity() {
        return capacity;
    }

    /** The whole file. */
    public MemorySegment bytes() {
        return readOnly;
    }

    /** Acquires every record below it. */
    public long tail() {
        return Atomics.acquireLong(bytes, RingLayout.TAIL);
    }

    long claim() {
        return Atomics.acquireLong(bytes, RingLayout.CLAIM);
    }

    public long head() {
        return Atomics.acquireLong(bytes, RingLayout.HEAD);
    }

    /** Gives the bytes below it back to the worker, which acquires this before it writes there. */
    public void setHead(long position) {
        Atomics.releaseLong(bytes, RingLayout.HEAD, position);
    }

    Signal signal() {
        return signal;
    }

    /** Whether it will never take another record. */
    public boolean isDropped() {
        return Atomics.acquireInt(bytes, RingLayout.DROPPED) != 0
                || bytes.get(I64, RingLayout.GENERATION) != region.generation();
    }

    void setDropped() {
        Atomics.releaseInt(bytes, RingLayout.DROPPED, 1);
        signal.ring();
    }

    /** Makes the caller the ring's one reader, until the lock is closed. */
    public Lock lockAsReader() throws IOException {
        Lock lock = tryLock();
        if (lock == null) {
            throw new IOException(this + " already has a reader (process " + readerPid() + ")");
        }
        Atomics.releaseLong(
                bytes, RingLayout.READER_PID, ProcessHandle.current().pid());
        return lock;
    }

    private @Nullable Lock tryLock() throws IOException {
        if (fileless != null) {
            return fileless.hasReader.compareAndSet(false, true) ? () -> fileless.hasReader.set(false) : null;
        }
        LockFile locks = LockFile.open(region.file());
        boolean locked = false;
        try {
            locked = locks.tryLock(READER_LOCK);
            return locked ? locks::close : null;
        } finally {
            if (!locked) {
                locks.close();
            }
        }
    }

    private long readerPid() {
        return Atomics.acquireLong(bytes, RingLayout.READER_PID);
    }

    public boolean hasReader() throws IOException {
        if (fileless != null) {
            return fileless.hasReader.get();
        }
        try (LockFile locks = LockFile.observe(region.file())) {
            return locks.isHeld(READER_LOCK);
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
        try {
            heldBytes();
        } catch (IOException damaged) {
            return Failures.explain(damaged);
        }
        return this + " is full, and "
                + (hasReader
                        ? "waits for its reader (process " + readerPid() + ") to release records"
                        : "has no reader");
    }

    IOException damage(String fault) {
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
