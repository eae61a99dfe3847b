package io.rdmo.internal.store;

import static io.rdmo.internal.memory.RingLayout.DATA;
import static io.rdmo.internal.memory.RingLayout.TARGET;

import io.rdmo.internal.memory.Atomics;
import io.rdmo.internal.memory.RingLayout;
import java.lang.foreign.MemorySegment;

/**
 * Hands a ring with its records over to a target. A record names its endpoint by an id that means something only in
 * the target that pushed it, so the records of any other target are marked, and their ids then match no endpoint.
 */
public final class RingAdoption {
    private RingAdoption() {}

    /** The identity of the target that has the ring, or 0 if the ring does not say. */
    public static long targetOf(MemorySegment ring) {
        return Atomics.acquireLong(ring, TARGET);
    }

    /**
     * Nothing may be writing records meanwhile. After a crash it is simply done again.
     *
     * @param isKnown whether the target's catalogue had the ring already, which decides if the ring does not say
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

    /** Returns whether there were any. It stops at damage, as a reader will. */
    private static boolean markRecords(MemorySegment ring) {
        long capacity = RingLayout.capacity(ring.byteSize());
        long head = Atomics.acquireLong(ring, RingLayout.HEAD);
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
