package io.rdmo.internal.request;

import static io.rdmo.internal.memory.Layouts.I32;
import static io.rdmo.internal.memory.Layouts.I64;

import io.rdmo.internal.memory.RawMemory;
import java.lang.foreign.MemorySegment;

/**
 * The value that a word must hold for a request to run.
 *
 * <pre>
 *  0  u32 region
 *  4  u64 offset
 * 12  i64 value
 * </pre>
 */
public record Condition(int generation, long offset, long value) {
    public static final int REGION = 0;
    public static final int OFFSET = 4;
    public static final int VALUE = 12;
    static final int BYTES = 20;

    static Condition read(MemorySegment bytes, long start) {
        return new Condition(
                bytes.get(I32, start + REGION), bytes.get(I64, start + OFFSET), bytes.get(I64, start + VALUE));
    }

    void write(long address) {
        RawMemory.putInt(address + REGION, generation);
        RawMemory.putLong(address + OFFSET, offset);
        RawMemory.putLong(address + VALUE, value);
    }
}
