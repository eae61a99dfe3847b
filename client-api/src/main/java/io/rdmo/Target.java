package io.rdmo;

import io.rdmo.internal.backend.BatchSink;
import io.rdmo.internal.backend.TargetBackend;
import io.rdmo.internal.endpoint.EndpointSession;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.ExposedBuffer;
import io.rdmo.internal.store.MemoFile;
import io.rdmo.internal.store.Names;
import io.rdmo.internal.store.StoredRegion;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A named owner of regions. Its memory ends up as if one thread had run all its requests in turn. Any thread may use a
 * target. Every method throws {@link UnavailableException} if the directory is unusable or the worker unreachable. A
 * method that changes something throws {@link UnknownOutcomeException} if its answer is lost, or it fails half way.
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

    /** {@return the target's name} */
    public String name() {
        return backend.name();
    }

    /**
     * Creates a zeroed region of 1 byte to 8 TiB. If a region of that name and size exists, returns it unchanged. So
     * too if the region has {@linkplain #grow grown} from or past that size, so a program may create its regions at
     * each start.
     *
     * @throws IllegalArgumentException if another region has the name, or the target has 4,096 regions
     * @throws UnavailableException if the directory already has 8,192 regions
     */
    public Region create(String name, long size) {
        return createIn(name, size, RegionShape.Kind.PLAIN, null);
    }

    /**
     * Creates a region in the given file, and otherwise returns and throws as {@link #create(String, long)} does. An
     * existing file of that size is adopted with its bytes.
     *
     * @throws IllegalArgumentException if the file has another size or backs another region, or the worker is remote
     */
    public Region create(String name, long size, Path file) {
        return createIn(name, size, RegionShape.Kind.PLAIN, Objects.requireNonNull(file));
    }

    /**
     * Creates an empty ring of 512 bytes to 8 TiB, or returns the existing ring of that name and size. The ring's
     * header takes 256 of those bytes. A record takes 8 bytes more than its payload, rounded up to a multiple of 8, and
     * may take at most half of the space after the header.
     *
     * @throws IllegalArgumentException as {@link #create(String, long)} does
     */
    public Region createRing(String name, long size) {
        return createIn(name, size, RegionShape.Kind.RING, null);
    }

    /**
     * Creates a ring in the given file, and otherwise returns and throws as {@link #createRing(String, long)} does. An
     * existing ring of that size is adopted with its records.
     *
     * @throws IllegalArgumentException if the file holds anything but a ring of that size, or backs another region
     */
    public Region createRing(String name, long size, Path file) {
        return createIn(name, size, RegionShape.Kind.RING, Objects.requireNonNull(file));
    }

    private Region createIn(String name, long size, RegionShape.Kind kind, @Nullable Path file) {
        return new Region(this, StoreCall.get(() -> backend().create(name, size, kind, file)));
    }

    /**
     * Grows a plain region to at most 8 TiB while it is in use, and returns it. The region keeps its bytes, generation,
     * queued requests and history, and the new bytes are zeros. The same size changes nothing. No worker need be
     * running. Once this returns, the size survives power loss, and any request may name the new bytes.
     *
     * <p>Older {@link Region} objects reach the new bytes too. {@link Region#pointer} says what becomes of pointers.
     *
     * @throws RejectedException with {@link Status#UNKNOWN_REGION} if there is no such region
     * @throws IllegalArgumentException if the region is larger than that, a ring, or exposed
     */
    public Region grow(String name, long size) {
        return new Region(this, StoreCall.get(() -> backend().grow(name, size)).orElseThrow(() -> unknown(name)));
    }

    /**
     * Exposes this process's own memory as a region, which the remote worker then writes. A thread of the
     * library serves the memory, and reconnects after a lost link, until the region is {@linkplain #dropRegion dropped}
     * or the {@link Rdmo} is closed. <b>Free the memory only after the drop or the close has returned.</b>
     *
     * <p>While a region is not exposed, all its target's requests wait. Exposing the same memory again resumes the
     * region. Other memory under that name is a new generation, and requests for the old generation are refused.
     *
     * @param memory native memory that starts at a multiple of 8, from an arena that is not confined
     * @throws IllegalArgumentException if the memory is unsuitable, or a region in the worker's directory has the name
     * @throws IllegalStateException if this target was not reached through {@link Rdmo#connect}
     * @throws UnavailableException if another process exposes a region of that name
     */
    public Region expose(String name, MemorySegment memory) {
        return exposeAs(name, RegionShape.Kind.PLAIN, () -> ExposedBuffer.of(memory));
    }

    /**
     * Exposes a whole file, as {@link #expose(String, MemorySegment)} exposes a segment. If a later process on this
     * host exposes the file, it counts as the same memory, so the region resumes.
     */
    public Region expose(String name, Path file) {
        return exposeAs(name, RegionShape.Kind.PLAIN, () -> ExposedBuffer.of(file));
    }

    /**
     * Exposes memory as a ring, whose {@linkplain Region#reader reader} runs on this host. The memory must start with
     * zeros, or already hold a ring. The rules of {@link #expose(String, MemorySegment)} apply.
     */
    public Region exposeRing(String name, MemorySegment memory) {
        return exposeAs(name, RegionShape.Kind.RING, () -> ExposedBuffer.of(memory));
    }

    /** Exposes a whole file as a ring, as {@link #exposeRing(String, MemorySegment)} exposes a segment. */
    public Region exposeRing(String name, Path file) {
        return exposeAs(name, RegionShape.Kind.RING, () -> ExposedBuffer.of(file));
    }

    private Region exposeAs(String name, RegionShape.Kind kind, StoreCall<ExposedBuffer> memory) {
        return new Region(this, StoreCall.get(() -> backend().expose(name, kind, memory.call())));
    }

    /**
     * Returns the existing region of that name.
     *
     * @throws RejectedException with {@link Status#UNKNOWN_REGION} if there is no such region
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
     * Drops a region, and returns once no worker writes to it. Queued requests that name the region are refused. The
     * region's file is deleted, unless the region's creator chose the file.
     *
     * @throws RejectedException with {@link Status#UNKNOWN_REGION} if there is no such region
     * @throws PendingException if the region is dropped, but the worker has not confirmed the drop in time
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

    /** {@return whether an endpoint has that name} Unlike opening the endpoint, this creates nothing. */
    public boolean hasEndpoint(String name) {
        return StoreCall.get(() -> backend().hasEndpoint(Names.check("endpoint", name)));
    }

    /**
     * Returns whether the target's files are a copy: restored from a backup, or moved from another file system. The
     * original may then have had requests and endpoints that this target lacks. A copy stays one for good.
     *
     * @throws IllegalStateException if this target was reached through {@link Rdmo#connect}
     */
    public boolean isCopy() {
        return StoreCall.get(backend()::isCopy);
    }

    /**
     * Opens an endpoint as its one writer, creating it if needed. The endpoint continues where its last writer stopped.
     *
     * @throws UnavailableException at once, if the endpoint has a writer or the target has 1,024 endpoints open
     */
    public Endpoint endpoint(String name) {
        return openEndpoint(name, () -> backend().open(name, false), false);
    }

    /**
     * Opens an endpoint as {@link #endpoint(String)} does, with a {@link Memo} of 1 byte to 16 MiB. The call waits for
     * one write to the disk.
     *
     * @throws IllegalArgumentException if the size is out of range
     * @throws IllegalStateException if this target was reached through {@link Rdmo#connect}
     */
    public Endpoint endpointWithMemo(String name, int memoBytes) {
        if (memoBytes < 1 || memoBytes > MemoFile.MAX_BYTES) {
            throw new IllegalArgumentException("a memo has 1 byte to 16 MiB, not " + memoBytes + " bytes");
        }
        return openEndpoint(name, () -> backend().openWithMemo(name, memoBytes), false);
    }

    /**
     * Opens an endpoint that any number of platform or virtual threads may call at once. Each thread's requests stay in
     * order, and a thread that waits for a flush or for room blocks no other thread.
     *
     * <ul>
     *   <li>A fence applies to its thread's next request, which then waits for every thread's earlier requests.
     *   <li>Each thread may have a batch open. A commit enqueues the batch whole, with no other request inside it.
     *   <li>The endpoint has one checkpoint, the last that any thread committed.
     *   <li>A flush covers every thread's earlier requests. Only the thread that started a flush may await it. A flush
     *       throws for every refusal that might be its own thread's, even if another thread's flush already has, so it
     *       may name another thread's request. Until it has thrown, its thread's fenced requests are refused or
     *       rejected.
     *   <li>{@link Endpoint#close} waits for a call that is being written. A flush that is still waiting then throws
     *       {@link UnknownOutcomeException}, and any other call {@link IllegalStateException}.
     * </ul>
     *
     * @throws UnavailableException at once, if the endpoint has a writer or the target has 1,024 endpoints open
     */
    public Endpoint sharedEndpoint(String name) {
        return openEndpoint(name, () -> backend().open(name, false), true);
    }

    /**
     * Opens a new endpoint with a generated name. Once closed, the endpoint vanishes when its history expires, and
     * cannot be opened again after that. Name an endpoint yourself if it must resume after a crash or an unknown
     * outcome.
     */
    public Endpoint endpoint() {
        String name = EndpointStore.makeUpName();
        return openEndpoint(name, () -> backend().open(name, true), false);
    }

    private Endpoint openEndpoint(String name, StoreCall<BatchSink> sink, boolean isShared) {
        return rdmo.open(
                () -> new Endpoint(
                        this, new EndpointSession(backend, name, sink.call(), ApiErrors.INSTANCE), rdmo, isShared),
                Endpoint::close);
    }

    /**
     * Removes an endpoint with its queue, its checkpoint and its refusals.
     *
     * @throws IllegalArgumentException if there is no such endpoint, or it has requests that have not run
     * @throws UnavailableException if the endpoint has a writer
     * @throws PendingException if the worker has not released the endpoint in time
     */
    public void dropEndpoint(String name, Duration timeout) {
        Objects.requireNonNull(timeout);
        StoreCall.run(() -> backend().dropEndpoint(name, false, timeout));
    }

    /**
     * Stops all writes to the target's memory until {@link #resume()}, across restarts of the worker. Requests keep
     * queueing. Once this returns, the owner may rewrite any pointer, counter or guard.
     *
     * @throws PendingException if the pause is stored, but the worker has not confirmed it in time
     */
    public void pause(Duration timeout) {
        Objects.requireNonNull(timeout);
        StoreCall.run(() -> backend().pause(null, timeout));
    }

    /**
     * Pauses one endpoint's requests until {@link #resume(String)}, as {@link #pause(Duration)} pauses a whole target.
     *
     * @throws IllegalArgumentException if there is no such endpoint
     */
    public void pause(String endpoint, Duration timeout) {
        Objects.requireNonNull(timeout);
        StoreCall.run(() -> backend().pause(Objects.requireNonNull(endpoint), timeout));
    }

    /**
     * Ends a pause of the target. Endpoints that were paused by name stay paused. A target that the worker holds, as
     * after power loss, stays held until an operator runs {@code rdmo resume}.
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

    RingReader openReader(StoredRegion ring, @Nullable String name) {
        return rdmo.open(() -> new RingReader(rdmo, backend(), ring, name), RingReader::close);
    }

    TargetBackend backend() {
        rdmo.requireOpen();
        return backend;
    }

    boolean isSame(Target other) {
        return other.identity == identity;
    }

    /** Regions are identified by generation, which in another target would name some other region. */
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
