package io.rdmo.internal.resp;

import io.netty.channel.SelectStrategy;
import io.netty.util.IntSupplier;
import java.util.concurrent.TimeUnit;

/**
 * Polls the sockets for a moment before the event loop sleeps. A client that waits for each answer is back within that
 * moment, and waking the loop would cost that client about as much as its send.
 */
final class BriefSpin implements SelectStrategy {
    /** On one core, the client could not run meanwhile. */
    private static final long SPIN_NANOS =
            Runtime.getRuntime().availableProcessors() > 1 ? TimeUnit.MICROSECONDS.toNanos(30) : 0;

    @Override
    public int calculateStrategy(IntSupplier readySockets, boolean hasTasks) throws Exception {
        if (hasTasks) {
            return readySockets.get();
        }
        for (long start = System.nanoTime(); System.nanoTime() - start < SPIN_NANOS; ) {
            int ready = readySockets.get();
            if (ready > 0) {
                return ready;
            }
        }
        return SELECT;
    }
}
