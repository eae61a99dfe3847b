package io.rdmo.internal.store;

import static io.rdmo.internal.memory.Layouts.I8;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Copies a ring's records without holding them, so the worker may overwrite a record at any moment. A copy is valid
 * only if the worker's claim, loaded after the copy, has not reached the record. One thread uses a peeker.
 */
public final class RingPeeker {
    private final RingFile ring;
    private final RingCursor cursor;

    public RingPeeker(RingFile ring) throws IOException {
        this(ring, ring.head());
    }

    /** Starts after the record at that position, which may have been overwritten since. */
    public RingPeeker(RingFile ring, long position) throws IOException {
        this.ring = ring;
        cursor = new RingCursor(ring, position);
    }

    /** Returns a copy of the next run, or a gap, or null if there is no record yet. */
    public @Nullable RingChunk next() throws IOException {
        return next(records -> MemorySegment.ofArray(records.toArray(I8)));
    }

    /** Like {@link #next}, but leaves the run in place. Whoever copies it must then check the claim. */
    public @Nullable RingChunk locate() throws IOException {
        return next(UnaryOperator.identity());
    }

    private @Nullable RingChunk next(UnaryOperator<MemorySegment> take) throws IOException {
        long start = cursor.position();
        try {
            if (!cursor.next()) {
                return null;
            }
            RingChunk.Run run = cursor.finishRun();
            MemorySegment records = take.apply(run.records());
            if (isIntact(start)) {
                return new RingChunk.Run(run.start(), records);
            }
        } catch (IOException noRecord) {
            if (isIntact(start)) {
                throw noRecord;
            }
        }
        cursor.rewind();
        if (cursor.position() <= start) {
            throw ring.damage("its claim is " + ring.claim() + " and its head " + cursor.position());
        }
        return new RingChunk.Gap(start, cursor.position());
    }

    private boolean isIntact(long position) {
        VarHandle.loadLoadFence();
        return ring.claim() - position <= ring.capacity();
    }

    /** Sleeps as {@link RingCursor#await} does. */
    public void await(long timeoutNanos) {
        cursor.await(0, timeoutNanos);
    }
}
