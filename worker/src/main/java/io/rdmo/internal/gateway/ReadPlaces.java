package io.rdmo.internal.gateway;

import io.rdmo.internal.link.Wire;
import java.util.Comparator;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/**
 * Limits the connections for reads, each of which has a thread. When all places are taken, a client that keeps the
 * worker waiting makes room. Such a client loses nothing, since its read goes on over a new connection. Thread-safe.
 */
final class ReadPlaces {
    static final int MAX = 512;

    /** Longer than a client that does read needs for one part, so that such clients do not evict each other. */
    private static final long STALLED_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private final Set<Wire> holders = new HashSet<>();

    /** Returns whether the connection has a place, until {@link #free} or until it is closed to make room. */
    synchronized boolean take(Wire wire) {
        if (holders.size() == MAX) {
            longestStalled().ifPresent(stalled -> {
                holders.remove(stalled);
                stalled.close();
            });
        }
        return holders.size() < MAX && holders.add(wire);
    }

    private Optional<Wire> longestStalled() {
        return holders.stream()
                .max(Comparator.comparingLong(Wire::stalledNanos))
                .filter(wire -> wire.stalledNanos() > STALLED_NANOS);
    }

    synchronized void free(Wire wire) {
        holders.remove(wire);
    }
}
