package io.rdmo.internal.history;

import io.rdmo.internal.engine.GroupRecord;
import io.rdmo.internal.journal.JournalReader;
import io.rdmo.internal.journal.JournalReader.Entry;
import io.rdmo.internal.journal.JournalReader.Found;
import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.request.Progress;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Damage;
import io.rdmo.internal.store.EndpointNames;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.EventFile;
import io.rdmo.internal.store.EventFile.Event;
import io.rdmo.internal.store.Names;
import io.rdmo.internal.store.Position;
import io.rdmo.internal.store.StoredRegion;
import io.rdmo.internal.store.TargetStore;
import io.rdmo.internal.worker.HistoryLocks;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A target's recording, read from files that a worker may be writing. Retention waits while it is open. */
public final class History implements Recording, AutoCloseable {
    /** Each open queue takes two mappings, and a process may have only 65,530. */
    private static final int MAX_OPEN_QUEUES = 2 * EndpointStore.MAX_LIVE;

    private record Applied(long sequence, long position, long volume) {}

    private final TargetStore target;
    private final ProgressListener progressListener;
    private final HistoryLocks locks;
    private final JournalReader journal;
    private final EndpointNames names;
    private final Map<Long, Applied> applied = new HashMap<>();
    private final Set<String> newRegions = new HashSet<>();
    private final SequencedMap<Long, Optional<QueueFinder>> queues = new LinkedHashMap<>(16, 0.75f, true);
    private final long newestAtStart;
    private int oldestNeeded;

    /** The target's directory may be open read-only. */
    public History(TargetStore target, ProgressListener progressListener) throws IOException {
        this.target = target;
        this.progressListener = progressListener;
        names = new EndpointNames(target);
        locks = HistoryLocks.forReader(target);
        try {
            journal = new JournalReader(target);
            oldestNeeded = journal.oldestFile();
            newestAtStart = target.control().newestEntry();
            for (String name : target.endpointNames()) {
                noteProgress(name);
            }
            for (Event event : events()) {
                if (event.kind() == EventFile.Kind.NEW_REGION) {
                    newRegions.add(event.subject());
                }
            }
        } catch (IOException | RuntimeException e) {
            locks.close();
            throw e;
        }
    }

    private void noteProgress(String name) {
        try (Counters counters = target.endpoint(name).counters()) {
            Progress progress = counters.progress();
            applied.put(counters.id(), new Applied(progress.sequence, progress.position, progress.volume));
            names.learn(counters.id(), name);
        } catch (IOException | IllegalArgumentException goneOrDamaged) {
            // Any group that names this endpoint will have a gap.
        }
    }

    /** An endpoint's progress when this history was opened, which holds until a group names the endpoint. */
    Progress progressAtStart(long endpoint) {
        Progress progress = new Progress();
        Applied then = applied.getOrDefault(endpoint, new Applied(0, 0, 0));
        progress.sequence = then.sequence;
        progress.position = then.position;
        progress.volume = then.volume;
        return progress;
    }

    /** The newest group's position when this history was opened. The counters then covered every older group. */
    long newestAtStart() {
        return newestAtStart;
    }

    public TargetStore target() {
        return target;
    }

    ProgressListener progress() {
        return progressListener;
    }

    JournalReader journal() {
        return journal;
    }

    /** The events among the retained groups. A damaged event file counts as empty, since no group depends on it. */
    List<Event> events() throws IOException {
        try {
            return target.events().read().stream()
                    .filter(event -> isComplete() || event.position() >= journal.start())
                    .toList();
        } catch (Damage damage) {
            return List.of();
        }
    }

    /** The region that has or had that generation. */
    Optional<StoredRegion> region(int generation) {
        try {
            return target.catalogue().recall(generation);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public long newest() throws IOException {
        return journal.newest();
    }

    @Override
    public @Nullable Found after(long position, long end) throws IOException {
        Found found = journal.after(position, end);
        if (found instanceof JournalReader.Break) {
            requireRetained();
        } else if (found instanceof Entry group && group.position() <= newestAtStart) {
            noteGone(group);
        }
        if (found instanceof Entry && progressListener.isDue()) {
            double passed = Position.file(found.position()) - journal.oldestFile() + journal.depth(found.position());
            progressListener.reach(passed / (Position.file(end) - journal.oldestFile() + 1));
        }
        return found;
    }

    /** Marks an old group's endpoints that were absent at the start as gone. Each search would read every endpoint. */
    private void noteGone(Entry group) {
        for (GroupRecord.After after : group.record().endpoints()) {
            if (!applied.containsKey(after.endpoint())) {
                names.learn(after.endpoint(), "#" + after.endpoint());
            }
        }
    }

    @Override
    public Entry at(long position) throws IOException {
        requireRetained();
        return journal.at(position);
    }

    /** Lets retention expire the journal files before the position's file. Their groups must not be read again. */
    void releaseBefore(long position) throws IOException {
        if (Position.file(position) > oldestNeeded) {
            requireRetained();
            oldestNeeded = Position.file(position);
            locks.releaseBefore(oldestNeeded);
        }
    }

    /** Throws if retention has stopped waiting for this reader. If not, everything read so far was intact. */
    public void requireRetained() throws IOException {
        if (target.control().oldestEntry() > Math.max(journal.start(), Position.of(oldestNeeded, 0))
                || (!Files.exists(journal.path(oldestNeeded))
                        && new JournalReader(target).oldestFile() > oldestNeeded)) {
            throw new IOException("the history of target " + target.name()
                    + " expired while it was being read: read it faster, or export it first");
        }
    }

    @Override
    public @Nullable BatchCursor find(long endpoint, long sequence, long from, long to) throws IOException {
        QueueFinder queue = queue(endpoint).orElse(null);
        return queue == null ? null : queue.find(sequence, from, to);
    }

    @Override
    public String whyLost(long endpoint) throws IOException {
        requireRetained();
        return queue(endpoint)
                .map(QueueFinder::whyLost)
                .orElse("the endpoint was dropped with its queue, or its counters are damaged");
    }

    /** The process that enqueued a request. */
    public Origin writerOf(long endpoint, long queuePosition) throws IOException {
        QueueFinder queue = queue(endpoint).orElse(null);
        return queue == null
                ? Origin.UNKNOWN
                : queue.writerAt(queuePosition).map(Origin::new).orElse(Origin.UNKNOWN);
    }

    private Optional<QueueFinder> queue(long endpoint) throws IOException {
        if (!queues.containsKey(endpoint)) {
            if (queues.size() == MAX_OPEN_QUEUES) {
                queues.pollFirstEntry().getValue().ifPresent(QueueFinder::close);
            }
            queues.put(endpoint, open(endpoint));
        }
        return Objects.requireNonNull(queues.get(endpoint));
    }

    private Optional<QueueFinder> open(long id) throws IOException {
        String name = nameOf(id);
        if (!Names.isValid(name)) {
            return Optional.empty();
        }
        EndpointStore endpoint = target.endpoint(name);
        try {
            Counters counters = endpoint.counters();
            if (counters.id() == id) {
                return Optional.of(new QueueFinder(endpoint, counters));
            }
            counters.close();
            return Optional.empty();
        } catch (NoSuchFileException | Damage gone) {
            return Optional.empty();
        }
    }

    @Override
    public boolean isComplete() {
        return journal.start() == Position.of(1, 0);
    }

    @Override
    public boolean startsBlank(int generation) {
        return region(generation).filter(region -> !region.isChosen()).isPresent()
                && (isComplete() || newRegions.contains(Integer.toString(generation)));
    }

    @Override
    public Map<Long, Long> applied() {
        Map<Long, Long> sequences = new HashMap<>();
        applied.forEach((id, progress) -> sequences.put(id, progress.sequence));
        return sequences;
    }

    @Override
    public String nameOf(long endpoint) throws IOException {
        return names.of(endpoint);
    }

    @Override
    public void close() {
        queues.values().forEach(queue -> queue.ifPresent(QueueFinder::close));
        queues.clear();
        journal.close();
        locks.close();
    }
}
