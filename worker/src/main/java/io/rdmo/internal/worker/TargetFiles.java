package io.rdmo.internal.worker;

import io.rdmo.internal.engine.GroupRecord;
import io.rdmo.internal.engine.Journal;
import io.rdmo.internal.journal.JournalWriter;
import io.rdmo.internal.os.LockFile;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.FailedForce;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.TargetStore;
import io.rdmo.internal.worker.EngineCommand.EndpointState;
import io.rdmo.internal.worker.EngineCommand.Update;
import io.rdmo.internal.worker.EngineCommand.WriterState;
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
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The journal, regions and endpoints of a target that has an engine. The supervisor's thread opens and closes them, so
 * the engine never waits for a file. The engine must apply each update before the next scan or {@link #tidy}.
 */
final class TargetFiles implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger("rdmo");

    /** Nobody announces that a writer has gone, so scans also run on a timer, which backs off while all is quiet. */
    private static final long SCAN_NANOS = TimeUnit.SECONDS.toNanos(1);

    private static final long QUIET_SCAN_NANOS = TimeUnit.SECONDS.toNanos(8);

    final JournalWriter journal;
    private final TargetStore target;
    private final WorkerContext context;
    private final Retention retention;
    private final MappedRegions regions;
    private final AppliedFloors floors;
    private final List<ServedEndpoint> served = new ArrayList<>();
    private final Set<String> waiting = new LinkedHashSet<>();

    /** The endpoints that will join {@link #waiting} once the engine has let go of them. */
    private final List<String> setAside = new ArrayList<>();
    /** Endpoints that could not be opened, and why. Each scan tries them again. */
    private final Map<String, String> unopened = new HashMap<>();

    private boolean isFirst = true;
    private boolean wasPaused;
    private long changes;
    private long scannedAt;
    private long scanNanos = SCAN_NANOS;
    private long newestEntryAtScan;

    TargetFiles(TargetStore target, WorkerContext context, Retention retention) throws IOException {
        this.target = target;
        this.context = context;
        this.retention = retention;
        Settings settings = context.settings();
        journal = new JournalWriter(
                target,
                settings.sync(),
                settings.historyStepBytes(),
                context.chores(),
                context.journalThreads(),
                retention::request);
        try {
            floors = new AppliedFloors(target, journal.newestPosition());
            regions = new MappedRegions(target, context.exposedRegions(), settings.sync());
        } catch (IOException | RuntimeException e) {
            journal.close();
            throw e;
        }
    }

    /** Whether a client has changed something since the last scan, or there is room for an endpoint that waits. */
    boolean isBehind() {
        return !regions.isCurrent() || target.control().changes() != changes || (!waiting.isEmpty() && hasRoom());
    }

    boolean isScanDue() {
        return isBehind() || System.nanoTime() - scannedAt >= (hasRunGroups() ? SCAN_NANOS : scanNanos);
    }

    private boolean hasRunGroups() {
        return target.control().newestEntry() != newestEntryAtScan;
    }

    boolean isIdle() {
        return served.isEmpty() && waiting.isEmpty() && !isBehind();
    }

    private boolean hasRoom() {
        return context.endpoints().hasRoom(served.size());
    }

    private void serve(ServedEndpoint endpoint) {
        served.add(endpoint);
        context.endpoints().add(1);
    }

    /** Looks at the target, opens what is new in it, and returns the update for its engine. */
    Update scan() throws IOException {
        scanNanos = isFirst || isBehind() || hasRunGroups() ? SCAN_NANOS : Math.min(2 * scanNanos, QUIET_SCAN_NANOS);
        scannedAt = System.nanoTime();
        newestEntryAtScan = target.control().newestEntry();
        long before = changes;
        // Loaded first, so that the rest of the scan sees at least these changes.
        changes = target.control().changes();
        target.requirePresent();
        if (changes < before) {
            target.olderControl().holdTarget();
            throw new IOException("its control file has been overwritten with an older copy");
        }
        journal.requireCurrent();
        Set<String> news = new HashSet<>(target.takeNews());
        news.addAll(isFirst ? target.endpointNames() : unopened.keySet());
        boolean isPaused = target.control().isPaused();
        // An owner may repair or replace files during a pause, so a resume checks them all.
        MappedRegions.Change changedRegions = regions.update(wasPaused && !isPaused);
        wasPaused = isPaused;

        Map<ServedEndpoint, WriterState> writers = new LinkedHashMap<>();
        List<ServedEndpoint> joined;
        try (LockFile locks = LockFile.observe(target.locks())) {
            for (ServedEndpoint endpoint : served) {
                writers.put(endpoint, review(endpoint, news) ? writerState(endpoint, locks) : WriterState.DROPPED);
            }
            setAsideExcess(writers);
            joined = admit(news, locks);
            for (ServedEndpoint endpoint : joined) {
                writers.put(endpoint, writerState(endpoint, locks));
            }
        }
        // Only this check proves that every file just opened by path belongs to this target.
        target.requirePresent();
        floors.note(served);
        if (isFirst) {
            isFirst = false;
            retention.start();
        }
        List<EndpointState> states = new ArrayList<>();
        writers.forEach(
                (endpoint, writer) -> states.add(new EndpointState(endpoint, endpoint.counters.isPaused(), writer)));
        return new Update(changes, isPaused, changedRegions, joined, states);
    }

    /** Writers that come and go would otherwise leave a paused target with any number of endpoints. */
    private void setAsideExcess(Map<ServedEndpoint, WriterState> writers) {
        int excess = context.endpoints().excess(served.size());
        for (int i = served.size() - 1; i >= 0 && excess > 0; i--) {
            if (writers.replace(served.get(i), WriterState.NO_WRITER, WriterState.SET_ASIDE)) {
                setAside.add(served.get(i).store.name());
                excess--;
            }
        }
    }

    /** Consumes an endpoint's news. Returns false, and keeps the news, if its files are replaced or unreadable. */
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
            if (served.stream().anyMatch(other -> other.id() == endpoint.id())) {
                // Its files were unreadable a moment ago, so this update tells the engine to let go of it.
                endpoint.close();
                setAside.add(name);
            } else if (hasRoom()
                    || recovered.containsKey(endpoint.id())
                    || writerState(endpoint, locks) != WriterState.NO_WRITER) {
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

    private static WriterState writerState(ServedEndpoint endpoint, LockFile locks) throws IOException {
        if (endpoint.counters.isDropped()) {
            return WriterState.DROPPED;
        }
        return locks.isHeld(endpoint.writerLock) ? WriterState.HAS_WRITER : WriterState.NO_WRITER;
    }

    private @Nullable ServedEndpoint open(String name) throws FailedForce {
        EndpointStore endpoint = target.endpoint(name);
        String before = unopened.remove(name);
        try {
            ServedEndpoint opened = new ServedEndpoint(endpoint, floors, context, journal::addWeight);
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
                context.endpoints().add(-1);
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
        context.endpoints().add(-served.size());
        journal.close();
    }
}
