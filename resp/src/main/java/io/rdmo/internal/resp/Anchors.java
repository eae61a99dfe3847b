package io.rdmo.internal.resp;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;

/**
 * Finds a request's number from its sequence, in an endpoint's memo. A flush takes a sequence and no number, so the two
 * run side by side from one flush to the next. An anchor is the first request of such a stretch.
 *
 * <pre>
 *  0  u64 how many anchors have been added
 *  8  a ring of 256 anchors, each a u64 number and a u64 sequence
 * </pre>
 */
final class Anchors {
    private static final int SLOTS = 256;
    private static final int ANCHOR_BYTES = 2 * Long.BYTES;

    static final int BYTES = Long.BYTES + SLOTS * ANCHOR_BYTES;

    private final MemorySegment memo;

    Anchors(MemorySegment memo) {
        this.memo = memo;
    }

    /** Call it before a batch that starts with that number and sequence is enqueued. */
    void note(long number, long sequence) {
        long added = memo.get(Window.I64, 0);
        // Anchors of batches that were never enqueued are dropped.
        for (int left = SLOTS; left > 0 && added > 0 && number(added - 1) >= number; left--) {
            added--;
        }
        if (added <= 0 || sequence(added - 1) - number(added - 1) != sequence - number) {
            added = Math.max(0, added);
            memo.set(Window.I64, offset(added), number);
            memo.set(Window.I64, offset(added) + Long.BYTES, sequence);
            VarHandle.storeStoreFence();
            added++;
        }
        memo.set(Window.I64, 0, added);
    }

    /** Returns 0 for a flush, for another writer's request, and for a request before the oldest anchor. */
    long numberOf(long sequence, long lastNumber) {
        long added = memo.get(Window.I64, 0);
        long end = lastNumber;
        for (long anchor = added - 1; anchor >= Math.max(0, added - (SLOTS - 1)); anchor--) {
            if (number(anchor) > end) {
                continue;
            } else if (sequence(anchor) <= sequence) {
                long number = number(anchor) + (sequence - sequence(anchor));
                return number <= end ? number : 0;
            }
            end = number(anchor) - 1;
        }
        return 0;
    }

    private long number(long anchor) {
        return memo.get(Window.I64, offset(anchor));
    }

    private long sequence(long anchor) {
        return memo.get(Window.I64, offset(anchor) + Long.BYTES);
    }

    private static long offset(long anchor) {
        return Long.BYTES + anchor % SLOTS * ANCHOR_BYTES;
    }
}
