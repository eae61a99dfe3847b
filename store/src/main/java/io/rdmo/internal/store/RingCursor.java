package io.rdmo.internal.store;

import static io.rdmo.internal.memory.Layouts.I64;
import static io.rdmo.internal.memory.RingLayout.DATA;
import static io.rdmo.internal.memory.RingLayout.FRAME_BYTES;

import io.rdmo.internal.memory.RingLayout;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.function.BooleanSupplier;

/** Steps through a ring's records, trusting none of its bytes. One thread uses it. */
public final class RingCursor {
    private final RingFile ring;
    private final MemorySegment bytes;
    private final long capacity;
    private final BooleanSupplier hasNews = this::hasNews;
    private long position;

    /** The position's offset, from 0 through the capacity. Keeping the offset saves a division for each record. */
    private long offset;

    /** Reloaded only when the cursor reaches it, since the tail's cache line belongs to the worker. */
    private long tail;

    private long frame;

    /** Starts at the oldest record that the ring holds. */
    public RingCursor(RingFile ring) throws IOException {
        this(ring, ring.head());
    }

    /** Starts after the position up to which a reader has released records. */
    public RingCursor(RingFile ring, long head) throws IOException {
        this.ring = ring;
        bytes = ring.bytes();
        capacity = ring.capacity();
        startAt(head);
    }

    /** Goes to the ring's head. */
    public void rewind() throws IOException {
        startAt(ring.head());
    }

    private void startAt(long head) throws IOException {
        if (head < 0 || head % Long.BYTES != 0 || head > ring.tail()) {
            throw ring.damage("its head is " + head + " and its tail " + ring.tail());
        }
        position = head;
        offset = head % capacity;
        tail = head;
        frame = 0;
    }

    /** Moves to the next record, or returns false if there is none yet. */
    public boolean next() throws IOException {
        if (position == tail) {
            long loaded = ring.tail();
            ring.requireNotHeld();
            if (position == loaded || ring.isAdopted()) {
                return false;
            }
            // A tail over a lap ahead would pass old records off as new. The head is loaded last, as it only grows.
            long head = ring.head();
            if (loaded < position || loaded - head > capacity) {
                throw ring.damage("its head is " + head + " and its tail " + loaded);
            }
            tail = loaded;
        }
        long start = offset;
        long found = start == capacity ? RingLayout.SKIP : bytes.get(I64, DATA + start);
        if (found == RingLayout.SKIP) {
            start = 0;
            found = bytes.get(I64, DATA);
        }
        long end = start + RingLayout.recordBytes(RingLayout.payloadBytes(found));
        long after = position + end - offset + (start == offset ? 0 : capacity);
        if (end > capacity || after - tail > 0 || found == RingLayout.SKIP || RingLayout.endpoint(found) == 0) {
            tail = position;
            throw ring.damage("there is no record at position " + position);
        }
        frame = found;
        offset = end;
        position = after;
        return true;
    }

    /** Moves on over the records that directly follow the current one, and returns all of them in place. */
    public RingChunk.Run finishRun() {
        long first = offset - RingLayout.recordBytes(RingLayout.payloadBytes(frame));
        long origin = position - offset;
        long limit = Math.min(capacity, tail - origin);
        while (offset < limit && offset - first < RingChunk.RUN_BYTES) {
            long found = bytes.get(I64, DATA + offset);
            long end = offset + RingLayout.recordBytes(RingLayout.payloadBytes(found));
            if (end > limit || found == RingLayout.SKIP || RingLayout.endpoint(found) == 0) {
                // The next step goes to the next lap, or reports the damage.
                break;
            }
            frame = found;
            offset = end;
        }
        position = origin + offset;
        return new RingChunk.Run(origin + first, bytes.asSlice(DATA + first, offset - first));
    }

    /** Waits until the tail has moved, or the ring is held or dropped. Returns false at the timeout or an interrupt. */
    public boolean await(long spinNanos, long timeoutNanos) {
        return ring.signal().await(hasNews, spinNanos, timeoutNanos);
    }

    private boolean hasNews() {
        return ring.tail() != position || ring.isHeld() || ring.isDropped();
    }

    /** The position after the current record. */
    public long position() {
        return position;
    }

    /** The tail as the cursor last loaded it. */
    long tail() {
        return tail;
    }

    /** The id of the endpoint that pushed the current record, or 0 before the first record. */
    public long endpoint() {
        return RingLayout.endpoint(frame);
    }

    public MemorySegment payload() {
        int length = RingLayout.payloadBytes(frame);
        return bytes.asSlice(DATA + offset - RingLayout.recordBytes(length) + FRAME_BYTES, length);
    }
}
