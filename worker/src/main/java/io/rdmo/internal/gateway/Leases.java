package io.rdmo.internal.gateway;

import io.rdmo.internal.backend.LockedQueue;
import io.rdmo.internal.protocol.BatchFrames;
import io.rdmo.internal.queue.FreshBatches;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.EndpointStore;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SequencedMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** The endpoints that are open for remote writers. Thread-safe. */
final class Leases implements AutoCloseable {
    private static final int MAX_REMEMBERED_WRITERS = 4096;

    record Key(String target, String endpoint) {
        Key(BatchFrames.Open open) {
            this(open.target(), open.endpoint());
        }
    }

    @FunctionalInterface
    private interface Step<T extends @Nullable Object, E extends Exception> {
        T run() throws E;
    }

    private final Directory directory;
    private final FreshBatches fresh;
    private final Map<Key, Lease> leases = new ConcurrentHashMap<>();
    private final Map<Key, CompletableFuture<Void>> opening = new ConcurrentHashMap<>();

    /** By ticket, the {@code told} of each writer that has finished, and whose lease has yet to end. */
    private final Map<Long, Long> releasing = new ConcurrentHashMap<>();

    /** The final queue volume of recent leases, by ticket. It tells a locked-out writer which batches were queued. */
    private final SequencedMap<Long, Long> finalVolumes = new LinkedHashMap<>();

    private final AtomicBoolean isExpiring = new AtomicBoolean();

    Leases(Directory directory, FreshBatches fresh) {
        this.fresh = fresh;
        this.directory = directory;
    }

    Lease open(BatchFrames.Open open, ChannelState channel) throws IOException {
        Key key = new Key(open);
        return inTurn(key, () -> open(key, open, channel));
    }

    /**
     * Returns the job that ends the writer's lease, if it has one, whichever link opened the lease. The job may wait
     * its turn, so from now on another writer that opens the endpoint ends the lease too.
     */
    Runnable beginRelease(BatchFrames.Open open, long told) {
        Key key = new Key(open);
        releasing.put(open.ticket(), told);
        return () -> {
            try {
                Lease held = inTurn(key, () -> leases.get(key));
                if (held != null && held.ticket == open.ticket()) {
                    held.release(told);
                }
            } finally {
                releasing.remove(open.ticket());
            }
        };
    }

    /** One link at a time opens an endpoint, or a writer that reconnects would be refused as its own rival. */
    private <T extends @Nullable Object, E extends Exception> T inTurn(Key key, Step<T, E> step) throws E {
        CompletableFuture<Void> turn = new CompletableFuture<>();
        for (CompletableFuture<Void> other; (other = opening.putIfAbsent(key, turn)) != null; ) {
            other.join();
        }
        try {
            return step.run();
        } finally {
            opening.remove(key);
            turn.complete(null);
        }
    }

    /** The endpoint's own lock keeps out local writers. */
    private Lease open(Key key, BatchFrames.Open open, ChannelState channel) throws IOException {
        EndpointStore store =
                TargetLookup.find(directory, open.target(), open.identity()).endpoint(open.endpoint());
        Lease held = leases.get(key);
        Long told = held == null ? null : releasing.get(held.ticket);
        if (held != null && told != null) {
            held.release(told);
        }
        if (held != null && held.ticket == open.ticket() && held.passTo(channel)) {
            return held;
        } else if (held != null && !held.closeIfDeserted() && !open.returning()) {
            throw new IOException(store + " already has a writer " + held.describeWriter());
        }
        LockedQueue writer = LockedQueue.open(store, open.unnamed(), open.process(), open.ticket(), open.returning());
        Lease lease = new Lease(writer, fresh, open, channel, volume -> remember(open.ticket(), volume));
        leases.put(key, lease);
        return lease;
    }

    private synchronized void remember(long ticket, long volume) {
        finalVolumes.putLast(ticket, volume);
        if (finalVolumes.size() > MAX_REMEMBERED_WRITERS) {
            finalVolumes.pollFirstEntry();
        }
    }

    /** The queue's volume when the locked-out writer with this ticket last held the endpoint. */
    synchronized long finalVolume(long ticket) {
        return finalVolumes.getOrDefault(ticket, BatchFrames.UNKNOWN_VOLUME);
    }

    /** Ends the leases that have run out. That waits for locks and the disk, so one of the given threads does it. */
    void expire(Executor threads) {
        if (!leases.values().stream().allMatch(Lease::isHeld) && isExpiring.compareAndSet(false, true)) {
            threads.execute(() -> {
                try {
                    leases.values().removeIf(Lease::closeIfExpired);
                } finally {
                    isExpiring.set(false);
                }
            });
        }
    }

    @Override
    public void close() {
        leases.values().forEach(Lease::close);
    }
}
