package io.rdmo.simulator;

import io.rdmo.internal.engine.Engine;
import java.util.BitSet;

/** The pauses that are asked for, and those that a worker has confirmed. Both outlive it. */
final class Pauses {
    private final int endpoints;
    private final BitSet asked = new BitSet();
    private final BitSet confirmed = new BitSet();

    Pauses(int endpoints) {
        this.endpoints = endpoints;
    }

    /** Pauses or resumes an endpoint, or {@link Action#TARGET}. A resume takes no confirming. */
    void ask(int endpoint, boolean paused) {
        asked.set(endpoint, paused);
        confirmed.and(asked);
    }

    void resumeAll() {
        asked.clear();
        confirmed.clear();
    }

    /** Tells an engine that is at rest. */
    void confirm(Engine engine) {
        engine.setPaused(asked.get(Action.TARGET));
        for (int endpoint = 1; endpoint <= endpoints; endpoint++) {
            engine.setPaused(endpoint, asked.get(endpoint));
        }
        confirmed.or(asked);
    }

    /** Whether nothing may be written for the endpoint, by its own pause or by the target's. */
    boolean holds(long endpoint) {
        return confirmed.get(Action.TARGET) || confirmed.get((int) endpoint);
    }
}
