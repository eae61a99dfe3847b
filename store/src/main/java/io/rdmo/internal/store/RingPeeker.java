package io.rdmo.internal.store;

import static io.rdmo.internal.memory.Layouts.I8;

import java.io.IOException;
import java.lang.invoke.VarHandle;

/**
 * Copies a ring's records without holding them, so the worker may overwrite a record at any moment. A copy is valid
 * only if the worker's claim, loaded after the copy, has not reached the record. One thread uses a peeker.
 */
public final class RingPeeker {
    public sealed interface Result {}

    @SuppressWarnings("ArrayRecordComponent")
    public record Copy(long position, long endpoint, byte[] payload) implements Result {}

    /** The records between these positions were overwritten, or released, before they were seen. */
    public record Overtaken(long from, long to) implements Result {}

    public enum Nothing implements Result {
        YET
    }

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

    public Result next() throws IOException {
        long start = cursor.position();
        try {
            if (!cursor.next()) {
                return Nothing.YET;
            }
            Copy copy = new Copy(
                    cursor.position(), cursor.endpoint(), cursor.payload().toArray(I8));
            if (isIntact(start)) {
                return copy;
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
        return new Overtaken(start, cursor.position());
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
