package io.rdmo.it.network;

import static io.rdmo.testing.Sandbox.PATIENCE;

import io.rdmo.Endpoint;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.Target;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Counts in a word of the second target, whose memory is the worker's own, over a party's connection. */
final class Bystander {
    static final String REGION = "counts";
    static final int SIZE = 16;
    static final int PRODUCER = 0;
    static final int HOST = 8;

    private final int offset;
    private final Region counts;
    private final Endpoint out;

    Bystander(Rdmo rdmo, int offset) {
        this.offset = offset;
        Target target = Party.persist(() -> rdmo.target(Party.SECOND_TARGET));
        counts = Party.persist(() -> target.create(REGION, SIZE));
        out = Party.persist(() -> target.endpoint("at-" + offset));
        out.setEnqueueTimeout(PATIENCE);
    }

    /** Ends by printing what the word must hold. */
    void countUntil(Future<?> ending) {
        while (!ending.isDone()) {
            out.add(counts, offset, 1);
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(5));
        }
        long total = out.sequence();
        out.flush(PATIENCE);
        IO.println("counted " + total);
    }
}
