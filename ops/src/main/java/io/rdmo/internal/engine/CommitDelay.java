package io.rdmo.internal.engine;

/** Keeps a staged group open for more requests, so that they share its forces. Only the engine's thread calls it. */
@FunctionalInterface
public interface CommitDelay {
    CommitDelay NONE = _ -> false;

    /** Returns false to have the group committed, or else waits a moment, after which the engine stages more. */
    boolean awaitMore(int stagedFlushes);
}
