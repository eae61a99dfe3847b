package io.rdmo.internal.engine;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.Consumer;

/**
 * The lanes that wait for room in a ring, in the order they began to. They get their turns before the rest, and the
 * first that finds a ring full closes it for that group. So a stream of small records cannot starve a large one.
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

    void look() {
        looking = !lanes.isEmpty();
    }

    /** Follows any turn of a lane. */
    void admit(Lane lane) {
        if (lane.waitsForRoom() && !lane.inRoomQueue) {
            lane.inRoomQueue = true;
            lanes.add(lane);
            // It may have judged by a head that was cached long ago.
            looking = true;
        }
    }

    void remove(Lane lane) {
        lanes.remove(lane);
    }

    /** A lane that gets anything in leaves the line, and must join it again at the back. */
    void giveTurns(Consumer<Lane> turn) {
        boolean unpark = looking;
        looking = false;
        for (int left = lanes.size(); left > 0; left--) {
            Lane lane = lanes.remove();
            long before = lane.progress.sequence;
            lane.parked &= !unpark;
            turn.accept(lane);
            lane.inRoomQueue = lane.progress.sequence == before;
            if (lane.inRoomQueue) {
                lanes.add(lane);
            }
        }
    }
}
