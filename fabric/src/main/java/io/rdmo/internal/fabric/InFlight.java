package io.rdmo.internal.fabric;

import java.lang.foreign.Arena;
import org.jspecify.annotations.Nullable;

/** The sends, writes and reads that libfabric has accepted, each with its token and the memory that it holds. */
final class InFlight {
    private final Slots slots;
    private final long[] tokens;
    private final @Nullable Operand[] operands;

    InFlight(Arena arena, int capacity) {
        slots = new Slots(arena, capacity);
        tokens = new long[capacity];
        operands = new Operand[capacity];
    }

    int count() {
        return slots.count() - slots.idleCount();
    }

    boolean isFull() {
        return slots.idleCount() == 0;
    }

    long nextContext() {
        return slots.nextContext();
    }

    /** Records the operation just posted with {@link #nextContext}. An injected operation holds no memory. */
    void start(long token, @Nullable Operand operand) {
        int slot = slots.take();
        tokens[slot] = token;
        operands[slot] = operand;
        if (operand != null) {
            operand.started();
        }
    }

    /** The slot of the operation that has this context, or -1. */
    int find(long context) {
        return slots.find(context);
    }

    /** Releases the operation's memory and returns its token. */
    long finish(int slot) {
        Operand operand = operands[slot];
        operands[slot] = null;
        slots.release(slot);
        if (operand != null) {
            operand.finished();
        }
        return tokens[slot];
    }

    /** Finishes every operation and returns the tokens. Call it once the endpoint is closed. */
    long[] abandon() {
        long[] abandoned = new long[count()];
        for (int slot = 0, i = 0; i < abandoned.length; slot++) {
            if (slots.isBusy(slot)) {
                abandoned[i++] = finish(slot);
            }
        }
        return abandoned;
    }
}
