package io.rdmo;

import io.rdmo.internal.store.Directory;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/**
 * The way in: one directory, shared with a worker and with other clients. Any thread may use it.
 *
 * {@snippet :
 * try (Rdmo rdmo = Rdmo.open(directory)) {
 *     Target collector = rdmo.target("collector");
 *     Pointer tail = collector.create("tails", 4096).pointer(0, collector.create("log", 1 << 30));
 *     try (Endpoint out = collector.endpoint("sensor-7")) {
 *         out.append(tail, reading);
 *         out.flush(Duration.ofSeconds(5));
 *     }
 * }
 * }
 *
 * <p>Names of targets, regions and endpoints have 1 to 64 characters from {@code A-Za-z0-9._-}, and start with neither
 * {@code .} nor {@code -}. Any other name throws {@link IllegalArgumentException}.
 */
public final class Rdmo implements AutoCloseable {
    private final Directory directory;
    private final Set<Endpoint> endpoints = ConcurrentHashMap.newKeySet();

    /** Keeps {@link #close} from missing an endpoint that another thread is just opening. */
    private final ReadWriteLock opening = new ReentrantReadWriteLock();

    private volatile boolean closed;

    private Rdmo(Directory directory) {
        this.directory = directory;
    }

    /**
     * Opens a directory, and makes it, private to this user, if need be. No worker has to be running.
     *
     * @throws UnavailableException if it cannot be used, or if the JVM lacks flags, which the message lists
     */
    public static Rdmo open(Path directory) {
        return new Rdmo(StoreCall.get(() -> Directory.open(directory)));
    }

    /** {@return the target of that name, made if need be} */
    public Target target(String name) {
        requireOpen();
        return new Target(this, StoreCall.get(() -> directory.target(name)));
    }

    /** {@return the names of the targets, sorted} */
    public List<String> targets() {
        requireOpen();
        return StoreCall.get(directory::targetNames);
    }

    /**
     * Closes every endpoint opened through this. What they enqueued is kept. Closing again does nothing.
     *
     * @throws IllegalStateException if another thread is using one of them; this then stays open
     */
    @Override
    public void close() {
        opening.writeLock().lock();
        try {
            endpoints.forEach(Endpoint::close);
            closed = true;
            directory.close();
        } finally {
            opening.writeLock().unlock();
        }
    }

    Endpoint openEndpoint(Target target, String name, boolean unnamed) throws IOException {
        opening.readLock().lock();
        try {
            Endpoint endpoint = new Endpoint(Stream.open(target, target.store().endpoint(name), unnamed), this);
            endpoints.add(endpoint);
            return endpoint;
        } finally {
            opening.readLock().unlock();
        }
    }

    void forget(Endpoint endpoint) {
        endpoints.remove(endpoint);
    }

    void requireOpen() {
        if (closed) {
            throw new IllegalStateException("the Rdmo for " + directory.path() + " is closed");
        }
    }
}
