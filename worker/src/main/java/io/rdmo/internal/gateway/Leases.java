package io.rdmo.internal.gateway;

import io.rdmo.internal.remote.BatchFrames;
import io.rdmo.internal.site.Writer;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.EndpointStore;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/** The endpoints that are open for remote writers. Any thread may use it. */
final class Leases implements AutoCloseable {
    private record Key(String target, String endpoint) {}

    private final Directory directory;
    private final Map<Key, Lease> leases = new ConcurrentHashMap<>();
    private final Map<Key, CompletableFuture<Void>> opening = new ConcurrentHashMap<>();

    Leases(Directory directory) {
        this.directory = directory;
    }

    /** One link at a time opens an endpoint, or a writer that came back meanwhile would be refused as its own rival. */
    Lease open(BatchFrames.Open open, Inlet inlet) throws IOException {
        Key key = new Key(open.target(), open.endpoint());
        CompletableFuture<Void> turn = new CompletableFuture<>();
        for (CompletableFuture<Void> other; (other = opening.putIfAbsent(key, turn)) != null; ) {
            other.join();
        }
        try {
            return open(key, open, inlet);
        } finally {
            opening.remove(key);
            turn.complete(null);
        }
    }

    /** The endpoint's own lock keeps out local writers. */
    private Lease open(Key key, BatchFrames.Open open, Inlet inlet) throws IOException {
        EndpointStore store =
                Targets.find(directory, open.target(), open.identity()).endpoint(open.endpoint());
        Lease held = leases.get(key);
        if (held != null && held.ticket == open.ticket() && held.passTo(inlet)) {
            return held;
        } else if (held != null && !held.closeIfDeserted() && !open.returning()) {
            throw new IOException(store + " already has a writer (process " + held.process + ")");
        }
        Lease lease = new Lease(
                Writer.open(store, open.unnamed(), open.process(), open.ticket(), open.returning()), open, inlet);
        leases.put(key, lease);
        return lease;
    }

    void expire() {
        leases.values().removeIf(Lease::closeIfExpired);
    }

    @Override
    public void close() {
        leases.values().forEach(Lease::close);
    }
}
