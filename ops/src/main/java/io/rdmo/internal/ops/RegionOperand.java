package io.rdmo.internal.ops;

import static io.rdmo.internal.memory.Layouts.I32;

import io.rdmo.internal.memory.RawMemory;
import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.request.Operands;

/** The operands of a run whose requests share only their region: one u32. */
public record RegionOperand(int op, int generation) implements Operands {
    static final int BYTES = 4;

    /** Reads the generation of a request whose {@link BatchCursor#itemLength} is not negative. */
    static int generationOf(BatchCursor request) {
        return request.bytes().get(I32, request.operands());
    }

    @Override
    public int length() {
        return BYTES;
    }

    @Override
    public void write(long address) {
        RawMemory.putInt(address, generation);
    }
}
