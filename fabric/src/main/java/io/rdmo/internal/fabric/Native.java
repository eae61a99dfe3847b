package io.rdmo.internal.fabric;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;
import java.util.Collections;

/**
 * Calls C function pointers, and accesses raw addresses. On 64-bit Linux every integer or pointer argument takes one
 * register or stack slot, and a function ignores extra arguments, so two signatures serve for all functions. The caller
 * must cast the result of a function that returns {@code int}.
 */
final class Native {
    private static final MemorySegment ALL = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);
    private static final MethodHandle THREE = signature(3);
    private static final MethodHandle NINE = signature(9);

    private Native() {}

    private static MethodHandle signature(int arguments) {
        MemoryLayout[] layouts = Collections.nCopies(arguments, JAVA_LONG).toArray(MemoryLayout[]::new);
        return Linker.nativeLinker().downcallHandle(FunctionDescriptor.of(JAVA_LONG, layouts));
    }

    static MemorySegment libc(String name) {
        return Linker.nativeLinker().defaultLookup().findOrThrow(name);
    }

    /** Looks up an object's function, given the offsets of the table in the object and of the entry in the table. */
    static MemorySegment function(long object, int table, int entry) {
        return MemorySegment.ofAddress(getLong(getLong(object + table) + entry));
    }

    /** Allocates nothing. */
    static long call(MemorySegment function, long first, long second, long third) {
        try {
            return (long) THREE.invokeExact(function, first, second, third);
        } catch (Throwable e) {
            throw unexpected(e);
        }
    }

    /** Takes up to nine arguments. */
    static long call(MemorySegment function, long... arguments) {
        long[] a = Arrays.copyOf(arguments, 9);
        return call(function, a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8]);
    }

    /** Allocates nothing. */
    static long call(MemorySegment function, long first, long second, long third, long fourth) {
        return call(function, first, second, third, fourth, 0, 0, 0, 0, 0);
    }

    private static long call(
            MemorySegment function, long a, long b, long c, long d, long e, long f, long g, long h, long i) {
        try {
            return (long) NINE.invokeExact(function, a, b, c, d, e, f, g, h, i);
        } catch (Throwable thrown) {
            throw unexpected(thrown);
        }
    }

    /** Allocates zeroed room for any one struct or result, and returns the address. */
    static long struct(Arena arena) {
        return arena.allocate(Abi.STRUCT_BYTES, Long.BYTES).address();
    }

    static long getLong(long address) {
        return ALL.get(JAVA_LONG, address);
    }

    static int getInt(long address) {
        return ALL.get(JAVA_INT, address);
    }

    /** A {@code size_t}, where providers write "no limit" as all ones. */
    static long getSize(long address) {
        long size = getLong(address);
        return size < 0 ? Long.MAX_VALUE : size;
    }

    static void putLong(long address, long value) {
        ALL.set(JAVA_LONG, address, value);
    }

    static void putInt(long address, int value) {
        ALL.set(JAVA_INT, address, value);
    }

    static byte[] bytes(long address, long length) {
        return ALL.asSlice(address, length).toArray(JAVA_BYTE);
    }

    /** Reads a C string, or returns "" for a null pointer. */
    static String string(long address) {
        return address == 0 ? "" : ALL.getString(address);
    }

    private static RuntimeException unexpected(Throwable thrown) {
        if (thrown instanceof Error error) {
            throw error;
        }
        return new IllegalStateException("a native call failed", thrown);
    }
}
