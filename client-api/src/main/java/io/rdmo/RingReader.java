package io.rdmo;

import org.jspecify.annotations.Nullable;
import java.util.concurrent.TimeUnit;
import io.rdmo.internal.backend.TargetBackend;
import io.rdmo.internal.store.ReaderSlot;
import io.rdmo.internal.store.RingCursor;
import io.rdmo.internal.store.RingFile;
import io.rdmo.internal.store.StoredRegion;
import io.rdmo.internal.store.Waits;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;

/**
 * A cursor that sees each record of a ring in place. A record stays in the ring, unchanged, until it is released. The
 * next reader, even after a crash, starts with the oldest unreleased record. Get a ring's one reader from {@link
 * Region#reader()}, or a named reader, which releases records only for itself, from {@link Region#reader(String)}. Only
 * one thread may use a reader at a time.
 *
 * {@snippet :
 * try (RingReader reader = events.reader()) {
 *     while (reader.next(Duration.ofSeconds(1))) {
 *         handle(reader.endpoint(), reader.payload());
 *         reader.release();
 *     }
 * }
 * }
 *
 * <p>To handle each record exactly once, store the {@link #position} in the same transaction as the results, and
 * release after the commit. On a restart, first pass the stored position to {@link #release(long)}.
 *
 * <p>A method throws {@link UnavailableException} if the ring's bytes are damaged or its target is held, and {@link
 * IllegalStateException} if the method needs the ring and the reader is closed.
 */
public final class RingReader implements AutoCloseable {
    private static final long RECLAIM_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final Rdmo rdmo;
    private final @Nullable String name;
    private final TargetBackend target;
    private final TargetBackend.Naming names;
    private final RingFile ring;
    private final RingCursor cursor;
    private final ReaderSlot slot;
    private long head;

    /** The head at the last call of {@link #wakeWorker}. */
    private long announced;

    /** Memory that this process exposes stays mapped, so nothing else would stop a reader that has been closed. */
    private volatile boolean closed;

    RingReader(Rdmo rdmo, TargetBackend target, StoredRegion region, @Nullable String name) throws IOException {
        this.rdmo = rdmo;
        this.name = name;
        this.target = target;
        names = target.endpointNames();
        ring = RingFile.forReading(region, target.identity());
        ReaderSlot locked = null;
        try {
            locked = new ReaderSlot(ring, name);
            cursor = new RingCursor(ring, locked.released());
        } catch (IOException | RuntimeException e) {
            if (locked != null) {
                locked.close();
            }
            ring.close();
            throw e;
        }
        slot = locked;
        head = cursor.position();
        announced = head;
    }

    /**
     * Moves to the next record and returns true, or returns false at once if there is no record yet.
     *
     * @throws RejectedException with {@link Status#UNKNOWN_REGION} if no record is left, and the ring has been dropped
     *     or its file removed, moved or replaced
     */
    public boolean next() {
        requireOpen();
        if (advance()) {
            return true;
        }
        slot.reclaim();
        wakeWorker();
        if (!ring.isDropped()) {
            return false;
        }
        if (advance()) {
            return true;
        }
        throw new RejectedException("read", Status.UNKNOWN_REGION, ring.whyDropped());
    }

    /** Moves to the next record, sleeping until one comes. Returns false at the timeout, or on an interrupt. */
    public boolean next(Duration timeout) {
        if (next()) {
            return true;
        }
        long left = Waits.nanos(timeout);
        boolean hasNews = cursor.await(Waits.SPIN_NANOS, Math.min(left, RECLAIM_NANOS));
        while (!hasNews && left > RECLAIM_NANOS && !Thread.currentThread().isInterrupted()) {
            slot.reclaim();
            left -= RECLAIM_NANOS;
            hasNews = cursor.await(0, Math.min(left, RECLAIM_NANOS));
        }
        return next();
    }

    private boolean advance() {
        try {
            boolean found = step(cursor);
            slot.give(cursor);
            return found;
        } catch (IOException e) {
            throw new UnavailableException(e);
        }
    }

    private boolean step(RingCursor moved) throws IOException {
        try {
            return moved.next();
        } catch (IOException seeminglyDamaged) {
            slot.requireNotRolledBack();
            throw seeminglyDamaged;
        }
    }

    /**
     * Returns a read-only, 8-byte-aligned view of the current record's payload. Use it only until the record is
     * released.
     *
     * @throws IllegalStateException if the cursor is on no record, or on one that is released
     */
    public MemorySegment payload() {
        requireRecord();
        return cursor.payload();
    }

    /**
     * Returns the name of the endpoint that pushed the current record. Returns {@code #} and a number instead if that
     * endpoint is gone and this reader never saw its name, or if it belonged to a target that had the ring earlier.
     *
     * @throws IllegalStateException if the cursor is on no record, or on one that is released
     */
    public String endpoint() {
        requireRecord();
        try {
            return names.of(cursor.endpoint());
        } catch (IOException e) {
            throw new UnavailableException(e);
        }
    }

    private void requireOpen() {
        if (closed) {
            throw new IllegalStateException(this + " is closed");
        }
    }

    private void requireRecord() {
        requireOpen();
        if (cursor.position() == head) {
            throw new IllegalStateException(this + " holds no record: call next");
        }
    }

    /**
     * Returns the current record's position: where the record ends, in bytes since the ring was created. Positions only
     * increase while the ring keeps its {@linkplain Region#generation generation}. Before the first call of {@link
     * #next}, returns the position of the last record released, or 0.
     */
    public long position() {
        return cursor.position();
    }

    /** Releases the current record and all earlier records, so that new records can use their space. */
    public void release() {
        requireOpen();
        setHead(cursor.position());
    }

    /**
     * Releases the record at that position and all earlier records. If the cursor has not reached that record, the
     * cursor skips past it. Passing a position that is already released changes nothing.
     *
     * @throws IllegalArgumentException if no record has that position, or if this reader has only just started and the
     *     position is beyond what any earlier reader was given. In the second case the ring was restored from a backup
     *     or recreated: forget the stored position, and continue from the oldest record
     */
    public void release(long position) {
        requireOpen();
        if (position <= head) {
            return;
        }
        if (position != cursor.position()) {
            slot.requireGiven(position);
            RingCursor probe = StoreCall.get(() -> new RingCursor(ring, head));
            if (!StoreCall.get(() -> moveTo(probe, position))) {
                throw new IllegalArgumentException(ring + " has no record at position " + position
                        + ": it holds those from " + head + " to " + ring.tail());
            }
            StoreCall.run(() -> {
                moveTo(cursor, position);
                slot.give(cursor);
            });
        }
        setHead(position);
    }

    private boolean moveTo(RingCursor moved, long position) throws IOException {
        boolean more = true;
        while (more && moved.position() < position) {
            more = step(moved);
        }
        return moved.position() == position;
    }

    private void setHead(long position) {
        slot.release(position);
        head = position;
        // A wake-up for each record would have the worker fill the ring one record at a time.
        if (head - announced >= ring.capacity() / 4) {
            wakeWorker();
        }
    }

    /** An optimisation only: a worker that waits for room in the ring also polls it. */
    private void wakeWorker() {
        if (announced != head && ring.tail() - announced > ring.capacity() / 2) {
            target.wakeWorker();
        }
        announced = head;
    }

    /** Unmaps the ring, and lets another reader open it. Records that were not released stay in the ring. */
    @Override
    public void close() {
        if (rdmo.forget(this)) {
            closed = true;
            try (slot;
                    ring) {
                slot.stopAt(cursor.position());
            }
        }
    }

    @Override
    public String toString() {
        return (name == null ? "the reader" : "reader " + name) + " of " + ring;
    }
}
