package io.rdmo.internal.resp;

import io.rdmo.Region;
import java.io.IOException;
import java.lang.foreign.MemorySegment;

/**
 * The worker's links to the hosts that expose regions. A client of the public API reaches them through the worker's port,
 * for which the worker itself may have no token or certificate. Thread-safe.
 */
@FunctionalInterface
public interface ExposedMemory {
    /**
     * Fills the segment from a range inside the region, before any later read. An aligned word is read atomically.
     *
     * @return false if the region is not an exposed one
     * @throws IOException if its host is away, or does not answer in time
     */
    boolean read(String target, Region region, long offset, MemorySegment into) throws IOException;
}
