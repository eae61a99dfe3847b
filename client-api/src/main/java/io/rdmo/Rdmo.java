package io.rdmo;

import io.rdmo.internal.store.Directory;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Consumer;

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

    /** How to close each endpoint and reader. */
    private final Map<Object, Runnable> opened = new ConcurrentHashMap<>();

    /** Keeps {@link #close} from missing an endpoint or a reader that another thread is just opening. */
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
     * Closes every endpoint and reader opened through this. What was enqueued is kept. Closing again does nothing.
     *
     * @throws IllegalStateException if another thread is using one of the endpoints; this then stays open
     */
    @Override
    public void close() {
        opening.writeLock().lock();
        try {
            opened.values().forEach(Runnable::run);
            closed = true;
            directory.close();
        } finally {
            opening.writeLock().unlock();
        }
    }

    /** Opens something that {@link #close} will close, unless it is forgotten first. */
    <T> T open(StoreCall<T> opener, Consumer<T> closer) {
        opening.readLock().lock();
        try {
            T thing = StoreCall.get(opener);
            opened.put(thing, () -> closer.accept(thing));
            return thing;
        } finally {
            opening.readLock().unlock();
        }
    }

    void forget(Object closed) {
        opened.remove(closed);
    }

    void requireOpen() {
        if (closed) {
            throw new IllegalStateException("the Rdmo for " + directory.path() + " is closed");
        }
    }
}
