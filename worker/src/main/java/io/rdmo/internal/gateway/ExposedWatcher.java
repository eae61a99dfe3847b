package io.rdmo.internal.gateway;

import static io.rdmo.internal.memory.Layouts.I32;
import static io.rdmo.internal.memory.Layouts.I64;

import io.rdmo.internal.backend.RingFeed;
import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.memory.RingLayout;
import io.rdmo.internal.protocol.ReadRequest;
import io.rdmo.internal.protocol.RingFrames;
import io.rdmo.internal.store.StoredRegion;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;

/**
 * Copies the records of a ring that another host exposes, a run at a time. As on one host, a copy counts only if the
 * ring's claim, loaded after the copy, has not reached it. Once the watcher is open, the loss of the host's link is an
 * {@link UncheckedIOException}, since only a new watcher can go on. One thread uses a watcher.
 */
final class ExposedWatcher implements RingFeed {
    private final ExposedSource source;
    private final String ring;
    private final long capacity;
    private final Overtaken overtaken;
    private final long tailAtOpen;
    private MemorySegment copy = MemorySegment.NULL;
    private long copyStart;

    /** The position of the next frame. After a skipped end of a lap, or a gap, it is beyond {@link #position}. */
    private long cursor;

    private long position;
    private long released;
    private long frame;
    private MemorySegment payload = MemorySegment.NULL;

    /** Whether the source's last read found the tail at the cursor. */
    private boolean isCaughtUp;

    /** @param received the position to go on from, or {@link ReadRequest.Ring#FIRST} for the oldest record */
    ExposedWatcher(ExposedSource source, StoredRegion region, long received, Overtaken overtaken) throws IOException {
        this.source = source;
        this.overtaken = overtaken;
        ring = "ring " + region.name();
        capacity = RingLayout.capacity(region.size());
        cursor = received == ReadRequest.Ring.FIRST ? RingLayout.head(source.load(RingLayout.HEAD)) : received;
        position = cursor;
        released = cursor;
        tailAtOpen = source.load(RingLayout.TAIL);
    }

    @Override
    public boolean next() throws IOException {
        for (long needed = RingLayout.FRAME_BYTES; isCopied(needed) || fetch(needed); ) {
            long found = copy.get(I64, cursor - copyStart);
            needed = RingLayout.recordBytes(RingLayout.payloadBytes(found));
            if (found == RingLayout.SKIP) {
                cursor += capacity - cursor % capacity;
                needed = RingLayout.FRAME_BYTES;
            } else if (RingLayout.endpoint(found) == 0) {
                throw damage();
            } else if (isCopied(needed)) {
                frame = found;
                payload = copy.asSlice(cursor - copyStart + RingLayout.FRAME_BYTES, RingLayout.payloadBytes(found));
                cursor += needed;
                position = cursor;
                return true;
            }
        }
        return false;
    }

    private boolean isCopied(long length) {
        return cursor >= copyStart && cursor - copyStart <= copy.byteSize() - length;
    }

    /** Copies at least that many bytes from the cursor on, or a frame after a gap. Returns false at the tail. */
    private boolean fetch(long needed) throws IOException {
        if (isCaughtUp && !source.mayHaveChanged()) {
            return false;
        }
        for (long least = needed; ; least = RingLayout.FRAME_BYTES) {
            MemorySegment header = read(0, RingLayout.DATA);
            long tail = header.get(I64, RingLayout.TAIL);
            isCaughtUp = false;
            if (header.get(I32, RingLayout.HELD) != 0) {
                throw new IOException(ring + " is held: see rdmo status, check the ring, then run rdmo resume");
            } else if (tail == cursor) {
                isCaughtUp = true;
                return false;
            }
            long available = Math.min(tail - cursor, capacity - cursor % capacity);
            if (cursor < 0 || tail < cursor || cursor % Long.BYTES != 0 || available < least) {
                throw damage();
            }
            MemorySegment bytes = read(
                    RingLayout.DATA + cursor % capacity, Math.min(available, Math.max(least, RingFrames.RUN_BYTES)));
            if (load(RingLayout.CLAIM) - cursor <= capacity) {
                copy = bytes;
                copyStart = cursor;
                return true;
            }
            long head = RingLayout.head(load(RingLayout.HEAD));
            if (head <= cursor) {
                throw damage();
            }
            overtaken.between(cursor, head);
            cursor = head;
        }
    }

    private long load(long offset) {
        return read(offset, Long.BYTES).get(I64, 0);
    }

    private MemorySegment read(long offset, long length) {
        try {
            return source.copy(offset, length);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private IOException damage() {
        return new IOException(
                ring + " is damaged: there is no record at position " + cursor + "; drop it, and make it again");
    }

    @Override
    public boolean next(long timeoutNanos) throws IOException {
        if (next()) {
            return true;
        }
        source.await(RingLayout.TAIL, tail -> tail != cursor, new Deadline(System.nanoTime(), timeoutNanos));
        isCaughtUp = false;
        return next();
    }

    @Override
    public MemorySegment payload() {
        return payload;
    }

    @Override
    public long endpoint() {
        return RingLayout.endpoint(frame);
    }

    @Override
    public long position() {
        return position;
    }

    @Override
    public long tailAtOpen() {
        return tailAtOpen;
    }

    @Override
    public long released() {
        return released;
    }

    @Override
    public void release(long upTo) {
        released = Math.max(released, Math.min(upTo, position));
    }

    @Override
    public void close() {}
}
