package io.rdmo;

import static io.rdmo.RepeatedCalls.NO_REPEAT;

import io.rdmo.internal.backend.BatchSink;
import io.rdmo.internal.endpoint.EndpointSession;
import io.rdmo.internal.endpoint.SharedSession;
import io.rdmo.internal.memory.RingLayout;
import io.rdmo.internal.ops.AddOp;
import io.rdmo.internal.ops.PushOp;
import io.rdmo.internal.ops.ScatterWriter;
import io.rdmo.internal.request.BatchWriter;
import io.rdmo.internal.request.Refusal;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The ops. On an {@link Endpoint} each is enqueued when its call returns; on a {@link Batch}, when that is committed.
 *
 * <p>Each returns the request's sequence, by which a {@link RefusedException} names it. The caller may reuse a
 * payload once the call returns. A call that throws {@link RejectedException} or {@link UnavailableException} has added
 * nothing. After an {@link UnknownOutcomeException} the endpoint is closed, and opening it again shows what was enqueued.
 * One that names a region of another target throws {@link IllegalArgumentException}.
 */
public abstract sealed class Requests permits Endpoint, Batch {
    /** What a call through {@link Endpoint#ifRoom} returns in place of a sequence, if the backlog has no room for it. */
    public static final long FULL = SharedSession.FULL;

    final EndpointSession session;
    final BatchWriter writer;
    final Target target;

    /** Null unless the endpoint is shared. A subclass for that would make the calls below megamorphic for everyone. */
    final @Nullable SharedSession shared;

    /** Null unless this is an endpoint of one thread, whose queue is on this host. */
    final @Nullable RepeatedCalls repeats;

    Requests(
            Target target,
            EndpointSession session,
            BatchWriter writer,
            @Nullable SharedSession shared,
            @Nullable RepeatedCalls repeats) {
        this.repeats = repeats;
        this.session = session;
        this.writer = writer;
        this.target = target;
        this.shared = shared;
    }

    /** Makes sure that this thread may add a request of that length. Returns false if it is to be turned away for room. */
    abstract boolean enter(long bytes);

    /** Follows a request's addition, and returns its sequence. */
    abstract long added();

    abstract void addFence();

    abstract long enqueueFlush();

    abstract void flushAndWait(Duration timeout);

    abstract RuntimeException failWrite(InternalError fault);

    /** Returns whether the payload can stay where it is until {@link #added} returns. */
    abstract boolean lend(MemorySegment payload, int place);

    /** Follows an {@link #enter} that returned true, whatever happened. */
    abstract void exit();

    /**
     * Copies the payload into the pointer's slice at the pointer's value, then advances the pointer by its length. A
     * reader that sees the pointer advanced sees the payload.
     */
    public final long append(Pointer pointer, byte[] payload) {
        return append(pointer, payload, 0, payload.length);
    }

    /** Appends {@code length} bytes from {@code start} in the array. */
    public final long append(Pointer pointer, byte[] payload, int start, int length) {
        Objects.checkFromIndexSize(start, length, payload.length);
        long sequence = repeats == null ? NO_REPEAT : repeats.append(pointer, payload, start, length);
        return sequence != NO_REPEAT ? sequence : appendToBatch(pointer, payload, start, length);
    }

    private long appendToBatch(Pointer pointer, byte[] payload, int start, int length) {
        if (!enter(length)) {
            return FULL;
        }
        try {
            if (!target.isSame(pointer.target) || !writer.tryAddItem(pointer.operands, payload, start, length)) {
                int place = place(pointer, length);
                writer.put(place, payload, start, length);
                writer.addItem(pointer.operands, length);
            }
            return added();
        } catch (InternalError fault) {
            throw failWrite(fault);
        } finally {
            exit();
        }
    }

    /** Appends the buffer's remaining bytes, and leaves its position as it is. */
    public final long append(Pointer pointer, ByteBuffer payload) {
        if (payload.isDirect() && payload.remaining() >= BatchSink.SMALLEST_LOAN_BYTES) {
            return append(pointer, MemorySegment.ofBuffer(payload));
        }
        if (!enter(payload.remaining())) {
            return FULL;
        }
        try {
            int length = payload.remaining();
            int place = place(pointer, length);
            writer.put(place, payload);
            writer.addItem(pointer.operands, length);
            return added();
        } catch (InternalError fault) {
            throw failWrite(fault);
        } finally {
            exit();
        }
    }

    /** Appends the whole segment. */
    public final long append(Pointer pointer, MemorySegment payload) {
        if (!enter(payload.byteSize())) {
            return FULL;
        }
        try {
            int place = place(pointer, payload.byteSize());
            take(payload, place);
            writer.addItem(pointer.operands, (int) payload.byteSize());
            return added();
        } catch (InternalError fault) {
            throw failWrite(fault);
        } finally {
            exit();
        }
    }

    private void take(MemorySegment payload, int place) {
        if (!lend(payload, place)) {
            writer.put(place, payload);
        }
    }

    private int place(Pointer pointer, long length) {
        target.requireSame(pointer.target);
        if (writer.extendsRun(pointer.operands, length)) {
            return writer.length();
        }
        reject("append", writer.checkRoom(length, 0));
        return writer.placeItem(pointer.operands, (int) length);
    }

    /** Copies each entry to its region and offset. The scatter is left as it is. */
    public final long scatter(Scatter scatter) {
        if (!enter(scatter.entries.length())) {
            return FULL;
        }
        try {
            if (scatter.target != null) {
                target.requireSame(scatter.target);
            }
            ScatterWriter entries = scatter.entries;
            reject("scatter", writer.checkRoom(entries.payloadBytes(), entries.length() - entries.payloadBytes()));
            entries.addTo(writer);
            return added();
        } catch (InternalError fault) {
            throw failWrite(fault);
        } finally {
            exit();
        }
    }

    /**
     * Adds one record to a ring. While the ring has no room for it, this endpoint's requests wait in its queue.
     *
     * @throws RejectedException with {@link Status#TOO_LARGE} if the ring could never take it
     */
    public final long push(Region ring, byte[] payload) {
        return push(ring, payload, 0, payload.length);
    }

    /** Pushes {@code length} bytes from {@code start} in the array. */
    public final long push(Region ring, byte[] payload, int start, int length) {
        Objects.checkFromIndexSize(start, length, payload.length);
        long sequence = repeats == null ? NO_REPEAT : repeats.push(ring, payload, start, length);
        return sequence != NO_REPEAT ? sequence : pushToBatch(ring, payload, start, length);
    }

    private long pushToBatch(Region ring, byte[] payload, int start, int length) {
        if (!enter(RingLayout.recordBytes(length))) {
            return FULL;
        }
        try {
            int place = frame(ring, length);
            writer.put(place, payload, start, length);
            PushOp.add(writer, ring.pushes, length);
            return added();
        } catch (InternalError fault) {
            throw failWrite(fault);
        } finally {
            exit();
        }
    }

    /** Pushes the buffer's remaining bytes, and leaves its position as it is. */
    public final long push(Region ring, ByteBuffer payload) {
        if (payload.isDirect() && payload.remaining() >= BatchSink.SMALLEST_LOAN_BYTES) {
            return push(ring, MemorySegment.ofBuffer(payload));
        }
        if (!enter(RingLayout.recordBytes(payload.remaining()))) {
            return FULL;
        }
        try {
            int length = payload.remaining();
            int place = frame(ring, length);
            writer.put(place, payload);
            PushOp.add(writer, ring.pushes, length);
            return added();
        } catch (InternalError fault) {
            throw failWrite(fault);
        } finally {
            exit();
        }
    }

    /** Pushes the whole segment. */
    public final long push(Region ring, MemorySegment payload) {
        if (!enter(RingLayout.recordBytes(payload.byteSize()))) {
            return FULL;
        }
        try {
            int place = frame(ring, payload.byteSize());
            take(payload, place);
            PushOp.add(writer, ring.pushes, (int) payload.byteSize());
            return added();
        } catch (InternalError fault) {
            throw failWrite(fault);
        } finally {
            exit();
        }
    }

    private int frame(Region ring, long length) {
        long recordBytes = RingLayout.recordBytes(length);
        int place = writer.length();
        target.requireSame(ring.target);
        if (!writer.extendsRun(ring.pushes, recordBytes)) {
            ring.reject("push", Refusal.checkRecord(ring.shape, length));
            reject("push", writer.checkRoom(length, (int) (recordBytes - length)));
            place = writer.placeItem(ring.pushes, (int) recordBytes);
        }
        return PushOp.frame(writer, place, session.id, (int) length);
    }

    /**
     * Adds to the little-endian 64-bit word at that offset, wrapping round. {@link Region#counter} reads it.
     *
     * @throws RejectedException if the word is outside the region, or its offset is not a multiple of 8
     */
    public final long add(Region region, long offset, long value) {
        long sequence = repeats == null ? NO_REPEAT : repeats.add(region, offset, value);
        return sequence != NO_REPEAT ? sequence : addToBatch(region, offset, value);
    }

    private long addToBatch(Region region, long offset, long value) {
        if (!enter(2 * Long.BYTES)) {
            return FULL;
        }
        try {
            target.requireSame(region.target);
            region.reject("add", Refusal.checkWord(region.shape, offset));
            reject("add", AddOp.write(writer, region.adds, offset, value));
            return added();
        } catch (InternalError fault) {
            throw failWrite(fault);
        } finally {
            exit();
        }
    }

    private static void reject(String op, @Nullable Refusal refusal) {
        if (refusal != null) {
            throw new RejectedException(op, refusal, Integer::toString);
        }
    }

    /**
     * Fences the next request: it starts only when all earlier requests of this endpoint are visible. If one of them
     * was refused, and no flush had reported that when the fenced request was enqueued, it is refused too. So a flag
     * that says "done" never follows missing data.
     *
     * <p>Neither a flush nor a call that throws uses the fence up. A discarded batch takes only its own fences with it.
     *
     * @return this, as in {@code out.fence().scatter(done)}
     */
    public final Requests fence() {
        addFence();
        return this;
    }

    /**
     * Enqueues a flush, after the rest of the batch if this is one, for {@link Endpoint#awaitFlush} to wait for.
     *
     * @throws UnavailableException if nothing could be enqueued
     * @throws UnknownOutcomeException if it is not known whether anything was
     */
    public final long startFlush() {
        return enqueueFlush();
    }

    /**
     * Enqueues a flush, after the rest of the batch if this is one, and waits until every earlier request of the
     * endpoint is visible in the target's memory or was refused.
     *
     * @throws RefusedException if any was refused. Refusals stand, across crashes, until a flush has thrown them
     * @throws PendingException if all was enqueued, but the answer did not come in time
     * @throws UnavailableException if nothing of this call could be enqueued; earlier requests are not affected
     * @throws UnknownOutcomeException if it is not known what was enqueued, or no answer can come any more
     */
    public final void flush(Duration timeout) {
        flushAndWait(Objects.requireNonNull(timeout));
    }
}
