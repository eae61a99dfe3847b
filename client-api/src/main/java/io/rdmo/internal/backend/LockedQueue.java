package io.rdmo.internal.backend;

import io.rdmo.internal.os.LockFile;
import io.rdmo.internal.queue.QueueWriter;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.MemoFile;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.jspecify.annotations.Nullable;

/** The locks and files of an endpoint's one writer: a local client, or the worker acting for a remote client. */
public record LockedQueue(
        EndpointStore store,
        LockFile count,
        LockFile lock,
        Counters counters,
        QueueWriter queue,
        LocalResultSlots results,
        @Nullable MemoFile memo)
        implements AutoCloseable {
    /** The endpoint has had another writer, or has been dropped, since this writer last held it. */
    public static final class Replaced extends IOException {
        Replaced(EndpointStore store) {
            super("this writer is locked out of " + store + ", which was dropped or taken over while it was away");
        }
    }

    /**
     * Opens an endpoint, and creates it if needed.
     *
     * @param process the writing process, as {@code PID@HOST}
     * @param ticket a remote writer's own number, or 0
     * @param returning whether the endpoint must still have that ticket
     */
    public static LockedQueue open(EndpointStore store, boolean unnamed, String process, long ticket, boolean returning)
            throws IOException {
        return open(store, unnamed, process, ticket, returning, 0);
    }

    /** @param memoBytes the size of the endpoint's memo, or 0 for a writer that keeps none */
    static LockedQueue open(
            EndpointStore store, boolean unnamed, String process, long ticket, boolean returning, int memoBytes)
            throws IOException {
        if (returning) {
            requireTicket(store, ticket);
        }
        LockFile count = store.countAsOpen();
        LockFile lock = null;
        Counters counters = null;
        QueueWriter queue = null;
        MemoFile memo = null;
        try {
            lock = store.lockAsWriter(unnamed);
            if (returning) {
                requireTicket(store, ticket);
            }
            counters = store.counters();
            counters.setTicket(ticket);
            queue = new QueueWriter(store, counters, process);
            if (memoBytes == 0) {
                MemoFile.remove(store);
            } else {
                memo = MemoFile.open(store, counters, memoBytes);
            }
            store.announce();
            return new LockedQueue(
                    store, count, lock, counters, queue, new LocalResultSlots(store, counters, queue), memo);
        } catch (IOException | RuntimeException e) {
            if (queue != null) {
                queue.close();
            }
            if (memo != null) {
                memo.close();
            }
            if (counters != null) {
                counters.close();
            }
            if (lock != null) {
                lock.close();
            }
            count.close();
            throw e;
        }
    }

    private static void requireTicket(EndpointStore store, long ticket) throws IOException {
        if (!store.exists()) {
            throw new Replaced(store);
        }
        try (Counters counters = store.counters()) {
            if (counters.ticket() != ticket || counters.isDropped()) {
                throw new Replaced(store);
            }
        }
    }

    /** Why the endpoint's requests have not all run. */
    public static String whyWaiting(EndpointStore store, Counters counters) {
        try {
            return store.obstacle(counters).orElse("the worker has reached request " + counters.appliedSequence());
        } catch (IOException | UncheckedIOException e) {
            return Failures.explain(e);
        }
    }

    public static String describeBacklog(long limit) {
        return "the " + (limit % (1 << 20) == 0 ? (limit >> 20) + " MiB" : limit + "-byte") + " backlog";
    }

    @Override
    public void close() {
        try (count;
                lock;
                counters;
                results;
                memo) {
            queue.close();
        }
    }
}
