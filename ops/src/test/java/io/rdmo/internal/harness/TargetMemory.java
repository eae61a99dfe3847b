package io.rdmo.internal.harness;

import io.rdmo.internal.memory.Memory;
import io.rdmo.internal.memory.RegionShape;

/** Memory as the engine sees it, and also as its owner does. */
public interface TargetMemory extends Memory {
    /** Hears of each of the engine's writes and publishes just after it lands, as a reader on the target might. */
    interface Observer {
        void landed(int generation, long offset, int length);
    }

    void observe(Observer observer);

    void create(RegionShape region);

    /** Treats a region as one in a chosen or an exposed file, whose forces are never deferred. */
    void forceInEachGroup(int generation);

    /** Forces every region, as a process other than the worker can. */
    void forceAll();

    void drop(int generation);

    /** Gives a region its larger size, and keeps its bytes. */
    void grow(RegionShape region);

    /** The owner's read. */
    byte[] load(int generation, long offset, int length);

    /** The owner's write, which the owner forces. */
    void store(int generation, long offset, byte[] bytes);

    /** A write that the owner does not force, as a ring's reader moves its head. */
    void storeUnforced(int generation, long offset, byte[] bytes);

    /** Whether polling alone will finish some transfer. */
    boolean isMoving();

    /** Ends the transfers of a dead worker: each write lands whole, in part or not at all. */
    void disconnect();

    /** Undoes any part of what has landed and was not forced. */
    void cutPower();
}
