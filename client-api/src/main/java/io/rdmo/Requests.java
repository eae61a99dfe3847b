package io.rdmo;

import static io.rdmo.RepeatedCalls.NO_REPEAT;

import io.rdmo.internal.backend.BatchSink;
import io.rdmo.internal.endpoint.AskedResults;
import io.rdmo.internal.endpoint.EndpointSession;
import io.rdmo.internal.endpoint.FlushTerms;
import io.rdmo.internal.endpoint.PendingResult;
import io.rdmo.internal.endpoint.SharedSession;
import io.rdmo.internal.memory.Layouts;
import io.rdmo.internal.memory.RingLayout;
import io.rdmo.internal.ops.AddOp;
import io.rdmo.internal.ops.PushOp;
import io.rdmo.internal.ops.ScatterWriter;
import io.rdmo.internal.request.BatchWriter;
import io.rdmo.internal.request.Condition;
import io.rdmo.internal.request.Refusal;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The ops. An {@link Endpoint} enqueues each request before the call returns; a {@link Batch}, when it is committed.
 *
 * <p>Each op returns the request's sequence, which identifies the request in a {@link RefusedException}. The caller may
 * reuse a payload once the call returns. A call that throws {@link RejectedException} or {@link UnavailableException}
 * has added nothing. After an {@link UnknownOutcomeException} the endpoint is closed; open it again to see what was
 * enqueued. A call that names a region of another target throws {@link IllegalArgumentException}.
 */
public abstract sealed class Requests permits Endpoint, Batch {
    /** Returned in place of a sequence by a call through {@link Endpoint#ifRoom}, if the backlog has no room. */
    public static final long FULL = SharedSession.FULL;

    final EndpointSession session;
    final BatchWriter writer;
    final Target target;

    /** Null unless the endpoint is shared. A third subclass would make the calls below megamorphic for everyone. */
    final @Nullable SharedSession shared;

    /** Null for a batch, a conditional view and a remote endpoint. */
    final @Nullable RepeatedCalls repeats;
    /** Null except in the view that {@link #when} returns. */
    final @Nullable Condition condition;

    Requests(
            Target target,
            EndpointSession session,
            BatchWriter writer,
            @Nullable SharedSession shared,
            @Nullable RepeatedCalls repeats,
            @Nullable Condition condition) {
        this.condition = condition;
        this.repeats = repeats;
        this.session = session;
        this.writer = writer;
        this.target = target;
        this.shared = shared;
    }

    /**
     * Checks that this thread may add a request of that length. Returns false if the call must return {@link #FULL}.
     */
    abstract boolean enter(long bytes);

    /** Called after a request is written to the batch. Returns the request's sequence. */
    abstract long added();

    abstract void addFence();

    abstract long enqueueFlush(@Nullable FlushTerms terms);

    abstract Requests withCondition(Condition added);

    /** Whether a call waits for room, and does not return {@link #FULL}. */
    abstract boolean waitsForRoom();

    /**
     * Takes a shortcut for an append that continues a run, or returns {@link RepeatedCalls#NO_REPEAT} having done
     * nothing. It keeps {@link #append(Pointer, byte[], int, int)} small enough for the JIT to inline in a caller's loop.
     */
    abstract long repeatAppend(Pointer pointer, byte[] payload, int start, int length);

    /** Takes a shortcut for an add that continues a run of adds with results, or returns null having done nothing. */
    abstract @Nullable PendingResult repeatAskingAdd(Region region, long offset, long value);

    /** The results that the requests in {@link #writer} ask for. */
    abstract AskedResults asked();

    abstract void flushAndWait(Duration timeout, @Nullable FlushTerms terms);

    abstract RuntimeException failWrite(InternalError fault);

    /** Returns whether the payload can stay in the caller's memory, uncopied, until {@link #added} returns. */
    abstract boolean lend(MemorySegment payload, int place);

    /** Must be called after every {@link #enter} that returned true, even if the call fails. */
    abstract void exit();

    /**
     * Copies the payload into the pointer's slice at the pointer's value, then advances the pointer by the payload's
     * length. A reader that sees the pointer advanced sees the payload.
     */
    public final long append(Pointer pointer, byte[] payload) {
        return append(pointer, payload, 0, payload.length);
    }

    /** Appends {@code length} bytes from {@code start} in the array, as {@link #append(Pointer, byte[])} does. */
    public final long append(Pointer pointer, byte[] payload, int start, int length) {
        Objects.checkFromIndexSize(start, length, payload.length);
        long sequence = repeatAppend(pointer, payload, start, length);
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

    /** Appends the buffer's remaining bytes, as {@link #append(Pointer, byte[])} does. The position is unchanged. */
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

    /** Appends the whole segment, as {@link #append(Pointer, byte[])} does. */
    public final long append(Pointer pointer, MemorySegment payload) {
        if (!enter(payload.byteSize())) {
            return FULL;
        }
        try {
            writeAppend(pointer, payload);
            return added();
        } catch (InternalError fault) {
            throw failWrite(fault);
        } finally {
            exit();
        }
    }

    final void writeAppend(Pointer pointer, MemorySegment payload) {
        take(payload, place(pointer, payload.byteSize()));
        writer.addItem(pointer.operands, (int) payload.byteSize());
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

    /** Copies each entry of the scatter to its region and offset, all or none. The scatter object is unchanged. */
    public final long scatter(Scatter scatter) {
        if (!enter(scatter.entries.length())) {
            return FULL;
        }
        try {
            writeScatter(scatter);
            return added();
        } catch (InternalError fault) {
            throw failWrite(fault);
        } finally {
            exit();
        }
    }

    final void writeScatter(Scatter scatter) {
        if (scatter.target != null) {
            target.requireSame(scatter.target);
        }
        ScatterWriter entries = scatter.entries;
        reject("scatter", writer.checkRoom(entries.payloadBytes(), entries.length() - entries.payloadBytes()));
        entries.addTo(writer);
    }

    /**
     * Adds one record to a ring. While the ring has no room for the record, this endpoint's requests wait in the queue.
     *
     * @throws RejectedException with {@link Status#TOO_LARGE} if the ring could never hold the record
     */
    public final long push(Region ring, byte[] payload) {
        return push(ring, payload, 0, payload.length);
    }

    /** Pushes {@code length} bytes from {@code start} in the array, as {@link #push(Region, byte[])} does. */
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

    /** Pushes the buffer's remaining bytes, as {@link #push(Region, byte[])} does. The position is unchanged. */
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

    /** Pushes the whole segment as one record, as {@link #push(Region, byte[])} does. */
    public final long push(Region ring, MemorySegment payload) {
        if (!enter(RingLayout.recordBytes(payload.byteSize()))) {
            return FULL;
        }
        try {
            writePush(ring, payload);
            return added();
        } catch (InternalError fault) {
            throw failWrite(fault);
        } finally {
            exit();
        }
    }

    final void writePush(Region ring, MemorySegment payload) {
        take(payload, frame(ring, payload.byteSize()));
        PushOp.add(writer, ring.pushes, (int) payload.byteSize());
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
     * Adds to the little-endian 64-bit word at that offset, wrapping on overflow. Read it with {@link Region#counter}.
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
            writeAdd(region, offset, value);
            return added();
        } catch (InternalError fault) {
            throw failWrite(fault);
        } finally {
            exit();
        }
    }

    final void writeAdd(Region region, long offset, long value) {
        target.requireSame(region.target);
        region.requireWord("add", offset);
        reject("add", AddOp.write(writer, region.adds, offset, value));
    }

    private static void reject(String op, @Nullable Refusal refusal) {
        if (refusal != null) {
            throw new RejectedException(op, refusal, Integer::toString);
        }
    }

    /**
     * Returns these ops on a condition: at a request's place in the order, the word at that offset of a plain region
     * must equal {@code value}. Otherwise the request is refused whole with {@link Status#CONDITION_FAILED}, which breaks
     * a later fence as any refusal does. The condition applies to every request that is made through the returned
     * object, and to no other. The worker sees an owner's own write to the word only as {@link Pointer#set} describes.
     *
     * {@snippet :
     * out.when(leases, 0, myTerm).append(log, entry);
     * }
     *
     * @throws RejectedException if the word is outside the region, or its offset is not a multiple of 8
     * @throws IllegalStateException if this object has a condition already, since a request can have only one
     */
    public final Requests when(Region region, long offset, long value) {
        if (condition != null) {
            throw new IllegalStateException("a request can have only one condition");
        }
        target.requireSame(region.target);
        region.requireWord("condition", offset);
        return withCondition(new Condition(region.shape.generation(), offset, value));
    }

    /**
     * {@return these ops, each of which asks for its request's result} The returned object may be kept.
     *
     * {@snippet :
     * long ticket = out.withResult().add(counters, 0, 1).await(timeout).value();
     * }
     */
    public final ResultRequests withResult() {
        return new ResultRequests(this);
    }

    /**
     * Sets the word at that offset to {@code value} if it holds {@code expected}, as a conditional scatter. If the word
     * holds anything else, the result is {@link Status#CONDITION_FAILED} and has the word's value. Throws as {@link #when}
     * and {@link ResultRequests} do.
     */
    public final Result compareAndSwap(Region region, long offset, long expected, long value) {
        ResultRequests conditional = when(region, offset, expected).withResult();
        byte[] word = new byte[Long.BYTES];
        MemorySegment.ofArray(word).set(Layouts.I64, 0, value);
        return conditional.scatter(new Scatter().put(region, offset, word));
    }

    /**
     * Writes a row if its guard is still at the version that {@link Guard#read} gave. The result has the new version, or
     * is {@link Status#CONDITION_FAILED} if another scatter came first. Throws as {@link #when} and {@link
     * ResultRequests} do.
     *
     * @throws IllegalArgumentException if the scatter has no {@linkplain Scatter#guard guard}
     */
    public final Result update(Scatter row, long version) {
        Guard guard = row.guard;
        if (guard == null) {
            throw new IllegalArgumentException(
                    "an update needs a scatter with a guard, whose value is the row's version");
        }
        return when(guard.region, guard.offset, version).withResult().scatter(row);
    }

    /**
     * Fences the next request, which then starts only when all earlier requests of this endpoint are visible. The
     * fenced request is refused if an earlier request was refused, and no flush or {@link Result} had reported that
     * refusal when the fenced request was enqueued. A flag that says "done" therefore never follows missing data.
     *
     * <p>Neither a flush nor a call that throws consumes the fence. Discarding a batch drops only that batch's fences.
     *
     * @return this object, as in {@code out.fence().scatter(done)}
     */
    public final Requests fence() {
        addFence();
        return this;
    }

    /**
     * Enqueues a flush and returns its sequence, for {@link Endpoint#awaitFlush}. On a batch, also commits the batch.
     *
     * @throws UnavailableException if nothing could be enqueued
     * @throws UnknownOutcomeException if it is not known whether anything was enqueued
     */
    public final long startFlush() {
        return enqueueFlush(FlushTerms.of(condition, null));
    }

    /**
     * Enqueues a flush, and waits until every earlier request of the endpoint is visible in the target's memory or was
     * refused. On a batch, also commits the batch, with the flush as its last request.
     *
     * @throws RefusedException if a request was refused. A refusal is kept, across crashes, until a flush throws for it
     *     or its {@link Result} delivers it
     * @throws PendingException if everything was enqueued, but the answer did not come in time
     * @throws UnavailableException if nothing of this call could be enqueued; earlier requests are not affected
     * @throws UnknownOutcomeException if it is not known what was enqueued, or no answer can come any more
     */
    public final void flush(Duration timeout) {
        flushAndWait(Objects.requireNonNull(timeout), FlushTerms.of(condition, null));
    }
}
