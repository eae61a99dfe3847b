package io.rdmo.internal.memory;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** Ordered access to aligned little-endian integers that other processes share. */
public final class Atomics {
    private static final VarHandle LONG =
            ValueLayout.JAVA_LONG.withOrder(ByteOrder.LITTLE_ENDIAN).varHandle();
    private static final VarHandle INT =
            ValueLayout.JAVA_INT.withOrder(ByteOrder.LITTLE_ENDIAN).varHandle();

    private Atomics() {}

    public static long acquireLong(MemorySegment memory, long offset) {
        return (long) LONG.getAcquire(memory, offset);
    }

    public static void releaseLong(MemorySegment memory, long offset, long value) {
        LONG.setRelease(memory, offset, value);
    }

    public static long incrementLong(MemorySegment memory, long offset) {
        return (long) LONG.getAndAdd(memory, offset, 1L) + 1;
    }

    public static boolean swapLong(MemorySegment memory, long offset, long expected, long value) {
        return LONG.compareAndSet(memory, offset, expected, value);
    }

    public static int acquireInt(MemorySegment memory, long offset) {
        return (int) INT.getAcquire(memory, offset);
    }

    public static void releaseInt(MemorySegment memory, long offset, int value) {
        INT.setRelease(memory, offset, value);
    }

    public static int orInt(MemorySegment memory, long offset, int bits) {
        return (int) INT.getAndBitwiseOr(memory, offset, bits) | bits;
    }

    public static boolean swapInt(MemorySegment memory, long offset, int expected, int value) {
        return INT.compareAndSet(memory, offset, expected, value);
    }
}
