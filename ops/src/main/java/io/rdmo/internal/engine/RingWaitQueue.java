package io.rdmo.internal.engine;

import io.rdmo.internal.cache.Cache;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.Consumer;

/**
 * The lanes that wait for room in a ring, longest wait first. These lanes get their turns before the rest, and the
 * first to find a ring full closes the ring for that group. So a stream of small records cannot starve a large record.
 */
final class RingWaitQueue {
    private final Queue<Lane> lanes = new ArrayDeque<>();
    private boolean looking;

    boolean isEmpty() {
        return lanes.isEmpty();
    }

    /** Whether the next turns will look at the rings again. */
    boolean isLooking() {
        return looking;
    }

    /** The size of the smallest ring that a lane waits for, or 0 if none waits or a look is due. */
    long smallestRingBytes(Cache cache) {
        long smallest = Long.MAX_VALUE;
        for (int left = lanes.size(); left > 0; left--) {
            Lane lane = lanes.remove();
            lanes.add(lane);
            smallest = Math.min(smallest, cache.sizeOf(lane.fullRegion));
        }
        return looking || lanes.isEmpty() ? 0 : smallest;
    }

    void look() {
        looking = !lanes.isEmpty();
    }

    /** Enqueues the lane if it has begun to wait for room. Call it after every turn of any lane. */
    void admit(Lane lane) {
        if (lane.waitsForRoom() && !lane.waitsInRingQueue) {
            lane.waitsInRingQueue = true;
            lanes.add(lane);
            // The lane may have found the ring full from a head that was cached long ago.
            looking = true;
        }
    }

    void remove(Lane lane) {
        lanes.remove(lane);
    }

    /** Gives each waiting lane a turn. A lane that makes progress leaves the queue, and must rejoin at the back. */
    void giveTurns(Consumer<Lane> turn) {
        boolean unpark = looking;
        looking = false;
        for (int left = lanes.size(); left > 0; left--) {
            Lane lane = lanes.remove();
            long before = lane.progress.sequence;
            lane.parked &= !unpark;
            turn.accept(lane);
            // A lane whose condition crowded it out may have moved on already, in the group's first turn.
            lane.waitsInRingQueue = lane.progress.sequence == before && lane.waitsForRoom();
            if (lane.waitsInRingQueue) {
                lanes.add(lane);
            }
        }
    }
}
