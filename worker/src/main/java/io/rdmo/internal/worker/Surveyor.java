package io.rdmo.internal.worker;

import io.rdmo.internal.store.Hold;
import io.rdmo.internal.engine.GroupRecord;
import io.rdmo.internal.engine.Journal;
import io.rdmo.internal.os.LockFile;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.FailedForce;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.TargetStore;
import io.rdmo.internal.worker.Survey.Life;
import io.rdmo.internal.worker.Survey.Standing;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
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
    private final Services services;
    private final FileJournal journal;
    private final Retention retention;
    private final MappedRegions regions;
    private final AppliedFloors floors;
    private final List<ServedEndpoint> served = new ArrayList<>();
    private final Set<String> waiting = new LinkedHashSet<>();

    /** Those that will wait, once the engine has let go of them. */
    private final List<String> setAside = new ArrayList<>();
    /** Endpoints that could not be opened, and why. Each survey tries them again. */
    private final Map<String, String> unopened = new HashMap<>();

    private boolean isFirst = true;
    private boolean wasPaused;
    private long changes;

    Surveyor(TargetStore target, Services services, FileJournal journal, Retention retention) throws IOException {
        this.target = target;
        this.services = services;
        this.journal = journal;
        this.retention = retention;
        floors = new AppliedFloors(target, journal.newestPosition());
        regions =
                new MappedRegions(target, services.offers(), services.settings().sync());
    }

    /** Whether a client has changed something since the last survey, or there is room for an endpoint that waits. */
    boolean isBehind() {
        return !regions.isCurrent() || target.control().changes() != changes || (!waiting.isEmpty() && hasRoom());
    }

    boolean isIdle() {
        return served.isEmpty() && waiting.isEmpty() && !isBehind();
    }

    private boolean hasRoom() {
        return services.endpoints().hasRoom(served.size());
    }

    private void serve(ServedEndpoint endpoint) {
        served.add(endpoint);
        services.endpoints().add(1);
    }

    Survey survey() throws IOException {
        long before = changes;
        // Loaded first, so that the rest sees at least these changes.
        changes = target.control().changes();
        target.requirePresent();
        if (changes < before) {
            target.hold(Hold.COPY);
            target.olderControl().catchUp();
            throw new IOException("its control file has been overwritten with an older copy");
        }
        journal.requireCurrent();
        Set<String> news = new HashSet<>(target.takeNews());
        news.addAll(isFirst ? target.endpointNames() : unopened.keySet());
        boolean isPaused = target.control().isPaused();
        // A pause is when an owner mends or replaces files.
        MappedRegions.Change changedRegions = regions.update(wasPaused && !isPaused);
        wasPaused = isPaused;

        Map<ServedEndpoint, Life> lives = new LinkedHashMap<>();
        List<ServedEndpoint> joined;
        try (LockFile locks = LockFile.observe(target.locks())) {
            for (ServedEndpoint endpoint : served) {
                lives.put(endpoint, review(endpoint, news) ? life(endpoint, locks) : Life.DROPPED);
            }
            setAsideExcess(lives);
            joined = admit(news, locks);
            for (ServedEndpoint endpoint : joined) {
                lives.put(endpoint, life(endpoint, locks));
            }
        }
        // Only now is it certain that all which was opened by its path belongs to this target.
        target.requirePresent();
        floors.note(served);
        if (isFirst) {
            isFirst = false;
            retention.start();
        }
        List<Standing> standings = new ArrayList<>();
        lives.forEach((endpoint, life) -> standings.add(new Standing(endpoint, endpoint.counters.isPaused(), life)));
        return new Survey(changes, isPaused, changedRegions, joined, standings);
    }

    /** Writers that come and go would otherwise leave a paused target with any number of endpoints. */
    private void setAsideExcess(Map<ServedEndpoint, Life> lives) {
        int excess = services.endpoints().excess(served.size());
        for (int i = served.size() - 1; i >= 0 && excess > 0; i--) {
            if (lives.replace(served.get(i), Life.NO_WRITER, Life.SET_ASIDE)) {
                setAside.add(served.get(i).store.name());
                excess--;
            }
        }
    }

    /** Takes a served endpoint's news, or returns false and leaves it if its files are now another's, or unreadable. */
    private static boolean review(ServedEndpoint endpoint, Set<String> news) {
        if (!news.contains(endpoint.store.name())) {
            return true;
        }
        try (Counters stored = endpoint.store.counters()) {
            endpoint.readGaps();
            return stored.id() == endpoint.id() && news.remove(endpoint.store.name());
        } catch (IOException unreadable) {
            return false;
        }
    }

    private List<ServedEndpoint> admit(Set<String> news, LockFile locks) throws IOException {
        int before = served.size();
        Map<Long, Long> recovered = isFirst ? namedByLastGroups() : Map.of();
        waiting.removeAll(news);
        for (String name : news) {
            ServedEndpoint endpoint = open(name);
            if (endpoint == null) {
                continue;
            }
            if (hasRoom() || recovered.containsKey(endpoint.id()) || life(endpoint, locks) != Life.NO_WRITER) {
                serve(endpoint);
            } else {
                endpoint.close();
                waiting.add(name);
            }
        }
        for (Iterator<String> names = waiting.iterator(); names.hasNext() && hasRoom(); names.remove()) {
            ServedEndpoint endpoint = open(names.next());
            if (endpoint != null) {
                serve(endpoint);
            }
        }
        requireOpened(recovered);
        return List.copyOf(served.subList(before, served.size()));
    }

    /** An endpoint that joined after recovery without the last group's progress would run that group again. */
    private void requireOpened(Map<Long, Long> recovered) throws IOException {
        for (String name : recovered.isEmpty() ? Set.<String>of() : unopened.keySet()) {
            boolean isBehind;
            try (Counters counters = target.endpoint(name).counters()) {
                isBehind = counters.appliedSequence() < recovered.getOrDefault(counters.id(), 0L);
            } catch (IOException unreadable) {
                continue;
            }
            if (isBehind) {
                throw new IOException("its last group needs endpoint " + name + ": " + unopened.get(name));
            }
        }
    }

    /** Each endpoint's sequence after the groups that recovery reads, by id. */
    private Map<Long, Long> namedByLastGroups() {
        Map<Long, Long> ids = new HashMap<>();
        Consumer<MemorySegment> note = record ->
                GroupRecord.visitEndpoints(record, 0, record.byteSize(), (id, sequence, _, _) -> ids.put(id, sequence));
        journal.recordsToRedo().forEach(note);
        Journal.Last last = journal.last();
        if (last != null) {
            note.accept(last.record());
        }
        return ids;
    }

    private static Life life(ServedEndpoint endpoint, LockFile locks) throws IOException {
        if (endpoint.counters.isDropped()) {
            return Life.DROPPED;
        }
        return locks.isHeld(endpoint.writerLock) ? Life.HAS_WRITER : Life.NO_WRITER;
    }

    private @Nullable ServedEndpoint open(String name) throws FailedForce {
        EndpointStore endpoint = target.endpoint(name);
        String before = unopened.remove(name);
        try {
            ServedEndpoint opened = new ServedEndpoint(endpoint, floors, services.chores(), journal::addWeight);
            retention.remember(opened.id(), name);
            return opened;
        } catch (FailedForce holdsTheTarget) {
            throw holdsTheTarget;
        } catch (IOException e) {
            if (endpoint.exists()) {
                unopened.put(endpoint.name(), Failures.explain(e));
                if (!Failures.explain(e).equals(before)) {
                    LOG.error("{} is halted: {}", endpoint, Failures.explain(e));
                }
            }
            return null;
        }
    }

    /** Closes what the engine has let go of. */
    void tidy() {
        regions.tidy();
        retention.requestIfHeld();
        served.removeIf(endpoint -> {
            if (endpoint.retired) {
                floors.letGo(endpoint);
                endpoint.close();
                services.endpoints().add(-1);
                retention.retired(endpoint.id());
            }
            return endpoint.retired;
        });
        floors.store(!unopened.isEmpty());
        waiting.addAll(setAside);
        setAside.clear();
    }

    @Override
    public void close() {
        regions.close();
        served.forEach(ServedEndpoint::close);
        services.endpoints().add(-served.size());
    }
}
