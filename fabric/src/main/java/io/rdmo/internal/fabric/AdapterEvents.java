package io.rdmo.internal.fabric;

import java.lang.foreign.MemorySegment;

/**
 * Receives an {@link Adapter}'s events, on the adapter's thread. A handler may start operations, but not poll, wait or
 * close. If a handler throws, its event counts as delivered, and the other events come with the next poll.
 */
public interface AdapterEvents {
    /** A message arrived from an unknown sender: the first {@code length} bytes of a buffer that is then reused. */
    void received(MemorySegment buffer, int length);

    /**
     * An operation has completed: a write is in the peer's memory (but see {@link Provider#isVerbs}), a read is in
     * local memory, or a send has left. A completed send has not necessarily arrived.
     */
    void completed(long token);

    /** An operation has failed. All, part or none of it took effect. */
    void failed(long token, FabricException cause);
}
