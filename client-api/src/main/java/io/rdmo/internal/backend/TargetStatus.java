package io.rdmo.internal.backend;

import io.rdmo.internal.store.Control;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.Gap;
import io.rdmo.internal.store.StoredRegion;
import io.rdmo.internal.store.TargetStore;
import java.io.IOException;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A target's status, read from its files. A worker reads it for remote clients, so reading maps no exposed file.
 *
 * @param halted why the worker cannot serve the target, or holds it paused
 * @param ownRings the rings whose files are the worker's
 * @param exposed the regions whose bytes another process exposes
 * @param fullRings the names of the rings in which an endpoint waits for room
 * @param catalogueError the damage that leaves {@code ownRings} and {@code exposed} empty, or null
 */
public record TargetStatus(
        boolean paused,
        @Nullable String halted,
        List<Gap> gaps,
        List<EndpointStatus> endpoints,
        List<RingStatus> ownRings,
        List<StoredRegion> exposed,
        List<String> fullRings,
        @Nullable String catalogueError) {
    /** The status of a target that has not been created yet. */
    public static final TargetStatus EMPTY =
            new TargetStatus(false, null, List.of(), List.of(), List.of(), List.of(), List.of(), null);

    static TargetStatus read(TargetStore target) throws IOException {
        List<StoredRegion> regions = List.of();
        String catalogueError = null;
        try {
            regions = target.catalogue().list();
        } catch (IOException damaged) {
            // The rest of the status is wanted most when something is damaged.
            catalogueError = Failures.explain(damaged);
        }
        Control control = target.control();
        List<EndpointStatus> endpoints = target.endpointNames().stream()
                .map(name -> EndpointStatus.read(target.endpoint(name)))
                .toList();
        Set<Integer> full = target.obstacle().isEmpty() ? fullRings(target, endpoints) : Set.of();
        List<String> fullRings = regions.stream()
                .filter(region -> full.contains(region.generation()))
                .map(StoredRegion::name)
                .toList();
        return new TargetStatus(
                control.isPaused(),
                target.whyHalted().orElse(null),
                target.gaps().read(),
                endpoints,
                regions.stream()
                        .filter(region -> region.isRing() && region.exposedAt() == null)
                        .map(ring -> RingStatus.read(ring, fullRings))
                        .toList(),
                regions.stream().filter(region -> region.exposedAt() != null).toList(),
                fullRings,
                catalogueError);
    }

    /** The generations of the rings in which those endpoints wait for room. */
    private static Set<Integer> fullRings(TargetStore target, List<EndpointStatus> endpoints) {
        Set<Integer> full = new HashSet<>();
        for (EndpointStatus endpoint : endpoints) {
            if (endpoint instanceof EndpointStatus.Sound sound && sound.obstacle() != null && !sound.paused()) {
                try (Counters counters = target.endpoint(sound.name()).confinedCounters()) {
                    full.add(counters.fullRing());
                } catch (IOException | IllegalArgumentException justDropped) {
                    // An endpoint that is gone waits for nothing.
                }
            }
        }
        return full;
    }

    /** For a client: the worker's rings, and the exposed rings on this host, sorted by name. */
    public List<RingStatus> readRings() {
        Stream<RingStatus> here = exposed.stream()
                .filter(region -> region.isRing() && region.isWithinReach())
                .map(ring -> RingStatus.read(ring, fullRings));
        return Stream.concat(ownRings.stream(), here)
                .sorted(Comparator.comparing(RingStatus::name))
                .toList();
    }
}
