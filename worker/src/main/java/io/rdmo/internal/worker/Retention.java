package io.rdmo.internal.worker;

import io.rdmo.internal.journal.JournalDirectory;
import io.rdmo.internal.journal.JournalFile;
import io.rdmo.internal.journal.SpareJournalFile;
import io.rdmo.internal.queue.QueueRecovery;
import io.rdmo.internal.request.Progress;
import io.rdmo.internal.store.Control;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Damage;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.Gone;
import io.rdmo.internal.store.Position;
import io.rdmo.internal.store.SegmentFiles;
import io.rdmo.internal.store.TargetStore;
import io.rdmo.internal.worker.ExpiryHorizons.Horizon;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Expires a target's oldest history, on the sweeper's thread, at any thread's request. A journal file goes first, by a
 * rename, and then the batches that only it named. So a retained group has all its batches, and a crash leaks none.
 */
final class Retention {
    private static final Logger LOG = LoggerFactory.getLogger("rdmo");
    private static final String EXPIRED = ".expired";
    private static final long MAX_HELD_BYTES = 8L << 30;

    private final TargetStore target;
    private final JournalDirectory journal;
    private final WorkerContext context;
    private final AtomicBoolean isRequested = new AtomicBoolean();

    /** The journal knows an endpoint only by its id. */
    private final Map<Long, String> names = new ConcurrentHashMap<>();

    /** The endpoints whose oldest file has expired batches, which were kept for a reader or for reuse. */
    private final Set<Long> partlyTrimmed = ConcurrentHashMap.newKeySet();

    /** The weights of the journal files that take no more entries, by number. */
    private final Map<Integer, Long> finalWeights = new HashMap<>();

    private volatile boolean knowsEveryName;
    private volatile boolean waitsForReader;

    /** The number of the journal file whose first entries have expired, or 0, and the weight of those entries. */
    private int partlyExpired;

    private long expiredWeight;
    private String lastFailure = "";

    /** The excess of history when weighing the oldest file's entries last freed nothing. */
    private long fruitlessExcess;

    Retention(TargetStore target, WorkerContext context) {
        this.target = target;
        this.context = context;
        journal = new JournalDirectory(target.journal());
    }

    void remember(long id, String name) {
        names.put(id, name);
    }

    void forget(long id) {
        names.remove(id);
        partlyTrimmed.remove(id);
    }

    /** Call once every stored endpoint has been remembered. */
    void start() {
        knowsEveryName = true;
        sweep(target::sweepRemoved);
        request();
    }

    /** Requests expiry for a target with no engine, as when the disk is full. Repeated calls are harmless. */
    void requestWhileHalted() {
        if (knowsEveryName) {
            request();
            partlyTrimmed.forEach(this::retired);
        } else if (!isRequested.getAndSet(true)) {
            sweep(() -> {
                isRequested.set(false);
                target.endpointNames().forEach(this::remember);
                start();
            });
        }
    }

    private void remember(String name) {
        try (Counters counters = target.endpoint(name).confinedCounters()) {
            remember(counters.id(), name);
        } catch (IOException damagedOrDropped) {
            // A scan remembers the endpoint, if it can ever be opened.
        }
    }

    void request() {
        if (knowsEveryName && !isRequested.getAndSet(true)) {
            sweep(() -> {
                isRequested.set(false);
                expireOldest();
            });
        }
    }

    /** Nobody announces that a reader of history has finished, or that a writer has stopped streaming. */
    void requestIfHeld() {
        if (waitsForReader) {
            request();
        }
        partlyTrimmed.forEach(this::retired);
    }

    /** Trims an endpoint again, since all of its history may have expired while it had a writer. */
    void retired(long id) {
        sweep(() -> expire(id, Horizon.START));
    }

    private void sweep(EndpointStore.FileWork work) {
        context.sweeper().execute(() -> attempt(work));
    }

    private void attempt(EndpointStore.FileWork work) {
        try {
            // The target's path may now lead to another directory's files.
            target.requirePresent();
            work.run();
        } catch (Gone noLongerThisWorkers) {
            return;
        } catch (IOException | RuntimeException | InternalError e) {
            // A halted target requests expiry every second, so log only a new failure.
            if (target.isPresent() && !Failures.explain(e).equals(lastFailure)) {
                lastFailure = Failures.explain(e);
                LOG.error("target {} cannot expire its history: {}", target.name(), lastFailure);
            }
        }
    }

    private void expireOldest() throws IOException {
        if (target.control().isHeld()) {
            // The operator checks a held target's regions against its history.
            return;
        }
        long retainBytes = context.settings().retainBytes();
        int newest = Position.file(target.control().newestEntry());
        List<Integer> numbers = journal.numbers();
        finalWeights.keySet().retainAll(numbers);
        int oldestKept = numbers.size();
        long kept = 0;
        for (; oldestKept > 0; oldestKept--) {
            int number = numbers.get(oldestKept - 1);
            if (number < newest && kept >= retainBytes) {
                break;
            }
            kept += number <= newest ? weigh(number) : 0;
        }
        waitsForReader = false;
        expireFiles(numbers.subList(0, oldestKept));
        if (!waitsForReader && oldestKept < numbers.size()) {
            int oldest = numbers.get(oldestKept);
            target.catalogue().droppedLongAgo().expireBefore(Math.min(oldest, newest));
            expireStartOf(oldest, kept - retainBytes);
        }
    }

    private void expireFiles(List<Integer> due) throws IOException {
        long excess = 0;
        for (int number : due) {
            excess += weigh(number);
        }
        try (HistoryLocks locks = HistoryLocks.forRetention(target)) {
            for (int number : due) {
                if (!mayExpire(locks, number, excess)) {
                    break;
                }
                excess -= weigh(number);
                target.requirePresent();
                Files.move(journal.path(number), expiredPath(number));
            }
        }
        List<Integer> expired = new SegmentFiles(journal.directory(), EXPIRED).numbers();
        ExpiryHorizons horizons = new ExpiryHorizons();
        for (int number : expired) {
            attempt(() -> JournalFile.visitEndpoints(expiredPath(number), number, horizons));
        }
        expire(horizons);
        for (int number : expired) {
            target.requirePresent();
            if (!HistoryLocks.hasReader(target)) {
                attempt(() -> new SpareJournalFile(target).keep(expiredPath(number)));
            }
            Files.deleteIfExists(expiredPath(number));
        }
    }

    private Path expiredPath(int number) {
        return new SegmentFiles(journal.directory(), EXPIRED).path(number);
    }

    /** Spares what a reader of history holds, up to {@link #MAX_HELD_BYTES} or the disk's free space if less. */
    private boolean mayExpire(HistoryLocks locks, int number, long excess) throws IOException {
        long mostHeld = Math.min(MAX_HELD_BYTES, journal.directory().toFile().getUsableSpace());
        waitsForReader = !locks.take(number) && excess <= mostHeld;
        return !waitsForReader;
    }

    /**
     * Expires the first entries of the oldest file, if that frees more than any file of this worker weighs. The control
     * file records the new start before any batch goes, which needs no free disk, so the next worker can finish.
     */
    private void expireStartOf(int number, long excess) throws IOException {
        Control control = target.control();
        long leastFreed = 3 * context.settings().historyStepBytes();
        long oldestEntry = control.oldestEntry();
        int start = Position.file(oldestEntry) == number ? Position.offset(oldestEntry) : 0;
        boolean isUnfinished = start != 0 && number != partlyExpired;
        if (!isUnfinished && (excess < leastFreed || excess == fruitlessExcess)) {
            return;
        }
        long stored = weighWhole(number);
        long wanted = weigh(number) - excess;
        try (OversizeJournalFile file =
                new OversizeJournalFile(journal.path(number), number, control.newestEntry(), this::expiredOf)) {
            int later = Math.min(file.startThatKeeps(wanted), firstDeferredIn(number));
            long freed = file.weightFrom(start) - file.weightFrom(later);
            if (freed < leastFreed) {
                fruitlessExcess = excess;
            } else {
                // Unlock before expiring the batches, or this lock would look like a reader that still needs them.
                try (HistoryLocks locks = HistoryLocks.forRetention(target)) {
                    if (mayExpire(locks, number, freed)) {
                        start = later;
                        control.setOldestEntry(Position.of(number, start));
                    }
                }
            }
            if (start != 0) {
                partlyExpired = number;
                expiredWeight = Math.max(0, stored - file.weightFrom(start));
                expire(file.horizonsBefore(start));
            }
        } catch (Damage expiresWholeInTime) {
            fruitlessExcess = excess;
        }
    }

    /** The offset of the file's first entry that a redo would need. Only the newest file has deferred entries. */
    private int firstDeferredIn(int number) {
        long first = target.syncPoints().firstDeferred();
        return first != 0 && Position.file(first) == number ? Position.offset(first) : Integer.MAX_VALUE;
    }

    private Horizon expiredOf(long id) {
        String name = names.get(id);
        try (Counters counters = name == null ? null : target.endpoint(name).confinedCounters()) {
            return counters == null ? Horizon.GONE : new Horizon(counters.historyStart(), counters.expiredVolume());
        } catch (IOException damagedOrDropped) {
            return Horizon.GONE;
        }
    }

    private long weigh(int number) throws IOException {
        return Math.max(0, weighWhole(number) - (number == partlyExpired ? expiredWeight : 0));
    }

    private long weighWhole(int number) throws IOException {
        Long known = finalWeights.get(number);
        if (known != null) {
            return known;
        }
        boolean isFinished = number < Position.file(target.control().newestEntry());
        try {
            long weight = Math.clamp(JournalFile.weigh(journal.path(number)), 0, Long.MAX_VALUE >> 16);
            if (isFinished) {
                finalWeights.put(number, weight);
            }
            return weight;
        } catch (Damage damage) {
            return 0;
        }
    }

    private void expire(ExpiryHorizons horizons) {
        horizons.byEndpoint().forEach((id, horizon) -> attempt(() -> expire(id, horizon)));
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
        try (Counters counters = endpoint.confinedCounters()) {
            if (counters.id() != id || counters.isDropped()) {
                forget(id);
                return;
            }
            // A group that was abandoned for damage names requests that have yet to run.
            Progress applied = counters.progress();
            counters.expire(Math.min(horizon.position(), applied.position), Math.min(horizon.volume(), applied.volume));
            if (counters.reusingPart() != 0) {
                // A writer that was killed while streaming has left its spare files behind.
                endpoint.whileIdle(() -> QueueRecovery.repair(endpoint, counters));
            }
            trim(endpoint, counters);
            if (counters.expiredVolume() >= counters.tail().volume()) {
                endpoint.whileIdle(() -> expireWhole(endpoint, counters));
            }
        }
    }

    private void expireWhole(EndpointStore endpoint, Counters counters) throws IOException {
        QueueRecovery.repair(endpoint, counters);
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
        if (context.settings().sync()) {
            counters.force();
        }
        int mostSpares = QueueRetention.mostSpares(
                context.settings().historyStepBytes(), context.settings().backlogBytes());
        if (QueueRetention.trim(endpoint.queue(), counters, mostSpares, HistoryLocks.hasReader(target))) {
            partlyTrimmed.remove(counters.id());
        } else {
            partlyTrimmed.add(counters.id());
        }
    }
}
