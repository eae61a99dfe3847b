package io.rdmo.internal.history;

import io.rdmo.internal.journal.JournalReader;
import io.rdmo.internal.journal.JournalReader.Entry;
import io.rdmo.internal.memory.Faults;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.store.Catalogue;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.Hold;
import io.rdmo.internal.store.Position;
import io.rdmo.internal.store.StoredRegion;
import io.rdmo.internal.store.TargetStore;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Files;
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
 * Copies a target as it was after one group, while its worker keeps running. The regions are copied first, even as they
 * change. Then every group since the start runs again onto the copies, which repairs any half-written bytes.
 */
public final class Export {
    private static final int MAX_ROUNDS = 20;

    /** Opens a region's memory, unless that is out of reach. */
    @FunctionalInterface
    public interface MemoryOpener {
        Optional<LiveBytes> open(StoredRegion region) throws IOException;
    }

    private final History history;
    private final TargetStore original;
    private final TargetCopy copy;
    private final MemoryOpener opener;
    private final SparseCopier copier = new SparseCopier();
    private final Map<Integer, StoredRegion> copied = new HashMap<>();
    private final Map<Integer, StoredRegion> leftOut = new TreeMap<>();
    private final GapSummary losses = new GapSummary();

    /** The original's hold, including a hold that its next worker would set. */
    private final Optional<Hold> hold;

    /**
     * The boot whose unforced writes may be lost, if no worker has checked since, or else 0. The last group may then
     * have outlived its batches, so the export leaves that group for the copy's first worker to judge.
     */
    private final long lostBoot;

    private Export(History history, TargetStore empty, MemoryOpener opener) throws IOException {
        this.history = history;
        this.opener = opener;
        original = history.target();
        copy = new TargetCopy(original, empty);
        hold = original.hold();
        boolean isUnchecked = hold.equals(Optional.of(Hold.REBOOT)) && !original.hasWorker();
        lostBoot = isUnchecked ? original.control().unforcedBoot() : 0;
    }

    /**
     * Creates the copy, and checks its whole history.
     *
     * @param empty a new target, which becomes the copy
     */
    public static Export of(
            TargetStore original, TargetStore empty, MemoryOpener opener, ProgressListener progressListener)
            throws IOException {
        Export export;
        try (History history = new History(original, progressListener)) {
            export = new Export(history, empty, opener);
            export.run();
            export.holdIfUnsound();
        } catch (IOException | UncheckedIOException e) {
            requireStillThere(original);
            throw e;
        }
        requireStillThere(original);
        export.check(progressListener);
        return export;
    }

    /** A target that has gone would read as an empty target, or as a new target of the same name. */
    private static void requireStillThere(TargetStore original) throws IOException {
        if (!original.isPresent()) {
            throw new IOException("it was dropped, moved or replaced meanwhile: export again");
        }
    }

    private void run() throws IOException {
        // The copy owes no redo, so it gets the groups that power loss may have taken from the original's regions.
        long firstToRedo =
                original.syncPoints().owesRedo() ? original.syncPoints().firstDeferred() : 0;
        long start = history.newest();
        long settled = Math.min(history.settled(start), firstToRedo != 0 ? firstToRedo - 1 : Long.MAX_VALUE);
        EndpointCopies endpoints = new EndpointCopies(copy, copier, start);
        Catalogue.View regions = original.catalogue().view();
        for (int round = 0; round < MAX_ROUNDS; round++) {
            for (StoredRegion region : regions.stored()) {
                copyRegion(region);
            }
            // In this order, the queues hold all that the groups name, and the catalogue all that the queues name.
            long end = history.newest();
            endpoints.findTails();
            regions = original.catalogue().view();
            if (regions.stored().stream().allMatch(this::isDealtWith)) {
                finish(regions, endpoints, settled, end);
                return;
            }
        }
        throw new IOException(
                "regions of target " + original.name() + " are made or grown faster than they can be copied");
    }

    private void holdIfUnsound() throws IOException {
        TargetStore exported = copy.copy();
        if (hold.isPresent()) {
            exported.hold(hold.get());
            exported.control().setUnforcedBoot(lostBoot);
        } else if (!leftOut.isEmpty()
                && (original.hasWorker() || exported.findBacklog().isPresent())) {
            // Memory that is left out goes on changing, and the copy would apply the same requests to it again.
            exported.hold(Hold.COPY);
        }
    }

    /** A region that has grown since it was copied must be copied again. */
    private boolean isDealtWith(StoredRegion region) {
        StoredRegion known = copied.get(region.generation());
        return (known != null && known.size() == region.size()) || leftOut.containsKey(region.generation());
    }

    private void copyRegion(StoredRegion region) throws IOException {
        if (isDealtWith(region)) {
            return;
        }
        history.progress().begin("copying " + region.name());
        long size = region.size();
        if (copied.remove(region.generation()) != null) {
            Files.delete(copy.fileOf(region));
        }
        try (LiveBytes bytes = opener.open(region).orElse(null)) {
            if (bytes != null) {
                copier.copy(bytes, size, copy.fileOf(region), size, history.progress());
            }
            (bytes != null ? copied : leftOut).put(region.generation(), region);
        } catch (IOException e) {
            Files.deleteIfExists(copy.fileOf(region));
            if (original.catalogue().list().contains(region)) {
                throw e;
            }
        }
    }

    private void finish(Catalogue.View regions, EndpointCopies endpoints, long settled, long end) throws IOException {
        Set<Integer> live =
                regions.stored().stream().map(StoredRegion::generation).collect(Collectors.toSet());
        for (StoredRegion region : copied.values()) {
            if (!live.contains(region.generation())) {
                Files.delete(copy.fileOf(region));
            }
        }
        copied.keySet().retainAll(live);
        leftOut.keySet().retainAll(live);
        history.progress().begin("catching up");
        boolean isWhole = lostBoot == 0 && catchUpCopies(endpoints, settled, end);
        history.progress().begin("copying queues");
        endpoints.copy(history.progress(), losses);
        JournalReader journal = history.journal();
        for (int number : journal.numbers()) {
            Path file = journal.path(number);
            if (end >= Position.of(number, 1)) {
                copier.copy(
                        file, journal.endOf(number, end), copy.copy().journal().resolve(file.getFileName()));
            }
        }
        if (isWhole) {
            JournalReader.markPublished(copy.copy(), end);
        } else {
            copy.copy().control().setGroupOpen(true);
        }
        copy.finish(regions, leftOut::containsKey, end);
        history.requireRetained();
    }

    /** Returns whether the copies then hold all of the last group. */
    private boolean catchUpCopies(EndpointCopies endpoints, long settled, long end) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            CatchUpWriter catchUp = new CatchUpWriter(endpoints, settled, end, arena);
            new JournalWalk(history).to(end, catchUp);
            Faults.surface();
            return catchUp.finishOpenGroup();
        }
    }

    /** Checks the copy's whole history. Call once the original's history is free to expire. */
    private void check(ProgressListener progressListener) throws IOException {
        progressListener.begin("checking");
        try (History exported = new History(copy.copy(), progressListener)) {
            new JournalWalk(exported).to(exported.newest(), new WalkListener() {
                @Override
                public void lost(LocatedGap gap) {
                    losses.add(gap);
                }
            });
        }
    }

    /** The regions whose bytes are on another host. The copy has their history, and nothing else. */
    public Collection<StoredRegion> leftOut() {
        return List.copyOf(leftOut.values());
    }

    public GapSummary losses() {
        return losses;
    }

    /** Brings the regions' copies and the endpoints' progress to the end of the walk. */
    private final class CatchUpWriter extends ImageWriter {
        private final EndpointCopies endpoints;
        private final long settled;
        private final long end;
        private final Arena arena;
        private final Map<Integer, RegionImage> images = new HashMap<>();
        private boolean isInOpenGroup;
        private boolean hasLostPartOfOpenGroup;

        CatchUpWriter(EndpointCopies endpoints, long settled, long end, Arena arena) {
            this.endpoints = endpoints;
            this.settled = settled;
            this.end = end;
            this.arena = arena;
        }

        /**
         * Marks the requests of an unfinished last group as applied. Returns false instead if damage kept some of them
         * from the copies: the group then stays open, and the copy's worker meets the same damage.
         */
        boolean finishOpenGroup() throws IOException {
            if (isInOpenGroup && !hasLostPartOfOpenGroup) {
                endpoints.pass(history.at(end));
            }
            return !hasLostPartOfOpenGroup;
        }

        @Override
        public void lost(LocatedGap gap) {
            hasLostPartOfOpenGroup |= isInOpenGroup && images.keySet().stream().anyMatch(gap.mayHaveWritten()::test);
        }

        @Override
        public boolean wants(Entry group, Bookmark bookmark) throws IOException {
            isInOpenGroup = group.position() == end && !group.published();
            if (!isInOpenGroup) {
                endpoints.pass(group);
            }
            if (group.position() <= settled) {
                return false;
            }
            for (RegionShape shape : group.record().regions()) {
                StoredRegion region = copied.get(shape.generation());
                if (region != null && !images.containsKey(shape.generation())) {
                    MemorySegment bytes = Disk.map(copy.fileOf(region), region.size(), MapMode.READ_WRITE, arena);
                    images.put(shape.generation(), RegionImage.ofCopy(region.shape(), bytes));
                    imagesChanged();
                }
            }
            return true;
        }

        @Override
        @Nullable
        RegionImage imageOf(int generation) {
            return images.get(generation);
        }
    }
}
