package io.rdmo.internal.ops;

import static io.rdmo.internal.memory.Layouts.I32;
import static io.rdmo.internal.memory.Layouts.I64;

import io.rdmo.internal.memory.RawMemory;
import io.rdmo.internal.request.Operands;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Where an append goes: its pointer, and the slice of the data region that the pointer counts within.
 *
 * <pre>
 * operands  u32 pointer's region, u32 data region, u64 pointer's offset, u64 base,
 *           u64 capacity, or -2 for the whole region
 * item      payload
 * </pre>
 */
public record AppendOperands(int pointerRegion, long pointerOffset, int dataRegion, long base, long capacity)
        implements Operands {
    public static final int BYTES = 32;

    /** The capacity of a slice that is the whole data region, at whatever size the region has when the append runs. */
    public static final long WHOLE_REGION = -2;

    static final int POINTER_REGION = 0;
    static final int DATA_REGION = 4;
    static final int POINTER_OFFSET = 8;
    static final int BASE = 16;
    static final int CAPACITY = 24;

    static AppendOperands read(MemorySegment bytes, long offset) {
        return new AppendOperands(
                bytes.get(I32, offset + POINTER_REGION),
                bytes.get(I64, offset + POINTER_OFFSET),
                bytes.get(I32, offset + DATA_REGION),
                bytes.get(I64, offset + BASE),
                bytes.get(I64, offset + CAPACITY));
    }

    @Override
    public int op() {
        return OpsTable.APPEND.code();
    }

    @Override
    public int length() {
        return BYTES;
    }

    @Override
    public void write(long address) {
        RawMemory.putInt(address + POINTER_REGION, pointerRegion);
        RawMemory.putInt(address + DATA_REGION, dataRegion);
        RawMemory.putLong(address + POINTER_OFFSET, pointerOffset);
        RawMemory.putLong(address + BASE, base);
        RawMemory.putLong(address + CAPACITY, capacity);
    }

    /** Hand-written: every change of pointer compares operands, and the generated method is too deep to inline. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof AppendOperands that
                && pointerOffset == that.pointerOffset
                && pointerRegion == that.pointerRegion
                && dataRegion == that.dataRegion
                && base == that.base
                && capacity == that.capacity;
    }

    @Override
    public int hashCode() {
        return Objects.hash(pointerRegion, pointerOffset, dataRegion, base, capacity);
    }
}
