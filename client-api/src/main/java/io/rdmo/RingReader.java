package io.rdmo;

import io.rdmo.internal.backend.RingFeed;
import io.rdmo.internal.backend.TargetBackend;
import io.rdmo.internal.backend.UnknownOutcome;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.StoredRegion;
import io.rdmo.internal.store.Waits;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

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
 * <p>A reader works from any host that is connected to the worker. It then has a connection and a daemon thread, which
 * receives records ahead of the cursor, sends each release within about a millisecond, and reconnects by itself. It
 * sees each record once, unless another reader has taken its place meanwhile, in which case {@link #next} throws.
 *
 * <p>A method throws {@link UnavailableException} if the ring's bytes are damaged or its target is held, and {@link
 * IllegalStateException} if the method needs the ring and the reader is closed.
 */
public final class RingReader implements AutoCloseable {
    private final Rdmo rdmo;
    private final String description;
    private final TargetBackend.Naming names;
    private final RingFeed feed;
    /** Memory that this process exposes stays mapped, so nothing else would stop a reader that has been closed. */
    private volatile boolean closed;

    RingReader(Rdmo rdmo, TargetBackend target, StoredRegion region, @Nullable String name) throws IOException {
        this.rdmo = rdmo;
        description = (name == null ? "the reader" : "reader " + name) + " of ring " + region.name();
        names = target.endpointNames();
        feed = target.consume(region, name);
    }

    /**
     * Moves to the next record and returns true, or returns false at once if there is no record yet. A remote reader
     * asks the worker before it returns false, and throws {@link UnavailableException} if no answer comes in time.
     *
     * @throws RejectedException with {@link Status#UNKNOWN_REGION} if no record is left, and the ring has been dropped
     *     or its file removed, moved or replaced
     */
    public boolean next() {
        requireOpen();
        try {
            return feed.next();
        } catch (IOException e) {
            throw failure(e);
        }
    }

    /**
     * Moves to the next record, sleeping until one comes. Returns false at the timeout, or on an interrupt. A worker
     * that is down or out of reach is no error: no record comes until it is back.
     */
    public boolean next(Duration timeout) {
        requireOpen();
        try {
            return feed.next(Waits.nanos(timeout));
        } catch (IOException e) {
            throw failure(e);
        }
    }

    private static RdmoException failure(IOException cause) {
        return switch (cause) {
            case RingFeed.Dropped _ -> new RejectedException("read", Status.UNKNOWN_REGION, Failures.explain(cause));
            case UnknownOutcome unknown -> new UnknownOutcomeException(unknown);
            default -> new UnavailableException(cause);
        };
    }

    /**
     * Returns a read-only, 8-byte-aligned view of the current record's payload. Use it only until the record is
     * released.
     *
     * @throws IllegalStateException if the cursor is on no record, or on one that is released
     */
    public MemorySegment payload() {
        requireRecord();
        return feed.payload();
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
            return names.of(feed.endpoint());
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
        if (feed.position() == feed.released()) {
            throw new IllegalStateException(this + " holds no record: call next");
        }
    }

    /**
     * Returns the current record's position: where the record ends, in bytes since the ring was created. Positions only
     * increase while the ring keeps its {@linkplain Region#generation generation}. Before the first call of {@link
     * #next}, returns the position of the last record released, or 0.
     */
    public long position() {
        return feed.position();
    }

    /**
     * Moves to the record at that position, as {@link #release(long)} does, but releases nothing. Does nothing if the
     * cursor is there already, or beyond. A remote reader receives the records that it skips.
     *
     * @throws IllegalArgumentException as {@link #release(long)} does, and then the cursor has not moved
     */
    public void skipTo(long position) {
        requireOpen();
        try {
            if (position > feed.position()) {
                feed.skipTo(position);
            }
        } catch (IOException e) {
            throw failure(e);
        }
    }

    /** Releases the current record and all earlier records, so that new records can use their space. */
    public void release() {
        release(feed.position());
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
        try {
            feed.release(position);
        } catch (IOException e) {
            throw failure(e);
        }
    }

    /**
     * Lets another reader open the ring. Records that were not released stay in the ring.
     *
     * @throws UnknownOutcomeException if a remote worker has not confirmed the last release in time. The reader is
     *     closed all the same, and the next reader may see those records again
     */
    @Override
    public void close() {
        if (rdmo.forget(this)) {
            closed = true;
            StoreCall.run(feed::close);
        }
    }

    @Override
    public String toString() {
        return description;
    }
}
