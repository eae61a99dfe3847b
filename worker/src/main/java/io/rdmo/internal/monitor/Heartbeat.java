package io.rdmo.internal.monitor;

import java.util.concurrent.atomic.AtomicLong;

/** Shows that one thread still comes round its loop, at the cost of a store. */
public final class Heartbeat {
    private final AtomicLong beats = new AtomicLong();

    /** Only that thread may call it. */
    public void beat() {
        beats.setOpaque(beats.getPlain() + 1);
    }

    long beats() {
        return beats.getOpaque();
    }
}
