package io.rdmo.internal.harness;

/** Kills the worker at a chosen step. The fakes call {@link #step} on both sides of whatever outlives a worker. */
public final class Fuse {
    /** The worker's death, thrown through the engine. */
    static final class Crash extends RuntimeException {
        Crash() {
            super(null, null, false, false);
        }
    }

    private int[] gaps = {};
    private int crashes;
    private int steps;
    private Runnable observer = () -> {};

    /** Runs at every step, where it sees what another process could. */
    public void observe(Runnable newObserver) {
        observer = newObserver;
    }

    /** Plans one crash for each gap, that many steps after the crash before it. */
    public void blowAfter(int... stepsBetweenCrashes) {
        gaps = stepsBetweenCrashes.clone();
        crashes = 0;
        steps = 0;
    }

    /** How many of the planned crashes have happened. */
    public int crashes() {
        return crashes;
    }

    void step() {
        observer.run();
        if (crashes < gaps.length && steps++ == gaps[crashes]) {
            crashes++;
            steps = 0;
            throw new Crash();
        }
    }
}
