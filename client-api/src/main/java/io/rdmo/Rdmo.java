package io.rdmo;

import io.rdmo.internal.backend.Backend;
import io.rdmo.internal.backend.LocalBackend;
import io.rdmo.internal.link.Address;
import io.rdmo.internal.link.Credentials;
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
 * The entry point: a directory shared with a worker, or a connection to a remote worker. Any thread may use it.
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
     * Opens a directory. If it is missing, creates it, private to this user. No worker has to be running.
     *
     * @throws UnavailableException if the directory cannot be used, or if the JVM lacks flags, which the message lists
     */
    public static Rdmo open(Path directory) {
        return new Rdmo(new LocalBackend(StoreCall.get(() -> SharedDirectory.open(directory))));
    }

    /**
     * Returns a client of the worker at {@code HOST:PORT}. Nothing is sent until a call needs the worker; a call that
     * cannot reach the worker in time throws {@link UnavailableException}.
     * The first endpoint starts the daemon thread {@code rdmo-link}, and each exposed region starts a thread {@code
     * rdmo-expose}. The threads end at {@link #close}.
     *
     * @param options on loopback, {@link FabricOptions#defaults} will do
     * @throws IllegalArgumentException if the address is malformed, or a token or TLS file is unusable
     * @throws UnavailableException if this host is not Linux on amd64 or aarch64
     */
    public static Rdmo connect(String address, FabricOptions options) {
        LinkSettings settings = LinkSettings.of(
                Credentials.read(options.tokenFile(), options.tlsCertificate(), options.tlsKey(), options.tlsCa()),
                options.provider(),
                options.device(),
                options.address(),
                options.timeout());
        return new Rdmo(StoreCall.get(() -> new RemoteBackend(Address.parse(address), settings)));
    }

    /**
     * Keeps a span of native memory registered with the fabric, so that large payloads inside the span need no
     * registration of their own. Up to 64 spans and 1 GiB stay registered; beyond that, the least recently used span is
     * deregistered first. Has no effect unless libfabric carries the link.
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
     * {@return the target of that name, which is created if it does not exist}
     *
     * @throws UnavailableException if the target is new, and the directory already has 1,024 targets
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
     * region's creator chose are kept. Existing {@link Target} objects for it then throw, even if the name is reused.
     *
     * @throws IllegalArgumentException if there is no such target, or it has requests that have not run
     * @throws UnavailableException if one of the target's endpoints has a writer
     * @throws PendingException if the target is dropped, but the worker has not released it in time
     */
    public void dropTarget(String name, Duration timeout) {
        requireOpen();
        Objects.requireNonNull(timeout);
        StoreCall.run(() -> backend.dropTarget(name, false, timeout));
    }

    /**
     * Closes this client with all its endpoints and readers. Enqueued requests are kept. Closing again does nothing.
     *
     * @throws IllegalStateException if another thread is using one of the endpoints; the client then stays open
     * @throws UnknownOutcomeException as {@link Endpoint#close} does, with other endpoints' failures as suppressed
     *     exceptions. The client still closes, unless one of them is an {@code IllegalStateException}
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
                    // Nothing else will ever report these requests, so no other failure may hide them.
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

    /** Opens an endpoint or a reader, which {@link #close} will close unless {@link #forget} is called first. */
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

    /** Returns whether the endpoint or reader was still open. */
    boolean forget(Object closing) {
        return opened.remove(closing) != null;
    }

    void requireOpen() {
        if (closed) {
            throw new IllegalStateException("the Rdmo for " + backend + " is closed");
        }
    }
}
