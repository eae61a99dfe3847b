package io.rdmo.internal.store;

import java.io.IOException;
import java.lang.foreign.MemorySegment;

/** How an application reaches the bytes of one region on its own host. Thread-safe. */
public interface RegionMemory {
    /** The region has been dropped, so its bytes are no longer current. */
    final class Dropped extends IOException {
        private final boolean isReplaced;

        public Dropped(String region, boolean isReplaced) {
            super("region " + region + " was dropped" + (isReplaced ? " and made again; look it up anew" : ""));
            this.isReplaced = isReplaced;
        }

        /** Whether another region now has the dropped region's name. */
        public boolean isReplaced() {
            return isReplaced;
        }
    }

    /**
     * The bytes, for one access. Another thread may unmap them at any time. The access then throws {@link
     * IllegalStateException}, and the next call returns another segment or throws.
     */
    MemorySegment borrow() throws IOException;

    /** The bytes, which stay mapped while the segment or any slice of it is reachable. */
    MemorySegment share() throws IOException;

    /**
     * The region's latest known size, which never falls. The bytes of any later call are at least that long. Never
     * fails.
     *
     * @param wanted a worker on another host is asked only if the known size is less than this
     */
    long size(long wanted);

    /** Returns once the owner can rewrite a word that flushes have covered, with no risk of recovery undoing it. */
    default void awaitRewritable() throws IOException {}
}
