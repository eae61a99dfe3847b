package io.rdmo.internal.memory;

import static io.rdmo.internal.memory.Layouts.I32;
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

    /** A mask that changes no real address, but shows the compiler that the result lies in {@link #EVERYWHERE}. */
    private static final long IN_RANGE = (1L << 62) - 1;

    private static final VarHandle ARRAY_LONG = MethodHandles.byteArrayViewVarHandle(long[].class, I64.order());
    private static final VarHandle ALIGNED_LONG =
            I64.withByteAlignment(Long.BYTES).varHandle();
    private static final VarHandle ALIGNED_INT =
            I32.withByteAlignment(Integer.BYTES).varHandle();

    private RawMemory() {}

    public static long getLong(long address) {
        return EVERYWHERE.get(I64, address & IN_RANGE);
    }

    public static void putLong(long address, long value) {
        EVERYWHERE.set(I64, address & IN_RANGE, value);
    }

    public static void putInt(long address, int value) {
        EVERYWHERE.set(I32, address & IN_RANGE, value);
    }

    /** The address must be a multiple of 8. */
    public static void releaseLong(long address, long value) {
        ALIGNED_LONG.setRelease(EVERYWHERE, address & (IN_RANGE & -Long.BYTES), value);
    }

    /** The address must be a multiple of 8. */
    public static long acquireLong(long address) {
        return (long) ALIGNED_LONG.getAcquire(EVERYWHERE, address & (IN_RANGE & -Long.BYTES));
    }

    /** The address must be a multiple of 4. */
    public static int acquireInt(long address) {
        return (int) ALIGNED_INT.getAcquire(EVERYWHERE, address & (IN_RANGE & -Integer.BYTES));
    }

    /**
     * Copies part of an array. For 8 to 64 bytes, calling the JVM's copy routine would cost more than the copy itself,
     * so those are copied from both ends, in two pieces that may overlap.
     */
    public static void put(long address, byte[] source, int start, int length) {
        if (length < 8 || length > 64) {
            MemorySegment.copy(source, start, EVERYWHERE, I8, address & IN_RANGE, length);
        } else if (length > 32) {
            put32(address & IN_RANGE, source, start);
            put32((address + length - 32) & IN_RANGE, source, start + length - 32);
        } else if (length > 16) {
            put16(address & IN_RANGE, source, start);
            put16((address + length - 16) & IN_RANGE, source, start + length - 16);
        } else {
            putLong(address, (long) ARRAY_LONG.get(source, start));
            putLong(address + length - 8, (long) ARRAY_LONG.get(source, start + length - 8));
        }
    }

    private static void put16(long address, byte[] source, int start) {
        long first = (long) ARRAY_LONG.get(source, start);
        long second = (long) ARRAY_LONG.get(source, start + 8);
        EVERYWHERE.set(I64, address, first);
        EVERYWHERE.set(I64, address + 8, second);
    }

    private static void put32(long address, byte[] source, int start) {
        long first = (long) ARRAY_LONG.get(source, start);
        long second = (long) ARRAY_LONG.get(source, start + 8);
        long third = (long) ARRAY_LONG.get(source, start + 16);
        long fourth = (long) ARRAY_LONG.get(source, start + 24);
        EVERYWHERE.set(I64, address, first);
        EVERYWHERE.set(I64, address + 8, second);
        EVERYWHERE.set(I64, address + 16, third);
        EVERYWHERE.set(I64, address + 24, fourth);
    }
}
