package io.rdmo.internal.monitor;

import io.rdmo.internal.os.Threads;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadFactory;

/**
 * Runs each HTTP request on a thread of its own. The JDK's server blocks that thread while the client is slow, so slow
 * clients would fill a pool. Here the oldest request is aborted to make room, so a probe always gets a thread.
 */
final class RequestThreads implements Executor {
    static final int MAX_REQUESTS = 32;

    private record Request(Thread thread, long startNanos) {}

    private final ThreadFactory threads;
    private final Deque<Request> oldestFirst = new ArrayDeque<>();

    RequestThreads(ThreadFactory threads) {
        this.threads = threads;
    }

    @Override
    public synchronized void execute(Runnable work) {
        oldestFirst.removeIf(request -> !request.thread.isAlive());
        if (oldestFirst.size() == MAX_REQUESTS) {
            abortOldest();
        }
        Thread thread = threads.newThread(work);
        oldestFirst.add(new Request(thread, System.nanoTime()));
        thread.start();
    }

    synchronized void abortOlderThan(Duration age) {
        while (!oldestFirst.isEmpty() && System.nanoTime() - oldestFirst.getFirst().startNanos >= age.toNanos()) {
            abortOldest();
        }
    }

    /** A request waits only for its socket or for a page. An interrupt ends either wait, and closes the connection. */
    private void abortOldest() {
        Thread thread = oldestFirst.removeFirst().thread;
        thread.interrupt();
        Threads.join(thread);
    }
}
