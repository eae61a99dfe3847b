package io.rdmo.internal.store;

import static io.rdmo.internal.memory.RingLayout.DATA;
import static io.rdmo.internal.memory.RingLayout.TARGET;

import io.rdmo.internal.memory.Atomics;
import io.rdmo.internal.memory.RingLayout;
import java.lang.foreign.MemorySegment;

/**
 * Hands a ring with its records over to a target. A record names its endpoint by an id that is meaningful only in the
 * target that pushed the record. Records from any other target are therefore marked, so that their ids match no
 * endpoint.
 */
public final class RingAdoption {
    private RingAdoption() {}

    /** The identity of the target that has the ring, or 0 if the ring does not say. */
    public static long targetOf(MemorySegment ring) {
        return Atomics.acquireLong(ring, TARGET);
    }

    /**
     * Hands the ring to that target. Nothing may be writing records meanwhile. Safe to repeat after a crash.
     *
     * @param isKnown whether the target's catalogue already had the ring; used only if the ring names no target
     */
    public static void handTo(long target, MemorySegment ring, boolean isKnown) {
        long former = targetOf(ring);
        if (former == target) {
            return;
        }
        if ((former != 0 || !isKnown) && markRecords(ring) && ring.isMapped()) {
            ring.force();
        }
        Atomics.releaseLong(ring, TARGET, target);
        RingStamp.forceHeader(ring);
    }

    /** Marks the records as adopted, and returns whether there were any. Stops at damage, as a reader will. */
    private static boolean markRecords(MemorySegment ring) {
        long capacity = RingLayout.capacity(ring.byteSize());
        long head = RingLayout.head(Atomics.acquireLong(ring, RingLayout.HEAD));
        long tail = Atomics.acquireLong(ring, RingLayout.TAIL);
        long position = RingLayout.isPossible(head, tail, capacity) ? head : tail;
        while (tail - position > 0) {
            long offset = position % capacity;
            long frame = Atomics.acquireLong(ring, DATA + offset);
            if (frame == RingLayout.SKIP) {
                position += capacity - offset;
            } else if (RingLayout.endpoint(frame) == 0) {
                break;
            } else {
                Atomics.releaseLong(ring, DATA + offset, frame | RingLayout.ADOPTED);
                position += RingLayout.recordBytes(RingLayout.payloadBytes(frame));
            }
        }
        return head != tail;
    }
}
