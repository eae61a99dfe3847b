package io.rdmo.internal.monitor;

import java.util.concurrent.atomic.AtomicLong;

/** Shows that one thread is still running its loop. A beat costs one store. */
public final class Heartbeat {
    private final AtomicLong beats = new AtomicLong();

    /** Only the watched thread may call this method. */
    public void beat() {
        beats.setOpaque(beats.getPlain() + 1);
    }

    long beats() {
        return beats.getOpaque();
    }
}
