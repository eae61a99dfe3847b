package io.rdmo.internal.memory;

import static io.rdmo.internal.memory.Layouts.I64;
import static io.rdmo.internal.memory.Layouts.I8;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/**
 * Stores by address, for the few paths where a segment's checks would cost as much as the store. The caller checks the
 * bounds, and keeps the memory mapped.
 */
public final class RawMemory {
    /** A constant, so the compiler drops its checks. */
    private static final MemorySegment EVERYWHERE = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

    private static final VarHandle ARRAY_LONG = MethodHandles.byteArrayViewVarHandle(long[].class, I64.order());

    private RawMemory() {}

    public static long getLong(long address) {
        return EVERYWHERE.get(I64, address);
    }

    public static void putLong(long address, long value) {
        EVERYWHERE.set(I64, address, value);
    }

    /** The address must be a multiple of 8. */
    public static void releaseLong(long address, long value) {
        Atomics.releaseLong(EVERYWHERE, address, value);
    }

    /** Copies part of an array. A call to the JVM's copying routine would cost a short one more than its copy. */
    public static void put(long address, byte[] source, int start, int length) {
        if (length >= Long.BYTES && length <= 2 * Long.BYTES) {
            int last = length - Long.BYTES;
            putLong(address, (long) ARRAY_LONG.get(source, start));
            putLong(address + last, (long) ARRAY_LONG.get(source, start + last));
        } else {
            MemorySegment.copy(source, start, EVERYWHERE, I8, address, length);
        }
    }
}
