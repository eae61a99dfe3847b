package io.rdmo;

import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.store.StoredRegion;
import io.rdmo.internal.store.TargetStore;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * A named owner of regions. Its memory ends as if one thread had run all its requests one by one. Any thread may use
 * it. Each method throws {@link UnavailableException} if the directory cannot be used.
 */
public final class Target {
    private final Rdmo rdmo;
    private final TargetStore store;
    private final long identity;

    Target(Rdmo rdmo, TargetStore store) {
        this.rdmo = rdmo;
        this.store = store;
        identity = store.control().identity();
    }

    /** {@return its name} */
    public String name() {
        return store.name();
    }

    /**
     * Makes a zeroed region of 1 byte to 8 TiB. If there is one of that name and size, returns it as it is.
     *
     * @throws IllegalArgumentException if another region has the name, or the target has 4,096 regions
     */
    public Region create(String name, long size) {
        return createIn(name, size, RegionShape.Kind.PLAIN, null);
    }

    /**
     * Likewise, in a file of the caller's choice. An existing file of that size is adopted with its bytes.
     *
     * @throws IllegalArgumentException also if the file has another size, or backs another region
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
        return new Region(this, StoreCall.get(() -> store().createRegion(name, size, kind, file)));
    }

    /**
     * Looks a region up.
     *
     * @throws RejectedException with {@link Status#UNKNOWN_REGION} if there is none
     */
    public Region region(String name) {
        return new Region(
                this, StoreCall.get(() -> store().catalogue().find(name)).orElseThrow(() -> unknown(name)));
    }

    /** {@return the regions, sorted by name} */
    public List<Region> regions() {
        return StoreCall.get(store().catalogue()::list).stream()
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
        if (!StoreCall.get(() -> store().dropRegion(name, timeout))) {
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
        return openEndpoint(name, false);
    }

    /** Opens a new endpoint under a name made up for it. Once closed, it vanishes when its history expires. */
    public Endpoint endpoint() {
        String name = "unnamed-"
                + HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong());
        return openEndpoint(name, true);
    }

    private Endpoint openEndpoint(String name, boolean unnamed) {
        return rdmo.open(() -> new Endpoint(Stream.open(this, store().endpoint(name), unnamed), rdmo), Endpoint::close);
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
        StoreCall.run(() -> store().endpoint(name).drop(false, timeout));
    }

    /**
     * Stops all writes to the target's memory until {@link #resume()}, across restarts of the worker. Requests keep
     * queueing. Once this returns, the owner may rewrite any pointer, counter or guard.
     *
     * @throws PendingException if the pause stands, but the worker has not confirmed it in time
     */
    public void pause(Duration timeout) {
        Objects.requireNonNull(timeout);
        StoreCall.run(() -> store().pause(timeout));
    }

    /**
     * Likewise for the requests of one endpoint, until {@link #resume(String)}.
     *
     * @throws IllegalArgumentException if there is no such endpoint
     */
    public void pause(String endpoint, Duration timeout) {
        Objects.requireNonNull(timeout);
        StoreCall.run(() -> store().endpoint(endpoint).pause(timeout));
    }

    /** Ends a pause of the target. Endpoints that were paused by name stay paused. */
    public void resume() {
        store().resume();
    }

    /**
     * Ends a pause of one endpoint.
     *
     * @throws IllegalArgumentException if there is no such endpoint
     */
    public void resume(String endpoint) {
        StoreCall.run(() -> store().endpoint(endpoint).resume());
    }

    RingReader openReader(StoredRegion ring) {
        return rdmo.open(() -> new RingReader(rdmo, store(), ring), RingReader::close);
    }

    TargetStore store() {
        rdmo.requireOpen();
        return store;
    }

    /** A generation means nothing in another target, where it would name some other region. */
    void requireSame(Target other) {
        if (other.identity != identity) {
            throw new IllegalArgumentException(
                    "a region of target " + other.name() + " cannot be used with another target, " + name());
        }
    }

    @Override
    public String toString() {
        return name();
    }
}
