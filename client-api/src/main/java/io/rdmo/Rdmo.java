package io.rdmo;

import io.rdmo.internal.backend.Backend;
import io.rdmo.internal.backend.LocalBackend;
import io.rdmo.internal.link.Address;
import io.rdmo.internal.link.LinkSettings;
import io.rdmo.internal.remote.RemoteBackend;
import io.rdmo.internal.store.SharedDirectory;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Consumer;

/**
 * The way in: a directory that is shared with a worker, or a connection to one on another host. Any thread may use it.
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
    private final Backend backend;

    /** How to close each endpoint and reader. */
    private final Map<Object, Runnable> opened = new ConcurrentHashMap<>();

    /** Keeps {@link #close} from missing an endpoint or a reader that another thread is just opening. */
    private final ReadWriteLock opening = new ReentrantReadWriteLock();

    private volatile boolean closed;

    private Rdmo(Backend backend) {
        this.backend = backend;
    }

    /**
     * Opens a directory, and makes it, private to this user, if need be. No worker has to be running.
     *
     * @throws UnavailableException if it cannot be used, or if the JVM lacks flags, which the message lists
     */
    public static Rdmo open(Path directory) {
        return new Rdmo(new LocalBackend(StoreCall.get(() -> SharedDirectory.open(directory))));
    }

    /**
     * Reaches the worker that listens at {@code HOST:PORT}. Nothing is sent until it is needed, and a call that then
     * cannot reach the worker in time throws {@link UnavailableException}. Endpoints and offered memory need libfabric.
     * The first endpoint starts the daemon thread {@code rdmo-link}, and each offered region one {@code rdmo-offer}.
     * They end at {@link #close}.
     *
     * @param options on loopback, {@link FabricOptions#defaults} will do
     * @throws IllegalArgumentException if that is not an address, or the token file is unfit
     * @throws UnavailableException if this is not Linux on amd64 or aarch64
     */
    public static Rdmo connect(String address, FabricOptions options) {
        LinkSettings settings = LinkSettings.of(
                options.tokenFile(), options.provider(), options.device(), options.address(), options.timeout());
        return new Rdmo(StoreCall.get(() -> new RemoteBackend(Address.parse(address), settings)));
    }

    /**
     * Keeps a span of native memory registered with the fabric, so that large payloads inside it are not each registered
     * anew. Up to 64 spans and 1 GiB stay so, and the longest unused go first. On a directory it changes nothing.
     *
     * @throws IllegalArgumentException if the span is empty, freed or on the heap
     */
    public KeptSpan keep(MemorySegment span) {
        requireOpen();
        if (!span.isNative() || span.byteSize() == 0 || !span.scope().isAlive()) {
            throw new IllegalArgumentException("only live native memory of at least one byte can be kept");
        }
        return new KeptSpan(backend.keep(span));
    }

    /**
     * {@return the target of that name, made if need be}
     *
     * @throws UnavailableException if it is new, and the directory has 1,024 targets
     */
    public Target target(String name) {
        requireOpen();
        return new Target(this, StoreCall.get(() -> backend.target(name)));
    }

    /** {@return the names of the targets, sorted} */
    public List<String> targets() {
        requireOpen();
        return StoreCall.get(backend::targetNames);
    }

    /**
     * Removes a target with its regions, endpoints and history, and returns once no worker writes for it. Files that a
     * region's maker chose are kept. Each {@link Target} object of it then throws, even if the name is used again.
     *
     * @throws IllegalArgumentException if there is none, or it has requests that have not run
     * @throws UnavailableException if one of its endpoints has a writer
     * @throws PendingException if it is dropped, but the worker has not let go of it in time
     */
    public void dropTarget(String name, Duration timeout) {
        requireOpen();
        Objects.requireNonNull(timeout);
        StoreCall.run(() -> backend.dropTarget(name, false, timeout));
    }

    /**
     * Closes every endpoint and reader opened through this. What was enqueued is kept. Closing again does nothing.
     *
     * @throws IllegalStateException if another thread is using one of the endpoints; this then stays open
     * @throws UnknownOutcomeException as {@link Endpoint#close} does, with that of each further endpoint suppressed. This
     *     is closed all the same, unless an {@code IllegalStateException} is among those
     */
    @Override
    public void close() {
        opening.writeLock().lock();
        try {
            Deque<RuntimeException> failures = new ArrayDeque<>();
            for (Runnable closer : opened.values()) {
                try {
                    closer.run();
                } catch (UnknownOutcomeException e) {
                    // Nothing else will ever tell of these requests, so no other failure may hide them.
                    failures.addFirst(e);
                } catch (RdmoException | IllegalStateException e) {
                    failures.addLast(e);
                }
            }
            if (failures.stream().noneMatch(IllegalStateException.class::isInstance)) {
                closed = true;
                backend.close();
            }
            RuntimeException first = failures.poll();
            if (first != null) {
                failures.forEach(first::addSuppressed);
                throw first;
            }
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

    /** Returns whether it was open. */
    boolean forget(Object closing) {
        return opened.remove(closing) != null;
    }

    void requireOpen() {
        if (closed) {
            throw new IllegalStateException("the Rdmo for " + backend + " is closed");
        }
    }
}
