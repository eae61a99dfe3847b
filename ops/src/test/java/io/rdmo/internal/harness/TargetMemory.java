package io.rdmo.internal.harness;

import io.rdmo.internal.memory.Memory;
import io.rdmo.internal.memory.RegionShape;

/** Memory as the engine sees it, and also as its owner does. */
public interface TargetMemory extends Memory {
    void create(RegionShape region);

    void drop(int generation);

    /** The owner's read. */
    byte[] load(int generation, long offset, int length);

    /** The owner's write. */
    void store(int generation, long offset, byte[] bytes);

    /** Whether polling alone will finish some transfer. */
    boolean isMoving();

    /** Ends the transfers of a dead worker: each write lands whole, in part or not at all. */
    void disconnect();
}
