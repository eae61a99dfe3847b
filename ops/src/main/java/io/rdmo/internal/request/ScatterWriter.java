package io.rdmo.internal.request;

import static io.rdmo.internal.memory.Layouts.I64;
import static io.rdmo.internal.request.BatchLayout.ENTRY_HEADER_BYTES;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Builds the body of a scatter: {@link #place}, the caller's copy into {@link #bytes}, then {@link #add}. It is
 * on the heap, where the collector sees what callers cost who make one for each request. */
public final class ScatterWriter {
    private static final VarHandle LONG = MethodHandles.byteArrayViewVarHandle(long[].class, I64.order());

    private byte[] bytes = new byte[128];
    private int end;
    private int count;

    /** Valid until the next {@link #place}. */
    public byte[] bytes() {
        return bytes;
    }

    /** Null if there is room for one more entry of that length. */
    public @Nullable Refusal checkRoom(long length) {
        if (count >= Limits.SCATTER_ENTRIES) {
            return Refusal.tooLarge(count + 1L, Limits.SCATTER_ENTRIES);
        }
        return length > Limits.PAYLOAD_BYTES - payloadBytes()
                ? Refusal.tooLarge(length + payloadBytes(), Limits.PAYLOAD_BYTES)
                : null;
    }

    /** Returns where in the buffer the next entry's payload goes. */
    public int place(int length) {
        int needed = end + ENTRY_HEADER_BYTES + length;
        if (needed > bytes.length) {
            bytes = Arrays.copyOf(bytes, Math.max(needed, bytes.length * 2));
        }
        return end + ENTRY_HEADER_BYTES;
    }

    public void add(int generation, long offset, int length) {
        // The length follows the region, so one store writes both.
        LONG.set(bytes, end + BatchLayout.ENTRY_REGION, Integer.toUnsignedLong(generation) | (long) length << 32);
        LONG.set(bytes, end + BatchLayout.ENTRY_OFFSET, offset);
        end += ENTRY_HEADER_BYTES + length;
        count++;
    }

    public int count() {
        return count;
    }

    public int length() {
        return end;
    }

    public int payloadBytes() {
        return end - count * ENTRY_HEADER_BYTES;
    }

    public void clear() {
        end = 0;
        count = 0;
    }
}
