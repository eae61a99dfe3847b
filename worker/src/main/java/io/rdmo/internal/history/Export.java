package io.rdmo.internal.history;

import io.rdmo.internal.engine.GroupRecord;
import io.rdmo.internal.memory.Faults;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.queue.QueueHistory;
import io.rdmo.internal.request.Progress;
import io.rdmo.internal.request.Request;
import io.rdmo.internal.store.Catalogue;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Damage;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.Maker;
import io.rdmo.internal.store.Position;
import io.rdmo.internal.store.StoredRegion;
import io.rdmo.internal.store.TargetCopy;
import io.rdmo.internal.store.TargetStore;
import io.rdmo.internal.worker.JournalReader;
import io.rdmo.internal.worker.JournalReader.Entry;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Copies a target as it was after one group, while its worker runs on. The regions are copied first, however they change
 * meanwhile. Then every group since the start is run again onto the copies, which mends whatever was caught half written.
 */
public final class Export {
    private static final int MAX_ROUNDS = 20;

    /** Opens a region's memory, unless that is out of reach. */
    @FunctionalInterface
    public interface Reach {
        Optional<LiveBytes> open(StoredRegion region) throws IOException;
    }

    private final History history;
    private final TargetStore original;
    private final TargetCopy copy;
    private final Reach reach;
    private final Copier copier = new Copier();
    private final Map<Integer, StoredRegion> copied = new HashMap<>();
    private final Map<Integer, StoredRegion> leftOut = new TreeMap<>();
    private final Map<Long, Progress> progress = new HashMap<>();
    private final Losses losses = new Losses();

    /** @param empty a new target, which becomes the copy */
    public Export(History history, TargetStore empty, Reach reach) {
        this.history = history;
        this.reach = reach;
        original = history.target();
        copy = new TargetCopy(original, empty);
    }

    public void run() throws IOException {
        long settled = history.settled(history.newest());
        for (String name : original.endpointNames()) {
            readProgress(name);
        }
        Catalogue.View regions = original.catalogue().view();
        for (int round = 0; round < MAX_ROUNDS; round++) {
            for (StoredRegion region : regions.stored()) {
                copyRegion(region);
            }
            long end = history.newest();
            regions = original.catalogue().view();
            if (regions.stored().stream().allMatch(this::isDealtWith)) {
                finish(regions, settled, end);
                return;
            }
        }
        throw new IOException("regions of target " + original.name() + " are made faster than they can be copied");
    }

    private void readProgress(String name) throws IOException {
        try (Counters counters = original.endpoint(name).counters()) {
            progress.put(counters.id(), counters.progress());
        } catch (NoSuchFileException | Damage | IllegalArgumentException toldWhenItIsCopied) {
            return;
        }
    }

    private boolean isDealtWith(StoredRegion region) {
        return copied.containsKey(region.generation()) || leftOut.containsKey(region.generation());
    }

    private void copyRegion(StoredRegion region) throws IOException {
        if (isDealtWith(region)) {
            return;
        }
        history.gauge().begin("copying " + region.name());
        long size = region.shape().size();
        try (LiveBytes bytes = reach.open(region).orElse(null)) {
            if (bytes != null) {
                copier.copy(bytes, size, copy.fileOf(region), size, history.gauge());
            }
            (bytes != null ? copied : leftOut).put(region.generation(), region);
        } catch (IOException e) {
            Files.deleteIfExists(copy.fileOf(region));
            if (original.catalogue().list().contains(region)) {
                throw e;
            }
        }
    }

    private void finish(Catalogue.View regions, long settled, long end) throws IOException {
        Set<Integer> live =
                regions.stored().stream().map(StoredRegion::generation).collect(Collectors.toSet());
        for (StoredRegion region : copied.values()) {
            if (!live.contains(region.generation())) {
                Files.delete(copy.fileOf(region));
            }
        }
        copied.keySet().retainAll(live);
        leftOut.keySet().retainAll(live);
        history.gauge().begin("catching up");
        try (Arena arena = Arena.ofConfined()) {
            new Walk(history).to(end, new Mender(settled, arena));
            Faults.surface();
        }
        history.gauge().begin("copying queues");
        copyEndpoints();
        JournalReader journal = history.journal();
        for (int number = journal.oldestFile(); number <= Position.file(end); number++) {
            Path file = journal.path(number);
            if (Files.exists(file) && end >= Position.of(number, 1)) {
                copier.copy(
                        file, journal.endOf(number, end), copy.copy().journal().resolve(file.getFileName()));
            }
        }
        JournalReader.markPublished(copy.copy(), end);
        copy.finish(regions, leftOut::containsKey, end);
        history.requireRetained();
    }

    private void copyEndpoints() throws IOException {
        List<String> names = original.endpointNames();
        for (int i = 0; i < names.size(); i++) {
            EndpointStore endpoint = original.endpoint(names.get(i));
            try (Counters counters = endpoint.counters()) {
                if (!counters.isDropped()) {
                    copyEndpoint(endpoint, counters, (double) i / names.size(), 1.0 / names.size());
                }
            } catch (NoSuchFileException | Damage e) {
                if (endpoint.exists()) {
                    losses.add(Gap.of("endpoint " + endpoint.name() + ": " + Disk.explain(e), Gap.NO_REGION));
                }
            }
        }
    }

    /** The gauge goes from {@code before} on, by {@code share}. */
    private void copyEndpoint(EndpointStore endpoint, Counters counters, double before, double share)
            throws IOException {
        Progress applied = progress.getOrDefault(counters.id(), new Progress());
        Counters.Tail tail = findTail(endpoint, counters, applied);
        EndpointStore to = copy.endpoint(endpoint.name(), counters, applied, tail);
        List<QueueHistory.Piece> pieces = QueueHistory.between(endpoint.queue(), counters.historyStart(), tail.end());
        for (int i = 0; i < pieces.size(); i++) {
            Path file =
                    to.queue().resolve(endpoint.queue().relativize(pieces.get(i).file()));
            Maker.UNFORCED.directory(Disk.parent(file));
            copier.copy(pieces.get(i).file(), pieces.get(i).end(), file);
            history.gauge().reach(before + share * (i + 1) / pieces.size());
        }
    }

    /** A damaged backlog is copied as it is, so that nothing is lost that a skip could still reach. */
    private Counters.Tail findTail(EndpointStore endpoint, Counters counters, Progress applied) throws IOException {
        try (Backlog backlog = new Backlog(endpoint, counters, applied)) {
            for (Request batch = new Request(); backlog.next(batch); ) {
                // Only its end is wanted.
            }
            return backlog.tail();
        } catch (Damage damage) {
            losses.add(Gap.of("endpoint " + endpoint.name() + ": " + damage.getMessage(), Gap.NO_REGION));
            return counters.tail();
        }
    }

    /** Checks the copy's whole record, once the original is free to expire. */
    public void check(Gauge gauge) throws IOException {
        gauge.begin("checking");
        try (History exported = new History(copy.copy(), gauge)) {
            new Walk(exported).to(exported.newest(), new Witness() {
                @Override
                public void lost(Gap gap) {
                    losses.add(gap);
                }
            });
        }
    }

    /** The regions whose bytes are on another host. The copy has their history, and nothing else. */
    public Collection<StoredRegion> leftOut() {
        return List.copyOf(leftOut.values());
    }

    public Losses losses() {
        return losses;
    }

    /** Brings the regions' copies and the endpoints' progress to the end of the walk. */
    private final class Mender extends Painter {
        private final long settled;
        private final Arena arena;
        private final Map<Integer, Image> images = new HashMap<>();

        Mender(long settled, Arena arena) {
            this.settled = settled;
            this.arena = arena;
        }

        @Override
        public boolean wants(Entry group, Bookmark bookmark) throws IOException {
            for (GroupRecord.After after : group.record().endpoints()) {
                after.restore(progress.computeIfAbsent(after.endpoint(), _ -> new Progress()));
            }
            if (group.position() <= settled) {
                return false;
            }
            for (RegionShape shape : group.record().regions()) {
                StoredRegion region = copied.get(shape.generation());
                if (region != null && !images.containsKey(shape.generation())) {
                    MemorySegment bytes = Disk.map(copy.fileOf(region), shape.size(), MapMode.READ_WRITE, arena);
                    images.put(shape.generation(), Image.ofCopy(shape, bytes));
                    imagesChanged();
                }
            }
            return true;
        }

        @Override
        @Nullable
        Image imageOf(int generation) {
            return images.get(generation);
        }
    }
}
