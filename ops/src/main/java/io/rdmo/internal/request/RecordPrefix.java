package io.rdmo.internal.request;

import io.rdmo.internal.memory.RawMemory;
import org.jspecify.annotations.Nullable;

/** What the next request has before its op's body: the slot for its result, its condition, both or neither. */
final class RecordPrefix {
    @Nullable
    Condition condition;

    int slot = ResultTable.NO_SLOT;
    int flags;
    int bytes;

    static int bytes(int flags) {
        return ((flags & BatchLayout.WANTS_RESULT) != 0 ? Integer.BYTES : 0)
                + ((flags & BatchLayout.CONDITIONAL) != 0 ? Condition.BYTES : 0);
    }

    void set(@Nullable Condition newCondition, int newSlot) {
        condition = newCondition;
        slot = newSlot;
        flags = (slot != ResultTable.NO_SLOT ? BatchLayout.WANTS_RESULT : 0)
                | (condition != null ? BatchLayout.CONDITIONAL : 0);
        bytes = bytes(flags);
    }

    void write(long address) {
        if (slot != ResultTable.NO_SLOT) {
            RawMemory.putInt(address, slot);
        }
        if (condition != null) {
            condition.write(address + bytes - Condition.BYTES);
        }
    }
}
