package io.rdmo.internal.history;

import io.rdmo.internal.engine.GroupRecord;
import io.rdmo.internal.journal.JournalReader.Entry;
import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.request.Progress;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Damage;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.FileCreator;
import io.rdmo.internal.worker.QueueRetention;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.function.DoubleConsumer;

/** Finds how far each of an export's endpoints has run and where its queue ends, and copies that much. */
final class EndpointCopies {
    /**
     * @param boot the boot in which the endpoint's counters were valid, read before the search for the tail
     * @param growingCommit the commit word of the last batch if that batch may still grow, or else 0
     */
    private record Ending(long id, long boot, Counters.Tail tail, long bytesEnd, long growingCommit) {}

    private final TargetCopy copy;
    private final SparseCopier copier;
    private final long start;
    private final Map<Long, Progress> progress = new HashMap<>();
    private final SequencedMap<String, Ending> endings = new LinkedHashMap<>();
    private final List<LocatedGap> faults = new ArrayList<>();

    /** @param start the position of the newest group so far. The counters have the outcome of earlier groups */
    EndpointCopies(TargetCopy copy, SparseCopier copier, long start) throws IOException {
        this.copy = copy;
        this.copier = copier;
        this.start = start;
        for (String name : copy.original().endpointNames()) {
            try (Counters counters = copy.original().endpoint(name).counters()) {
                progress.put(counters.id(), counters.progress());
            } catch (NoSuchFileException | Damage | IllegalArgumentException unreadable) {
                // findTails meets the same failure, and reports it.
            }
        }
    }

    /** Call for each group in order. For an older group the counters win, since power loss can move them back. */
    void pass(Entry group) {
        if (group.position() >= start) {
            for (GroupRecord.After after : group.record().endpoints()) {
                after.restore(progress.computeIfAbsent(after.endpoint(), _ -> new Progress()));
            }
        }
    }

    /** Decides which endpoints the copy has, and where their queues end. May be called again. */
    void findTails() throws IOException {
        endings.clear();
        faults.clear();
        for (String name : copy.original().endpointNames()) {
            EndpointStore endpoint = copy.original().endpoint(name);
            try (Counters counters = endpoint.counters()) {
                if (!counters.isDropped()) {
                    endings.put(name, findEnding(endpoint, counters));
                }
            } catch (NoSuchFileException | Damage | IllegalArgumentException e) {
                noteFault(endpoint, e);
            }
        }
    }

    /** A damaged backlog is copied as it is, so that nothing is lost that a skip could still reach. */
    private Ending findEnding(EndpointStore endpoint, Counters counters) throws IOException {
        long boot = counters.boot();
        try {
            return readToEnd(endpoint, counters, boot, counters.progress());
        } catch (Damage damage) {
            noteFault(endpoint, damage);
        }
        Counters.Tail tail = counters.tail();
        try {
            return readToEnd(endpoint, counters, boot, tail.asProgress());
        } catch (Damage inTheLastBatchToo) {
            return new Ending(counters.id(), boot, tail, tail.end(), 0);
        }
    }

    private static Ending readToEnd(EndpointStore endpoint, Counters counters, long boot, Progress from)
            throws IOException {
        try (BacklogReader backlog = new BacklogReader(endpoint, counters, from)) {
            for (BatchCursor batch = new BatchCursor(); backlog.next(batch); ) {
                // Only the end of the backlog is wanted.
            }
            return new Ending(counters.id(), boot, backlog.tail(), backlog.bytesEnd(), backlog.growingCommit());
        }
    }

    private void noteFault(EndpointStore endpoint, Exception fault) {
        if (endpoint.exists()) {
            faults.add(LocatedGap.of(
                    "endpoint " + endpoint.name() + ": " + Failures.explain(fault), LocatedGap.NO_REGION));
        }
    }

    /** Call once every group has been given to {@link #pass}. */
    void copy(ProgressListener progressListener, GapSummary losses) throws IOException {
        int done = 0;
        for (Map.Entry<String, Ending> pair : endings.entrySet()) {
            int before = done++;
            copy(pair.getKey(), pair.getValue(), part -> progressListener.reach((before + part) / endings.size()));
        }
        faults.forEach(losses::add);
    }

    /** Leaves out an endpoint that is dropped meanwhile, since a new endpoint may have taken its name. */
    private void copy(String name, Ending ending, DoubleConsumer progressListener) throws IOException {
        EndpointStore from = copy.original().endpoint(name);
        EndpointStore to = copy.startEndpoint(name, ending.id);
        try (Counters counters = from.counters()) {
            if (counters.id() == ending.id) {
                // After a restart of the machine, the counters may be any number of batches behind the queue.
                boolean isExact = copy.original().isThisBoot(ending.boot);
                long end = isExact ? ending.bytesEnd : Long.MAX_VALUE;
                copyQueue(from.queue(), counters.historyStart(), end, to.queue(), progressListener);
                if (isExact && ending.growingCommit != 0) {
                    ExportedQueue.setCommit(to, ending.tail.end(), ending.growingCommit);
                }
                copy.finishEndpoint(
                        to, counters, progress.getOrDefault(ending.id, new Progress()), ending.tail, ending.boot);
                ExportedResults.copy(from, to, ending.tail.sequence(), isExact);
                ExportedQueue.scrub(to);
                if (!counters.isDropped()) {
                    return;
                }
            }
        } catch (NoSuchFileException | Damage e) {
            noteFault(from, e);
        }
        to.vanish();
    }

    private void copyQueue(Path from, long first, long end, Path to, DoubleConsumer progressListener)
            throws IOException {
        List<QueueRetention.Piece> pieces = QueueRetention.between(from, first, end);
        for (int i = 0; i < pieces.size(); i++) {
            Path file = to.resolve(from.relativize(pieces.get(i).file()));
            FileCreator.UNFORCED.directory(Disk.parent(file));
            try {
                copier.copy(pieces.get(i).file(), pieces.get(i).end(), file);
            } catch (NoSuchFileException expired) {
                // Retention was freeing the file when the export began. If not, the check of the copy finds a gap.
            }
            progressListener.accept((i + 1.0) / pieces.size());
        }
    }
}
