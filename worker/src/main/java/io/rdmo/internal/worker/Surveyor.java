package io.rdmo.internal.worker;

import io.rdmo.internal.os.LockFile;
import io.rdmo.internal.store.Catalogue;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.StoredRegion;
import io.rdmo.internal.store.TargetStore;
import io.rdmo.internal.worker.Survey.Life;
import io.rdmo.internal.worker.Survey.Standing;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Opens and closes a target's regions and endpoints, on the supervisor's thread. The engine must have taken in each
 * survey before any other call.
 */
final class Surveyor implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger("rdmo");

    private final TargetStore target;
    private final Executor chores;
    private final Map<Integer, Arena> mappings = new HashMap<>();
    private final List<Arena> droppedMappings = new ArrayList<>();
    private final List<ServedEndpoint> served = new ArrayList<>();

    /** Endpoints that could not be opened, and why. Each survey tries them again. */
    private final Map<String, String> unopened = new HashMap<>();

    private Catalogue.@Nullable View regions;
    private long changes;

    Surveyor(TargetStore target, Executor chores) {
        this.target = target;
        this.chores = chores;
    }

    /** Whether a client has changed something since the last survey. */
    boolean isBehind() {
        return regions == null || !regions.isCurrent() || target.control().changes() != changes;
    }

    Survey survey() throws IOException {
        // Loaded first, so that the rest sees at least these changes.
        changes = target.control().changes();
        Set<String> news = new HashSet<>(target.takeNews());
        news.addAll(regions == null ? target.endpointNames() : unopened.keySet());

        Map<Integer, MemorySegment> attached = new HashMap<>();
        List<Integer> detached = new ArrayList<>();
        Catalogue.View changedRegions = null;
        if (regions == null || !regions.isCurrent()) {
            changedRegions = target.catalogue().view();
            remap(changedRegions, attached, detached);
            regions = changedRegions;
        }

        List<ServedEndpoint> joined = new ArrayList<>();
        List<Standing> standings = stand(news, joined);
        return new Survey(changes, target.control().isPaused(), changedRegions, attached, detached, joined, standings);
    }

    @SuppressWarnings("MustBeClosedChecker") // Each arena is closed by tidy or close.
    private void remap(Catalogue.View latest, Map<Integer, MemorySegment> attached, List<Integer> detached)
            throws IOException {
        Set<Integer> gone = new HashSet<>(mappings.keySet());
        for (StoredRegion region : latest.stored()) {
            if (!gone.remove(region.generation())) {
                Arena arena = Arena.ofShared();
                mappings.put(region.generation(), arena);
                attached.put(region.generation(), region.map(arena));
            }
        }
        for (Integer generation : gone) {
            droppedMappings.add(mappings.remove(generation));
            detached.add(generation);
        }
    }

    private List<Standing> stand(Set<String> news, List<ServedEndpoint> joined) throws IOException {
        Map<ServedEndpoint, Life> lives = new LinkedHashMap<>();
        Set<String> unserved = new HashSet<>(news);
        try (LockFile locks = LockFile.observe(target.locks())) {
            for (ServedEndpoint endpoint : served) {
                String name = endpoint.store.name();
                boolean isGone = news.contains(name) && !isStillStored(endpoint);
                if (!isGone) {
                    unserved.remove(name);
                }
                lives.put(endpoint, isGone ? Life.DROPPED : life(endpoint, locks));
            }
            for (String name : unserved) {
                ServedEndpoint endpoint = open(target.endpoint(name));
                if (endpoint != null) {
                    served.add(endpoint);
                    joined.add(endpoint);
                    lives.put(endpoint, life(endpoint, locks));
                }
            }
        }
        List<Standing> standings = new ArrayList<>();
        lives.forEach((endpoint, life) -> standings.add(new Standing(endpoint, endpoint.counters.isPaused(), life)));
        return standings;
    }

    private static Life life(ServedEndpoint endpoint, LockFile locks) throws IOException {
        if (endpoint.counters.isDropped()) {
            return Life.DROPPED;
        }
        return locks.isHeld(endpoint.writerLock) ? Life.HAS_WRITER : Life.NO_WRITER;
    }

    /** A forced drop cannot mark counters that are damaged, and another endpoint may have the name by now. */
    private static boolean isStillStored(ServedEndpoint endpoint) {
        try (Counters stored = endpoint.store.counters()) {
            return stored.id() == endpoint.id();
        } catch (IOException unreadable) {
            return false;
        }
    }

    private @Nullable ServedEndpoint open(EndpointStore endpoint) {
        String before = unopened.remove(endpoint.name());
        try {
            return new ServedEndpoint(endpoint, chores);
        } catch (IOException e) {
            if (endpoint.exists()) {
                unopened.put(endpoint.name(), Disk.explain(e));
                if (!Disk.explain(e).equals(before)) {
                    LOG.error("{} is halted: {}", endpoint, Disk.explain(e));
                }
            }
            return null;
        }
    }

    /** Closes what the engine has let go of. */
    void tidy() {
        droppedMappings.forEach(Arena::close);
        droppedMappings.clear();
        served.removeIf(endpoint -> {
            if (endpoint.retired) {
                endpoint.close();
            }
            return endpoint.retired;
        });
    }

    @Override
    public void close() {
        droppedMappings.forEach(Arena::close);
        mappings.values().forEach(Arena::close);
        served.forEach(ServedEndpoint::close);
    }
}
