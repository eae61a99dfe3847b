package io.rdmo.internal.worker;

import io.rdmo.internal.queue.QueueEnd;
import io.rdmo.internal.queue.QueueHistory;
import io.rdmo.internal.request.Progress;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Damage;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.HistoryLocks;
import io.rdmo.internal.store.Position;
import io.rdmo.internal.store.TargetStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Expires a target's oldest history, on the sweeper's thread; any thread may ask it to. A journal file goes first, by a
 * rename, and then the batches that only it named. So a retained group has all its batches, and a crash leaks none.
 */
final class Retention {
    private static final Logger LOG = LoggerFactory.getLogger("rdmo");
    private static final String EXPIRED = ".expired";
    private static final long MAX_HELD_BYTES = 8L << 30;

    private final TargetStore target;
    private final JournalFiles journal;
    private final Services services;
    private final AtomicBoolean isRequested = new AtomicBoolean();

    /** The journal knows an endpoint only by its id. */
    private final Map<Long, String> names = new ConcurrentHashMap<>();

    private volatile boolean knowsEveryName;
    private volatile boolean waitsForReader;

    /** Where an endpoint stood at the end of a journal file. */
    private static final class Horizon {
        long position;
        long volume;
    }

    Retention(TargetStore target, Services services) {
        this.target = target;
        this.services = services;
        journal = new JournalFiles(target.journal());
    }

    void remember(long id, String name) {
        names.put(id, name);
    }

    void forget(long id) {
        names.remove(id);
    }

    /** Call once every stored endpoint has been remembered. */
    void start() {
        knowsEveryName = true;
        sweep(target::sweepRemoved);
        request();
    }

    void request() {
        if (knowsEveryName && !isRequested.getAndSet(true)) {
            sweep(() -> {
                isRequested.set(false);
                expireOldest();
            });
        }
    }

    /** Nobody announces that a reader of history has finished. */
    void requestIfHeld() {
        if (waitsForReader) {
            request();
        }
    }

    /** Its history may all have expired while it had a writer. */
    void retired(long id) {
        sweep(() -> expire(id, new Horizon()));
    }

    private void sweep(EndpointStore.Tidying work) {
        services.sweeper().execute(() -> attempt(work));
    }

    private void attempt(EndpointStore.Tidying work) {
        try {
            work.run();
        } catch (IOException | RuntimeException | InternalError e) {
            LOG.error("target {} cannot expire its history: {}", target.name(), Failures.explain(e));
        }
    }

    private void expireOldest() throws IOException {
        int newest = Position.file(target.control().newestEntry());
        List<Integer> numbers = journal.numbers();
        int oldestKept = numbers.size();
        for (long kept = 0; oldestKept > 0; oldestKept--) {
            int number = numbers.get(oldestKept - 1);
            if (number < newest && kept >= services.settings().retainBytes()) {
                break;
            }
            kept += number <= newest ? weigh(number) : 0;
        }
        markExpired(numbers.subList(0, oldestKept));
        List<Path> expired = Disk.list(journal.directory()).stream()
                .filter(file -> file.toString().endsWith(EXPIRED))
                .toList();
        Map<Long, Horizon> horizons = new HashMap<>();
        for (Path file : expired) {
            attempt(() -> read(file, horizons));
        }
        horizons.forEach((id, horizon) -> attempt(() -> expire(id, horizon)));
        for (Path file : expired) {
            Files.delete(file);
        }
    }

    /** Spares what a reader of history holds, up to a limit, and never so much that less of the disk is free. */
    private void markExpired(List<Integer> due) throws IOException {
        long excess = 0;
        for (int number : due) {
            excess += weigh(number);
        }
        long mostHeld = Math.min(MAX_HELD_BYTES, journal.directory().toFile().getUsableSpace());
        waitsForReader = false;
        try (HistoryLocks locks = HistoryLocks.forRetention(target)) {
            for (int number : due) {
                if (!locks.take(number) && excess <= mostHeld) {
                    waitsForReader = true;
                    return;
                }
                excess -= weigh(number);
                Files.move(journal.path(number), Path.of(journal.path(number) + EXPIRED));
            }
        }
    }

    private long weigh(int number) throws IOException {
        try {
            return Math.clamp(JournalFile.weigh(journal.path(number)), 0, Long.MAX_VALUE >> 16);
        } catch (Damage damage) {
            return 0;
        }
    }

    private static void read(Path file, Map<Long, Horizon> horizons) throws IOException {
        JournalFile.visitEndpoints(file, (id, _, position, volume) -> {
            Horizon horizon = horizons.computeIfAbsent(id, _ -> new Horizon());
            horizon.position = position;
            horizon.volume = volume;
        });
    }

    private void expire(long id, Horizon horizon) throws IOException {
        String name = names.get(id);
        if (name == null) {
            return;
        }
        EndpointStore endpoint = target.endpoint(name);
        if (!endpoint.whileKept(() -> expire(endpoint, id, horizon))) {
            forget(id);
        }
    }

    private void expire(EndpointStore endpoint, long id, Horizon horizon) throws IOException {
        try (Counters counters = endpoint.counters()) {
            if (counters.id() != id || counters.isDropped()) {
                forget(id);
                return;
            }
            // A group that was abandoned for damage names requests that have yet to run.
            Progress applied = counters.progress();
            counters.expire(Math.min(horizon.position, applied.position), Math.min(horizon.volume, applied.volume));
            trim(endpoint, counters);
            if (counters.expiredVolume() >= counters.tail().volume()) {
                endpoint.whileIdle(() -> expireWhole(endpoint, counters));
            }
        }
    }

    private void expireWhole(EndpointStore endpoint, Counters counters) throws IOException {
        QueueEnd.mend(endpoint, counters);
        Counters.Tail tail = counters.tail();
        if (counters.expiredVolume() < tail.volume() || counters.isDropped()) {
            return;
        }
        if (counters.isUnnamed()) {
            endpoint.vanish();
            forget(counters.id());
            return;
        }
        counters.setOpen(false);
        counters.setExpiredCheckpoint(tail.checkpoint());
        counters.expire(Position.of(counters.newestFile() + 1, 0), tail.volume());
        trim(endpoint, counters);
    }

    private void trim(EndpointStore endpoint, Counters counters) throws IOException {
        if (services.settings().sync()) {
            counters.force();
        }
        QueueHistory.trim(endpoint.queue(), counters.historyStart());
    }
}
