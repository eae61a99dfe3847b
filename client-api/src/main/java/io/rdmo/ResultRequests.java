package io.rdmo;

import io.rdmo.internal.endpoint.FlushTerms;
import io.rdmo.internal.endpoint.PendingResult;
import io.rdmo.internal.memory.RingLayout;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;

/**
 * The ops of an endpoint or a batch, each of which asks for its {@link Result}. Get them from {@link
 * Requests#withResult}. Each method enqueues and throws as its namesake in {@link Requests} does.
 *
 * <p>An endpoint may have 16,384 results outstanding, from when each is asked for until it is collected. Beyond that, a
 * call throws {@link UnavailableException} and enqueues nothing. While some of the outstanding results have {@linkplain
 * Result#toFuture futures}, the call first waits for one of those, as it would for room in the backlog. Through {@link
 * Endpoint#ifRoom}, a call that finds no room of either kind returns a result whose sequence is {@link Requests#FULL}.
 */
public final class ResultRequests {
    private final Requests requests;

    ResultRequests(Requests requests) {
        this.requests = requests;
    }

    /** Appends, and asks for the offset within the pointer's slice at which the payload starts. */
    public Result append(Pointer pointer, MemorySegment payload) {
        return ask(payload.byteSize(), () -> requests.writeAppend(pointer, payload));
    }

    /** Appends the array, as {@link #append(Pointer, MemorySegment)} does. */
    public Result append(Pointer pointer, byte[] payload) {
        return append(pointer, MemorySegment.ofArray(payload));
    }

    /** Appends the buffer's remaining bytes, as {@link #append(Pointer, MemorySegment)} does. */
    public Result append(Pointer pointer, ByteBuffer payload) {
        return append(pointer, MemorySegment.ofBuffer(payload));
    }

    /** Scatters, and asks for the guard's new version. A scatter with no guard has the value 0. */
    public Result scatter(Scatter scatter) {
        return ask(scatter.entries.length(), () -> requests.writeScatter(scatter));
    }

    /** Pushes, and asks for the record's {@linkplain RingReader#position position}. */
    public Result push(Region ring, MemorySegment payload) {
        return ask(RingLayout.recordBytes(payload.byteSize()), () -> requests.writePush(ring, payload));
    }

    /** Pushes the array, as {@link #push(Region, MemorySegment)} does. */
    public Result push(Region ring, byte[] payload) {
        return push(ring, MemorySegment.ofArray(payload));
    }

    /** Pushes the buffer's remaining bytes, as {@link #push(Region, MemorySegment)} does. */
    public Result push(Region ring, ByteBuffer payload) {
        return push(ring, MemorySegment.ofBuffer(payload));
    }

    /** Adds, and asks for the value that the word held before. */
    public Result add(Region region, long offset, long value) {
        PendingResult repeated = requests.repeatAskingAdd(region, offset, value);
        return repeated != null ? new Result(repeated) : addSlowly(region, offset, value);
    }

    private Result addSlowly(Region region, long offset, long value) {
        return ask(2 * Long.BYTES, () -> requests.writeAdd(region, offset, value));
    }

    /**
     * Starts a flush, whose result has the value 0 and comes once every earlier request has run. The result says nothing
     * of earlier refusals: {@link Endpoint#awaitFlush} on its sequence reports those.
     */
    public Result startFlush() {
        PendingResult result = requests.session.results.reserve(requests.waitsForRoom());
        boolean isAdded = false;
        try {
            isAdded =
                    result != null && requests.enqueueFlush(FlushTerms.of(requests.condition, result)) != Requests.FULL;
        } finally {
            if (result != null && !isAdded) {
                result.discard();
            }
        }
        return new Result(isAdded ? result : null);
    }

    private Result ask(long bytes, Runnable write) {
        PendingResult result = requests.session.results.reserve(requests.waitsForRoom());
        boolean isAdded = false;
        try {
            isAdded = result != null && add(bytes, write, result);
        } finally {
            if (result != null && !isAdded) {
                result.discard();
            }
        }
        return new Result(isAdded ? result : null);
    }

    private boolean add(long bytes, Runnable write, PendingResult result) {
        if (!requests.enter(bytes)) {
            return false;
        }
        try {
            requests.writer.setPrefix(requests.condition, result.slot);
            write.run();
            requests.asked().add(result, requests.writer.count());
            requests.added();
            return true;
        } catch (InternalError fault) {
            throw requests.failWrite(fault);
        } finally {
            requests.writer.clearPrefix();
            requests.exit();
        }
    }
}
