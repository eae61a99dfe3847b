package io.rdmo.internal.cache;

import io.rdmo.internal.memory.RegionShape;

/** A region, with bounds around its staged writes and cached words. The bounds make most coherence checks free. */
public final class CachedRegion {
    final RegionShape shape;
    final int generation;
    final Hull staged = new Hull();
    final Hull words = new Hull();
    boolean used;
    boolean full;

    /** The number of the last pass over the group's dirty words that found a word of this region. */
    long visitedIn;

    /** For a ring under forced commits, a position that the head on disk has reached. */
    long forcedHead;

    CachedRegion(RegionShape shape) {
        this.shape = shape;
        this.generation = shape.generation();
    }

    public RegionShape shape() {
        return shape;
    }

    boolean isRing() {
        return shape.kind() == RegionShape.Kind.RING;
    }

    /** Whether a request found this region full during this group. Later requests must not overtake that request. */
    public boolean isFull() {
        return full;
    }

    /** The smallest range that contains every range given to {@link #cover}. */
    static final class Hull {
        long start = Long.MAX_VALUE;
        long end;

        void cover(long offset, long length) {
            start = Math.min(start, offset);
            end = Math.max(end, offset + length);
        }

        boolean overlaps(long offset, long length) {
            return offset < end && offset + length > start;
        }

        boolean isEmpty() {
            return end == 0;
        }

        void clear() {
            start = Long.MAX_VALUE;
            end = 0;
        }
    }
}
