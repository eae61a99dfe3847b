package io.rdmo.internal.backend;

import io.rdmo.internal.store.Names;
import io.rdmo.internal.store.ReaderSlot;
import io.rdmo.internal.store.RingChunk;
import io.rdmo.internal.store.RingCursor;
import io.rdmo.internal.store.RingFile;
import io.rdmo.internal.store.StoredRegion;
import io.rdmo.internal.store.Waits;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Holds a reader's place in a ring on this host, and gives each record in place. */
public final class MappedConsumer implements RingFeed, ChunkSource {
    private static final long RECLAIM_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final TargetBackend target;
    private final RingFile ring;
    private final RingCursor cursor;
    private final ReaderSlot slot;
    private final long tailAtOpen;
    private long head;
    /** The head at the last call of {@link #wakeWorker}. */
    private long announced;

    /** @param name null for the one reader of a ring that has no named readers */
    public MappedConsumer(TargetBackend target, StoredRegion region, @Nullable String name) throws IOException {
        this.target = target;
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
        tailAtOpen = ring.tail();
    }

    /**
     * Opens the reader for a client, and goes on after what the client has received over earlier connections.
     *
     * @param name empty for the reader with no name
     * @param mayHaveReleased the furthest release that the client has asked for
     */
    public static MappedConsumer resume(
            TargetBackend target, StoredRegion region, String name, long received, long mayHaveReleased)
            throws IOException {
        MappedConsumer consumer =
                new MappedConsumer(target, region, name.isEmpty() ? null : Names.check("reader", name));
        try {
            if (received != FIRST && consumer.head > mayHaveReleased) {
                throw new IllegalArgumentException("another reader has released the records of " + consumer.ring
                        + " up to position " + consumer.head + " while this reader was out of reach: close"
                        + " this reader, and open it again");
            } else if (received > consumer.head) {
                consumer.skipTo(received);
            }
            return consumer;
        } catch (IOException | RuntimeException | InternalError e) {
            consumer.close();
            throw e;
        }
    }

    /** The run is a view of the ring, since nothing overwrites it before its release. */
    @Override
    public @Nullable RingChunk nextChunk() throws IOException {
        if (!next()) {
            return null;
        }
        RingChunk.Run run = cursor.finishRun();
        slot.give(cursor);
        return run;
    }

    @Override
    public boolean next() throws IOException {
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
        throw new Dropped(ring.whyDropped());
    }

    @Override
    public boolean next(long timeoutNanos) throws IOException {
        if (next()) {
            return true;
        }
        long left = timeoutNanos;
        boolean hasNews = cursor.await(Waits.SPIN_NANOS, Math.min(left, RECLAIM_NANOS));
        while (!hasNews && left > RECLAIM_NANOS && !Thread.currentThread().isInterrupted()) {
            slot.reclaim();
            left -= RECLAIM_NANOS;
            hasNews = cursor.await(0, Math.min(left, RECLAIM_NANOS));
        }
        return next();
    }

    private boolean advance() throws IOException {
        boolean found = step(cursor);
        slot.give(cursor);
        return found;
    }

    private boolean step(RingCursor moved) throws IOException {
        try {
            return moved.next();
        } catch (IOException seeminglyDamaged) {
            slot.requireNotRolledBack();
            throw seeminglyDamaged;
        }
    }

    @Override
    public MemorySegment payload() {
        return cursor.payload();
    }

    @Override
    public long endpoint() {
        return cursor.endpoint();
    }

    @Override
    public long position() {
        return cursor.position();
    }

    @Override
    public long tailAtOpen() {
        return tailAtOpen;
    }

    @Override
    public long released() {
        return head;
    }

    @Override
    public void release(long position) throws IOException {
        if (position <= head) {
            return;
        }
        if (position != cursor.position()) {
            skipTo(position);
        }
        slot.release(position);
        head = position;
        // A wake-up for each record would have the worker fill the ring one record at a time.
        if (head - announced >= ring.capacity() / 4) {
            wakeWorker();
        }
    }

    /** Checks that an unreleased record has that position, and moves to that record unless the cursor is beyond it. */
    @Override
    public void skipTo(long position) throws IOException {
        requireRecordAt(position);
        moveTo(cursor, position);
        slot.give(cursor);
    }

    @Override
    public void requireRecordAt(long position) throws IOException {
        slot.requireGiven(position);
        if (!moveTo(new RingCursor(ring, head), position)) {
            throw new IllegalArgumentException(ring + " has no record at position " + position
                    + ": it holds those from " + head + " to " + ring.tail());
        }
    }

    private boolean moveTo(RingCursor moved, long position) throws IOException {
        boolean more = true;
        while (more && moved.position() < position) {
            more = step(moved);
        }
        return moved.position() == position;
    }

    /** An optimisation only: a worker that waits for room in the ring also polls it. */
    private void wakeWorker() {
        if (announced != head && ring.tail() - announced > ring.capacity() / 2) {
            target.wakeWorker();
        }
        announced = head;
    }

    @Override
    public void close() {
        closeAt(cursor.position());
    }

    @Override
    public void closeAt(long seen) {
        try (slot;
                ring) {
            slot.stopAt(Math.clamp(seen, head, cursor.position()));
        }
    }
}
