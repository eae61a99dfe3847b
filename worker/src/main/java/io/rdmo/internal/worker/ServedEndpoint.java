package io.rdmo.internal.worker;

import io.rdmo.internal.engine.EndpointQueue;
import io.rdmo.internal.queue.QueueReader;
import io.rdmo.internal.request.Progress;
import io.rdmo.internal.request.Request;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.EndpointStore;
import java.io.IOException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** An endpoint's queue and counters, as the engine's port. The supervisor opens and closes it. */
final class ServedEndpoint implements EndpointQueue, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger("rdmo");
    private static final long RETRY_NANOS = TimeUnit.SECONDS.toNanos(1);

    final EndpointStore store;
    final Counters counters;
    final Progress progress;
    final long writerLock;
    private final long id;
    private final QueueReader reader;

    /** Set by the engine's thread when it has let go of the endpoint for good. */
    volatile boolean retired;

    // The engine's thread writes these.
    private @Nullable String problem;
    private long haltedAt;
    private long sequenceRead;

    ServedEndpoint(EndpointStore store, Executor chores) throws IOException {
        this.store = store;
        counters = store.counters();
        try {
            progress = counters.progress();
        } catch (IllegalArgumentException e) {
            counters.close();
            throw new IOException("the counters of " + store + " are damaged: " + e.getMessage(), e);
        }
        id = counters.id();
        writerLock = store.writerLock();
        counters.problem().clear();
        reader = new QueueReader(
                store.queue(), counters, progress.position, progress.sequence, chores, store.target()::ringEngine);
    }

    @Override
    public long id() {
        return id;
    }

    @Override
    public boolean next(Request cursor) {
        try {
            if ((problem != null && System.nanoTime() - haltedAt < RETRY_NANOS) || !reader.next(cursor)) {
                return false;
            }
        } catch (IOException e) {
            halt(Disk.explain(e));
            return false;
        }
        sequenceRead = cursor.lastSequence();
        if (problem != null) {
            LOG.info("{} goes on", store);
            problem = null;
            counters.problem().clear();
        }
        return true;
    }

    private void halt(String why) {
        if (!why.equals(problem)) {
            LOG.error("{} is halted: {}", store, why);
            problem = why;
            counters.problem().set(why);
        }
        haltedAt = System.nanoTime();
    }

    @Override
    public void settle(Progress settled) {
        counters.settle(settled);
        reader.release();
    }

    @Override
    public void forceBatches() {
        throw new UnsupportedOperationException("this worker does not guard against power loss");
    }

    @Override
    public void forceProgress() {
        throw new UnsupportedOperationException("this worker does not guard against power loss");
    }

    /** Whether all that is enqueued has run. Only the engine's thread may ask, between groups. */
    boolean isDrained() {
        if (counters.isOpen()) {
            return reader.isAtEnd() && sequenceRead <= progress.sequence;
        }
        return counters.tail().volume() <= progress.volume;
    }

    @Override
    public void close() {
        reader.close();
        counters.close();
    }
}
