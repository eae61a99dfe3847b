package io.rdmo.internal.ops;

import static io.rdmo.internal.memory.Layouts.I64;

import io.rdmo.internal.request.BatchWriter;
import io.rdmo.internal.request.Limits;
import io.rdmo.internal.request.Refusal;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Builds the body of a scatter. For each entry, call {@link #place}, copy into {@link #bytes}, then call {@link #add}.
 * The body is on the heap, so the garbage collector sees the cost when a caller creates a writer for each request.
 *
 * <pre>
 * guard   u32 region, u32 zero, u64 offset; only in a guarded scatter
 * entry   u32 region, u32 length, u64 offset, payload
 * </pre>
 */
public final class ScatterWriter {
    public static final int ENTRY_HEADER_BYTES = 16;
    public static final int ENTRY_LENGTH = 4;
    static final int ENTRY_REGION = 0;
    static final int ENTRY_OFFSET = 8;

    private static final VarHandle LONG = MethodHandles.byteArrayViewVarHandle(long[].class, I64.order());

    private byte[] bytes = new byte[128];
    private int end = ENTRY_HEADER_BYTES;
    private int count;

    /** Zero if the scatter has no guard. The space for the guard at the start of the buffer is then unused. */
    private int guardRegion;

    private long guardOffset;

    /** Valid until the next {@link #place}. */
    public byte[] bytes() {
        return bytes;
    }

    /** Returns null if there is room for one more entry of that length, or else the refusal. */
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
        writeHeader(end, generation, offset, length);
        end += ENTRY_HEADER_BYTES + length;
        count++;
    }

    private void writeHeader(int entry, int generation, long offset, int length) {
        // The length follows the region, so one store writes both.
        LONG.set(bytes, entry + ENTRY_REGION, Integer.toUnsignedLong(generation) | (long) length << 32);
        LONG.set(bytes, entry + ENTRY_OFFSET, offset);
    }

    public void guard(int generation, long offset) {
        guardRegion = generation;
        guardOffset = offset;
        writeHeader(0, generation, offset, 0);
    }

    /** Returns a refusal if the given entry would overlap the guard, or else null. */
    public @Nullable Refusal checkEntry(int generation, long offset, int length) {
        return generation == guardRegion ? Refusal.checkGuard(generation, offset, length, guardOffset) : null;
    }

    /** Returns a refusal if any entry would overlap a guard at the given offset, or else null. */
    public @Nullable Refusal checkGuard(int generation, long offset) {
        Refusal refusal = null;
        for (int entry = ENTRY_HEADER_BYTES, length;
                entry < end && refusal == null;
                entry += ENTRY_HEADER_BYTES + length) {
            long header = (long) LONG.get(bytes, entry + ENTRY_REGION);
            length = (int) (header >>> 32);
            if ((int) header == generation) {
                refusal = Refusal.checkGuard(generation, (long) LONG.get(bytes, entry + ENTRY_OFFSET), length, offset);
            }
        }
        return refusal;
    }

    public void addTo(BatchWriter batch) {
        OpsTable op = guardRegion == 0 ? OpsTable.SCATTER : OpsTable.GUARDED_SCATTER;
        batch.add(op.code(), bytes, end - length(), length(), payloadBytes());
    }

    public int length() {
        return guardRegion == 0 ? end - ENTRY_HEADER_BYTES : end;
    }

    public int payloadBytes() {
        return end - (count + 1) * ENTRY_HEADER_BYTES;
    }

    public void clear() {
        end = ENTRY_HEADER_BYTES;
        guardRegion = 0;
        count = 0;
    }
}
