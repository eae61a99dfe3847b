package io.rdmo.internal.resp;

import io.rdmo.Rdmo;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What all sessions share: the directory's targets, and the endpoints and readers that are open for clients. */
final class Store implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger("rdmo");

    final Limits limits;
    final ExposedMemory exposed;
    final OpenSet<Name, Producer> producers;
    final OpenSet<ReaderCursor.Key, ReaderCursor> readers;

    private final Rdmo rdmo;
    private final Map<String, Regions> targets = new ConcurrentHashMap<>();

    Store(Rdmo rdmo, ExposedMemory exposed, Limits limits) {
        this.exposed = exposed;
        this.rdmo = rdmo;
        this.limits = limits;
        producers = new OpenSet<>(
                "endpoints", Limits.OPEN_ENDPOINTS, limits, name -> new Producer(target(name.target()), name.name()));
        readers = new OpenSet<>(
                "readers",
                Limits.OPEN_READERS,
                limits,
                key -> new ReaderCursor(target(key.ring().target()), key));
    }

    /** Returns the target if it has been looked up and is still there, and otherwise null. Does not block. */
    @Nullable
    Regions knownTarget(String name) {
        Regions known = targets.get(name);
        return known == null || known.isGone() ? null : known;
    }

    boolean hasTarget(String name) {
        Regions known = knownTarget(name);
        return (known != null && known.refresh()) || rdmo.targets().contains(name);
    }

    /** Returns a target that exists, since a misspelt name must not create one. */
    Regions target(String name) {
        if (!hasTarget(name)) {
            throw RespError.rejected(
                    "UNKNOWN_TARGET",
                    "there is no target " + RespError.quote(name) + ": RDMO.CREATE makes it with its first region");
        }
        return createTarget(name);
    }

    /** Returns the endpoint's target if that has no such endpoint, and otherwise null. */
    @Nullable
    Regions targetWithout(Name endpoint) {
        if (producers.isOpen(endpoint)) {
            return null;
        }
        Regions regions = target(endpoint.target());
        return regions.target.hasEndpoint(endpoint.name()) ? null : regions;
    }

    Regions createTarget(String name) {
        Regions known = knownTarget(name);
        if (known != null && known.refresh()) {
            return known;
        }
        Regions found = new Regions(rdmo.target(name));
        return targets.merge(name, found, (other, _) -> other.isGone() ? found : other);
    }

    /** Closes what is idle, and lets go of dropped regions, whose mappings would hold their disk space. */
    void sweep() {
        try {
            producers.closeIdle();
            readers.closeIdle();
            targets.values().removeIf(regions -> !regions.refresh());
        } catch (RuntimeException | InternalError e) {
            LOG.error("cannot close the idle endpoints and readers of RESP clients", e);
        }
    }

    @Override
    public void close() {
        producers.closeAll();
        readers.closeAll();
        OpenSet.closeQuietly(rdmo::close);
    }
}
