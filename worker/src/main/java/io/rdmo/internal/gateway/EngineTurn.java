package io.rdmo.internal.gateway;

/**
 * One turn of a target's idle engine, run by a link's thread. A lone request is then answered by the thread that
 * received it, which saves two hand-overs and leaves the engine's own thread asleep.
 */
public interface EngineTurn {
    /** Returns false, at once, if the engine is busy or its turn might wait. Otherwise the caller must {@link #run}. */
    boolean tryTake();

    /** Runs what is queued, and gives the engine back. Wakes the engine's thread if there is more to do. */
    void run();
}
