package io.rdmo;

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
 * A ring's one reader: a cursor that sees each record in place. A record is held, and never changes, until it is
 * released. The next reader, after a crash too, starts with the oldest that is held. Get one from {@link Region#reader}.
 * One thread uses it at a time.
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
 * <p>To handle each record exactly once, store the {@link #position} in the same transaction as the results, release
 * after that, and begin with {@link #release(long)} of the stored position.
 *
 * <p>A method throws {@link UnavailableException} if the ring's bytes are damaged or its target is held, and {@link
 * IllegalStateException} if it needs the ring and the reader is closed.
 */
public final class RingReader implements AutoCloseable {
    private final Rdmo rdmo;
    private final TargetBackend target;
    private final TargetBackend.Naming names;
    private final RingFile ring;
    private final RingCursor cursor;
    private final ReaderSlot slot;
    private long head;

    /** The head when the worker last had the chance to be woken. */
    private long announced;

    /** Memory that this process exposes stays mapped, so nothing else would stop a reader that has been closed. */
    private volatile boolean closed;

    RingReader(Rdmo rdmo, TargetBackend target, StoredRegion region) throws IOException {
        this.rdmo = rdmo;
        this.target = target;
        names = target.endpointNames();
        ring = RingFile.forReading(region, target.identity());
        ReaderSlot locked = null;
        try {
            locked = new ReaderSlot(ring);
            cursor = new RingCursor(ring);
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
     * Moves to the next record, or returns false at once if there is none yet.
     *
     * @throws RejectedException with {@link Status#UNKNOWN_REGION} if there is none, and the ring has been dropped, or its
     *     file removed, moved or replaced
     */
    public boolean next() {
        requireOpen();
        if (advance()) {
            return true;
        }
        wakeWorker();
        if (!ring.isDropped()) {
            return false;
        }
        if (advance()) {
            return true;
        }
        throw new RejectedException("read", Status.UNKNOWN_REGION, ring.whyDropped());
    }

    /** Moves to the next record, and sleeps until there is one. Returns false at the timeout, or if the thread is interrupted. */
    public boolean next(Duration timeout) {
        if (next()) {
            return true;
        }
        cursor.await(Waits.SPIN_NANOS, Waits.nanos(timeout));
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
     * A read-only view of the record's bytes in the ring, which start at a multiple of 8. Use it only until the record
     * is released.
     *
     * @throws IllegalStateException if the cursor is on no record, or on one that is released
     */
    public MemorySegment payload() {
        requireRecord();
        return cursor.payload();
    }

    /**
     * The name of the endpoint that pushed the record. If that is gone and this reader never met it, or if it belonged
     * to a target that had the ring before this one, {@code #} and a number.
     *
     * @throws IllegalStateException as {@link #payload} does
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
            throw new IllegalStateException("the reader of " + ring + " holds no record: call next");
        }
    }

    /**
     * The record's position: where it ends, in bytes since the ring was made. Each record's is greater than the last's,
     * for as long as the ring keeps its {@linkplain Region#generation generation}. Before the first call of {@link
     * #next} it is that of the last record released, or 0.
     */
    public long position() {
        return cursor.position();
    }

    /** Releases this record and all before it, so that their space can take new ones. */
    public void release() {
        requireOpen();
        setHead(cursor.position());
    }

    /**
     * Releases the record at that position and all before it. If the cursor has not reached it, it goes on after it. A
     * position that is released already changes nothing.
     *
     * @throws IllegalArgumentException if no record of the ring has that position, or if this reader has only begun and
     *     the position is beyond what any earlier reader was given. Then the ring has been restored from a backup or made
     *     again: forget the stored position, and read on from the oldest record
     */
    public void release(long position) {
        requireOpen();
        if (position <= head) {
            return;
        }
        if (position != cursor.position()) {
            slot.requireGiven(position);
            RingCursor probe = StoreCall.get(() -> new RingCursor(ring));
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
        ring.setHead(position);
        head = position;
        // A wake-up for each record would have the worker fill the ring one record at a time.
        if (head - announced >= ring.capacity() / 4) {
            wakeWorker();
        }
    }

    /** Only spares a worker that waits for room the rest of its nap. */
    private void wakeWorker() {
        if (announced != head && ring.tail() - announced > ring.capacity() / 2) {
            target.wakeWorker();
        }
        announced = head;
    }

    /** Lets another reader open the ring, and unmaps it. Records that were not released stay. */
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
        return "the reader of " + ring;
    }
}
