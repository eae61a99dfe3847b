package io.rdmo.internal.resp;

import io.rdmo.RdmoException;
import io.rdmo.Region;
import io.rdmo.RingReader;
import java.time.Duration;

/**
 * A named reader that is open for RESP clients. Each read says where it starts, so it can be resent, on any connection.
 * A reader only moves forward, so it is opened again for a read that starts earlier. The holder of the lock uses it.
 */
final class ReaderCursor extends OpenSet.Member {
    /** An answer ends with the record that takes it past this. */
    private static final int ANSWER_BYTES = 1 << 20;

    /** About what a record's position and endpoint add to an answer. */
    private static final int FRAMING_BYTES = 64;

    record Key(Name ring, String reader) {}

    private final Regions regions;
    private final Key key;
    private final Region ring;
    private RingReader reader;
    private long released;
    private boolean hasFailed;

    ReaderCursor(Regions regions, Key key) {
        this.regions = regions;
        this.key = key;
        ring = regions.find(key.ring.name());
        reader = ring.reader(key.reader);
        released = reader.position();
    }

    /** Writes the unreleased records after that position, and returns how many. It waits only for the first. */
    int read(long after, int most, Duration wait, Replies out) {
        seek(after);
        int count = 0;
        while (count < most && out.bytes() < ANSWER_BYTES && (count == 0 ? nextWithin(wait) : nextAtOnce())) {
            if (!out.tryReserve(FRAMING_BYTES + reader.payload().byteSize())) {
                if (count > 0) {
                    break;
                }
                throw RespError.noRoomForAnswer();
            }
            out.array(3);
            out.integer(reader.position());
            out.bulk(reader.endpoint());
            out.bulk(reader.payload());
            count++;
        }
        return count;
    }

    private boolean nextWithin(Duration wait) {
        return wait.isZero() ? reader.next() : reader.next(wait);
    }

    /** The records before the end of a dropped ring, or before damage, are answered. The next read gets the error. */
    private boolean nextAtOnce() {
        try {
            return reader.next();
        } catch (RdmoException e) {
            return false;
        }
    }

    private void seek(long after) {
        if (reader.position() > Math.max(after, released)) {
            reader.close();
            reader = ring.reader(key.reader);
            released = reader.position();
        }
        // Stepping there would pass over unseen records, if the position is from a ring that has been made again.
        reader.skipTo(after);
    }

    /** Returns how far the reader has released. */
    long release(long position) {
        reader.release(position);
        released = Math.max(released, position);
        return released;
    }

    void fail() {
        hasFailed = true;
    }

    @Override
    boolean isStale() {
        try {
            return hasFailed
                    || regions.isGone()
                    || !regions.find(key.ring.name()).equals(ring);
        } catch (RdmoException dropped) {
            return true;
        }
    }

    @Override
    void close() {
        reader.close();
    }
}
