package io.rdmo.internal.request;

import static io.rdmo.internal.memory.Layouts.I64;
import static io.rdmo.internal.request.BatchLayout.ENTRY_HEADER_BYTES;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Builds the body of a scatter: {@link #place}, the caller's copy into {@link #buffer}, then {@link #add}. */
public final class ScatterWriter {
    private final NativeBuffer buffer = new NativeBuffer();
    private int end;
    private int count;

    public NativeBuffer buffer() {
        return buffer;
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
        buffer.ensure(end + ENTRY_HEADER_BYTES + length);
        return end + ENTRY_HEADER_BYTES;
    }

    public void add(int generation, long offset, int length) {
        MemorySegment bytes = buffer.segment();
        long at = end;
        // The length follows the region, so one store writes both.
        bytes.set(I64, at + BatchLayout.ENTRY_REGION, Integer.toUnsignedLong(generation) | (long) length << 32);
        bytes.set(I64, at + BatchLayout.ENTRY_OFFSET, offset);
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
