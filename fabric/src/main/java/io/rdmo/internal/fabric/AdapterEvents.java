package io.rdmo.internal.fabric;

import java.lang.foreign.MemorySegment;

/**
 * Hears what an {@link Adapter} has done, on its thread. A method may start operations, but not poll, wait, reset or
 * close. If one throws, its event counts as delivered and the rest come with the next poll.
 */
public interface AdapterEvents {
    /** A message from anyone at all: the first {@code length} bytes of a buffer that is reused after this call. */
    void received(MemorySegment buffer, int length);

    /**
     * A write is in the peer's memory (but see {@link Provider#isVerbs}), a read is in ours, or a send has left, which
     * does not mean that it arrived.
     */
    void completed(long token);

    /** An operation is over, and all, part or none of it took effect. */
    void failed(long token, FabricException cause);
}
