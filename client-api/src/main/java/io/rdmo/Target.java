package io.rdmo;

import io.rdmo.internal.backend.TargetBackend;
import io.rdmo.internal.endpoint.EndpointSession;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.ExposedBuffer;
import io.rdmo.internal.store.StoredRegion;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A named owner of regions. Its memory ends as if one thread had run all its requests one by one. Any thread may use
 * it. Each method throws {@link UnavailableException} if the directory cannot be used, or its worker not reached.
 * One that changes something throws {@link UnknownOutcomeException} if its answer is lost, or it fails half way.
 */
public final class Target {
    private final Rdmo rdmo;
    private final TargetBackend backend;
    private final long identity;

    Target(Rdmo rdmo, TargetBackend backend) {
        this.rdmo = rdmo;
        this.backend = backend;
        identity = backend.identity();
    }

    /** {@return its name} */
    public String name() {
        return backend.name();
    }

    /**
     * Makes a zeroed region of 1 byte to 8 TiB. If there is one of that name and size, returns it as it is.
     *
     * @throws IllegalArgumentException if another region has the name, or the target has 4,096 regions
     * @throws UnavailableException also if the directory has 8,192 regions
     */
    public Region create(String name, long size) {
        return createIn(name, size, RegionShape.Kind.PLAIN, null);
    }

    /**
     * Likewise, in a file of the caller's choice. An existing file of that size is adopted with its bytes.
     *
     * @throws IllegalArgumentException also if the file has another size or backs another region, or the worker is remote
     */
    public Region create(String name, long size, Path file) {
        return createIn(name, size, RegionShape.Kind.PLAIN, Objects.requireNonNull(file));
    }

    /**
     * Makes an empty ring of 512 bytes to 8 TiB, or returns the one of that name and size. Its header takes 256 of the
     * bytes. A record takes 8 more than its payload, rounded up to a multiple of 8, and at most half of the rest.
     *
     * @throws IllegalArgumentException as {@link #create(String, long)} does
     */
    public Region createRing(String name, long size) {
        return createIn(name, size, RegionShape.Kind.RING, null);
    }

    /**
     * Likewise, in a file of the caller's choice. An existing ring of that size is adopted with its records.
     *
     * @throws IllegalArgumentException also if the file holds anything else, or backs another region
     */
    public Region createRing(String name, long size, Path file) {
        return createIn(name, size, RegionShape.Kind.RING, Objects.requireNonNull(file));
    }

    private Region createIn(String name, long size, RegionShape.Kind kind, @Nullable Path file) {
        return new Region(this, StoreCall.get(() -> backend().create(name, size, kind, file)));
    }

    /**
     * Offers this process's own memory to the remote worker, as a region that it then writes by RMA. A thread of the
     * library serves it, and connects again after a lost link, until the region is {@linkplain #dropRegion dropped} or
     * the {@link Rdmo} is closed. <b>Free the memory only after one of those has returned.</b>
     *
     * <p>While a region of the target is not exposed, all the target's requests wait. The same memory, offered again,
     * goes on where it was. Other memory under that name is a new generation, and requests for the old one are refused.
     *
     * @param memory native, starting at a multiple of 8, and of an arena that is not confined
     * @throws IllegalArgumentException if the memory is unfit, or the name is that of a region in the worker's directory
     * @throws IllegalStateException if this target was not reached through {@link Rdmo#connect}
     * @throws UnavailableException also if another process offers a region of that name
     */
    public Region expose(String name, MemorySegment memory) {
        return exposeAs(name, RegionShape.Kind.PLAIN, () -> ExposedBuffer.of(memory));
    }

    /** Likewise for a whole file, which is the same memory to any later process on this host. */
    public Region expose(String name, Path file) {
        return exposeAs(name, RegionShape.Kind.PLAIN, () -> ExposedBuffer.of(file));
    }

    /** Likewise as a ring, whose {@linkplain Region#reader reader} runs here. It must start with zeros, or be a ring. */
    public Region exposeRing(String name, MemorySegment memory) {
        return exposeAs(name, RegionShape.Kind.RING, () -> ExposedBuffer.of(memory));
    }

    /** Likewise for a whole file. */
    public Region exposeRing(String name, Path file) {
        return exposeAs(name, RegionShape.Kind.RING, () -> ExposedBuffer.of(file));
    }

    private Region exposeAs(String name, RegionShape.Kind kind, StoreCall<ExposedBuffer> memory) {
        return new Region(this, StoreCall.get(() -> backend().expose(name, kind, memory.call())));
    }

    /**
     * Looks a region up.
     *
     * @throws RejectedException with {@link Status#UNKNOWN_REGION} if there is none
     */
    public Region region(String name) {
        return new Region(this, StoreCall.get(() -> backend().find(name)).orElseThrow(() -> unknown(name)));
    }

    /** {@return the regions, sorted by name} */
    public List<Region> regions() {
        return StoreCall.get(backend()::list).stream()
                .map(region -> new Region(this, region))
                .toList();
    }

    /**
     * Drops a region, and returns once no worker writes to it. Queued requests that name it are refused. Its file is
     * deleted, unless its maker chose the file.
     *
     * @throws RejectedException with {@link Status#UNKNOWN_REGION} if there is none
     * @throws PendingException if it is dropped, but the worker has not confirmed that in time
     */
    public void dropRegion(String name, Duration timeout) {
        Objects.requireNonNull(timeout);
        if (!StoreCall.get(() -> backend().dropRegion(name, timeout))) {
            throw unknown(name);
        }
    }

    private RejectedException unknown(String region) {
        return new RejectedException(
                "region " + region, Status.UNKNOWN_REGION, "target " + name() + " has no region of that name");
    }

    /**
     * Opens an endpoint as its one writer, making it if need be. It goes on from where its last writer stopped.
     *
     * @throws UnavailableException at once, if it has a writer or the target has 1,024 endpoints open
     */
    public Endpoint endpoint(String name) {
        return openEndpoint(name, false, false);
    }

    /**
     * Opens an endpoint that any number of platform or virtual threads may call at once. Each thread's requests keep
     * its order, and a thread that waits for a flush or for room holds up no other.
     *
     * <ul>
     *   <li>A fence applies to its thread's next request, which then waits for every thread's earlier requests.
     *   <li>Each thread may have a batch open. A commit enqueues it whole, with no other request inside it.
     *   <li>The endpoint has one checkpoint, the last that any thread committed.
     *   <li>A flush covers every thread's earlier requests, and only the thread that started it may await it. It throws
     *       for each refusal that may be of its own thread's requests, even if another thread's flush has. So it may
     *       name another thread's request. Until it has, its thread's fenced requests are refused or rejected.
     *   <li>{@link Endpoint#close} waits for a call that is being written. A flush that is still waiting then throws
     *       {@link UnknownOutcomeException}, and any other call {@link IllegalStateException}.
     * </ul>
     *
     * @throws UnavailableException at once, if it has a writer or the target has 1,024 endpoints open
     */
    public Endpoint sharedEndpoint(String name) {
        return openEndpoint(name, false, true);
    }

    /** Opens a new endpoint under a name made up for it. Once closed, it vanishes when its history expires, and opening it
     * by that name then fails. So give a name to an endpoint that must resume after a crash or an unknown outcome. */
    public Endpoint endpoint() {
        return openEndpoint(EndpointStore.makeUpName(), true, false);
    }

    private Endpoint openEndpoint(String name, boolean unnamed, boolean isShared) {
        return rdmo.open(
                () -> new Endpoint(
                        this,
                        new EndpointSession(backend, name, backend().open(name, unnamed), ApiErrors.INSTANCE),
                        rdmo,
                        isShared),
                Endpoint::close);
    }

    /**
     * Removes an endpoint with its queue, its checkpoint and its refusals.
     *
     * @throws IllegalArgumentException if there is none, or it has requests that have not run
     * @throws UnavailableException if it has a writer
     * @throws PendingException if the worker has not let go of it in time
     */
    public void dropEndpoint(String name, Duration timeout) {
        Objects.requireNonNull(timeout);
        StoreCall.run(() -> backend().dropEndpoint(name, false, timeout));
    }

    /**
     * Stops all writes to the target's memory until {@link #resume()}, across restarts of the worker. Requests keep
     * queueing. Once this returns, the owner may rewrite any pointer, counter or guard.
     *
     * @throws PendingException if the pause stands, but the worker has not confirmed it in time
     */
    public void pause(Duration timeout) {
        Objects.requireNonNull(timeout);
        StoreCall.run(() -> backend().pause(null, timeout));
    }

    /**
     * Likewise for the requests of one endpoint, until {@link #resume(String)}.
     *
     * @throws IllegalArgumentException if there is no such endpoint
     */
    public void pause(String endpoint, Duration timeout) {
        Objects.requireNonNull(timeout);
        StoreCall.run(() -> backend().pause(Objects.requireNonNull(endpoint), timeout));
    }

    /**
     * Ends a pause of the target. Endpoints that were paused by name stay paused. A target that the worker holds, as after
     * power loss, stays held until an operator runs {@code rdmo resume}.
     */
    public void resume() {
        StoreCall.run(() -> backend().resume(null));
    }

    /**
     * Ends a pause of one endpoint.
     *
     * @throws IllegalArgumentException if there is no such endpoint
     */
    public void resume(String endpoint) {
        StoreCall.run(() -> backend().resume(Objects.requireNonNull(endpoint)));
    }

    RingReader openReader(StoredRegion ring) {
        return rdmo.open(() -> new RingReader(rdmo, backend(), ring), RingReader::close);
    }

    TargetBackend backend() {
        rdmo.requireOpen();
        return backend;
    }

    boolean isSame(Target other) {
        return other.identity == identity;
    }

    /** A generation means nothing in another target, where it would name some other region. */
    void requireSame(Target other) {
        if (!isSame(other)) {
            throw new IllegalArgumentException(
                    "a region of target " + other.name() + " cannot be used with another target, " + name());
        }
    }

    @Override
    public String toString() {
        return name();
    }
}
