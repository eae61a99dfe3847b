package io.rdmo.internal.gateway;

import io.rdmo.internal.link.Wire;
import io.rdmo.internal.os.Threads;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The admitted connections, and the threads that serve them. An idle connection has no thread: it waits in one
 * selector, whose thread hands it to the pool when bytes arrive or its time is up.
 */
final class AdmittedClients implements AutoCloseable {
    private static final long LONGEST_SLEEP_NANOS = TimeUnit.HOURS.toNanos(1);

    private final ExecutorService pool = new ThreadPoolExecutor(
            0,
            Integer.MAX_VALUE,
            2,
            TimeUnit.SECONDS,
            new SynchronousQueue<>(),
            Thread.ofPlatform().name("rdmo-session").factory());

    /** For sessions that never wait for their peers, and give up their threads when others wait. */
    final SessionThreads brief = new SessionThreads(pool, 64);

    /** For sessions that may wait: for a pause, for a host to take its writes, or for libfabric. */
    final SessionThreads patient = new SessionThreads(pool, 1024);

    /** For building listings, which may take megabytes of heap each, and which wait for no peer. */
    final SessionThreads listers = new SessionThreads(pool, 4);

    /** For opening and closing endpoints, which waits for locks and the disk. */
    final SessionThreads openers = new SessionThreads(pool, 64);

    final Complaints complaints = new Complaints();

    private final Set<AdmittedClient> all = ConcurrentHashMap.newKeySet();
    private final Selector selector = Selector.open();
    private final Thread self = Thread.ofPlatform().name("rdmo-selector").unstarted(this::run);
    private final long origin = System.nanoTime();

    /** No parked client's time is up before this many nanoseconds from the origin. */
    private final AtomicLong nextDue = new AtomicLong();

    private volatile boolean stopping;

    AdmittedClients() throws IOException {}

    void start(Thread.UncaughtExceptionHandler onDeath) {
        self.setUncaughtExceptionHandler(onDeath);
        self.start();
    }

    int size() {
        return all.size();
    }

    void add(Wire wire, Session first) {
        AdmittedClient client = new AdmittedClient(this, wire, first, brief);
        all.add(client);
        client.wake();
    }

    SelectionKey register(AdmittedClient client) throws IOException {
        return client.wire.connection().channel().register(selector, 0, client);
    }

    /** Makes the selector see a client's new interest, and its time. */
    void parked(long nanos) {
        expect(System.nanoTime(), nanos);
        selector.wakeup();
    }

    private void expect(long now, long nanos) {
        nextDue.accumulateAndGet(now - origin + Math.min(nanos, LONGEST_SLEEP_NANOS), Math::min);
    }

    /** The JDK closes a registered socket only when its selector next runs. */
    void remove(AdmittedClient client) {
        all.remove(client);
        selector.wakeup();
    }

    private void run() {
        try {
            while (!stopping) {
                long now = System.nanoTime();
                long left = nextDue.get() - (now - origin);
                if (left > 0) {
                    selector.select(AdmittedClients::resume, TimeUnit.NANOSECONDS.toMillis(left) + 1);
                } else {
                    nextDue.set(now - origin + LONGEST_SLEEP_NANOS);
                    all.forEach(client -> expect(now, client.wakeIfDue(now)));
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void resume(SelectionKey key) {
        try {
            key.interestOps(0);
        } catch (CancelledKeyException closed) {
            // The session finds that out for itself.
        }
        ((AdmittedClient) key.attachment()).wake();
    }

    @Override
    public void close() throws IOException {
        stopping = true;
        selector.wakeup();
        Threads.join(self);
        pool.shutdownNow();
        pool.close();
        try (selector) {
            List.copyOf(all).forEach(AdmittedClient::close);
        }
    }
}
