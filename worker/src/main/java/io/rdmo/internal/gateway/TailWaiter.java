package io.rdmo.internal.gateway;

import io.rdmo.internal.os.Threads;
import io.rdmo.internal.store.RingCursor;
import io.rdmo.internal.store.RingFile;
import java.io.IOException;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;

/**
 * Sleeps on a ring's futex for a session, which cannot do that while it waits for its socket. The waiter's thread has
 * a mapping of its own.
 */
final class TailWaiter implements AutoCloseable {
    private final BlockingQueue<Long> positions = new ArrayBlockingQueue<>(1);
    private final Thread thread;

    /** Takes the ring over. */
    TailWaiter(RingFile ring, Runnable wake) {
        thread = Thread.ofPlatform().name("rdmo-tail").start(() -> run(ring, wake));
    }

    /** Asks for one wake-up, once the tail is beyond that position, or the ring is held or dropped. */
    void wakeAfter(long position) {
        positions.clear();
        positions.add(position);
    }

    private void run(RingFile ring, Runnable wake) {
        try (ring) {
            while (true) {
                long position = positions.take();
                try {
                    new RingCursor(ring, position).await(0, Long.MAX_VALUE);
                } catch (IOException | InternalError damaged) {
                    // The session meets the same damage, and reports it.
                }
                wake.run();
            }
        } catch (InterruptedException closed) {
            return;
        }
    }

    @Override
    public void close() {
        thread.interrupt();
        Threads.join(thread);
    }
}
