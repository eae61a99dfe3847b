package io.rdmo.internal.store;

import io.rdmo.internal.memory.Atomics;
import io.rdmo.internal.memory.RingLayout;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;

/**
 * Tells the readers of a target's regions what has happened to the target. A reader may know nothing but a region's
 * file, so the news goes into each ring's header and each chosen file's {@link RegionLink}. Thread-safe.
 */
public final class RegionMarks {
    @FunctionalInterface
    private interface StampUse {
        void with(RingStamp stamp) throws IOException;
    }

    private final TargetStore target;
    private final Path folder;

    RegionMarks(TargetStore target, Path folder) {
        this.target = target;
        this.folder = folder;
    }

    /**
     * The worker calls this after mapping a region, and before writing to it. If the region is a ring that may be torn,
     * holds the target and throws.
     *
     * @param arena the mapping's arena
     */
    public void beforeWriting(StoredRegion region, MemorySegment bytes, Arena arena, boolean sync) throws IOException {
        link(region);
        if (!region.isRing()) {
            return;
        }
        RingStamp stamp = new RingStamp(bytes, region.file());
        Optional<Hold> doubt = doubt(stamp).or(() -> Optional.of(Hold.COPY).filter(_ -> stamp.isHeld()));
        if (doubt.isPresent()) {
            target.hold(doubt.get());
            throw new IOException(
                    "ring " + region.name() + " is held: " + doubt.get().explain());
        }
        long former = RingAdoption.targetOf(bytes);
        if (former != 0 && former != identity() && stamp.hasWriter()) {
            throw new IOException(region.file() + " has become a ring of another target, whose worker writes it: drop"
                    + " ring " + region.name() + " here or there");
        }
        RingAdoption.handTo(identity(), bytes, true);
        stamp.start(arena, sync);
    }

    /** Containers on one kernel have different boot ids. The directory's shared id tells those from a reboot. */
    private Optional<Hold> doubt(RingStamp stamp) throws IOException {
        Optional<Hold> doubt = stamp.doubt();
        return doubt.equals(Optional.of(Hold.REBOOT)) && target.isThisBoot(stamp.unforcedBoot())
                ? Optional.empty()
                : doubt;
    }

    private long identity() {
        return target.control().identity();
    }

    /** Ties a file that the user chose to the life of this target. */
    void link(StoredRegion region) throws IOException {
        if (isOutside(region)) {
            Path token = folder.toRealPath().resolve("id-" + HexFormat.of().toHexDigits(identity()));
            FileCreator.FORCED.emptyFile(token);
            new RegionLink(region.file()).pointAt(token);
        }
    }

    /** For a worker that has stopped writing: forces each ring, and clears its stamp. */
    public void afterWriting() throws IOException {
        if (!target.control().isHeld()) {
            forEachRing(this::clearUnlessInDoubt);
        }
    }

    private void clearUnlessInDoubt(RingStamp stamp) throws IOException {
        if (doubt(stamp).isEmpty() && RingAdoption.targetOf(stamp.ring()) == identity()) {
            stamp.clear();
        }
    }

    /** Marks a dropped region whose file stays. No worker may be writing the region any more. */
    void afterDrop(StoredRegion region) {
        if (region.isRing()) {
            RegionDrops.tellReader(region);
            try {
                use(region, this::clearUnlessInDoubt);
            } catch (IOException | UncheckedIOException stampStays) {
                // A target that adopts the file after a reboot is then held, which errs on the safe side.
            }
        }
        new RegionLink(region.file()).markDropped();
    }

    void hold() {
        try {
            forEachRing(stamp -> {
                // A copy's chosen file may be in use by the original, which is sound.
                if (!(isHeldAsCopy() && !target.isInItsDirectory(stamp.file()) && stamp.hasWriter())) {
                    stamp.setHeld(true);
                }
            });
        } catch (IOException diskHasFailed) {
            // A failing disk can be the cause of the hold, and must not undo it. Readers see the mark in memory.
        }
    }

    /**
     * The rings that may be torn, and that this target's history describes. In a copy of the directory that excludes
     * chosen files, which are not part of the copy and may have changed since. An exposed ring counts only if its file
     * is on this host.
     */
    public List<StoredRegion> repairableRings() throws IOException {
        List<StoredRegion> repairable = new ArrayList<>();
        for (StoredRegion region : target.catalogue().list()) {
            if (!region.isRing() || ((region.exposedAt() != null || isOutside(region)) && isHeldAsCopy())) {
                continue;
            }
            if (region.exposedAt() != null) {
                // The exposing process keeps the writer's lock and the stamp, so only the target's hold shows doubt.
                if (target.control().isHeld()
                        && !region.file().equals(StoredRegion.NO_FILE)
                        && region.isWithinReach()) {
                    use(region, _ -> repairable.add(region));
                }
            } else {
                use(region, stamp -> {
                    if ((stamp.isHeld() && !stamp.hasWriter()) || doubt(stamp).isPresent()) {
                        repairable.add(region);
                    }
                });
            }
        }
        return repairable;
    }

    /** A ring outside the directory keeps its records, and their endpoint ids, when the directory is rolled back. */
    boolean mayHaveRingOutside() {
        try {
            return target.catalogue().list().stream()
                    .anyMatch(region -> region.isRing() && (region.exposedAt() != null || isOutside(region)));
        } catch (IOException damaged) {
            return true;
        }
    }

    private boolean isOutside(StoredRegion region) {
        return region.isChosen() && !target.isInItsDirectory(region.file());
    }

    private boolean isHeldAsCopy() {
        return target.control().hold().equals(Optional.of(Hold.COPY));
    }

    /** Marks every ring fit to read, on an operator's word. */
    void liftHold() throws IOException {
        forEachRing(stamp -> {
            if (stamp.doubt().isPresent()) {
                stamp.clear();
            }
            stamp.setHeld(false);
        });
    }

    /** Hands the complete copy of a ring over to the new target, which has the same endpoints as this target. */
    public void afterCopy(StoredRegion original, RegionMarks copy, Path file) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment bytes = Disk.map(file, original.shape().size(), MapMode.READ_WRITE, arena);
            RingStamp stamp = new RingStamp(bytes, file);
            if (original.isWithinReach() && !original.file().equals(StoredRegion.NO_FILE)) {
                MemorySegment source =
                        Disk.map(original.file(), original.shape().size(), MapMode.READ_ONLY, arena);
                stamp.setHeld(stamp.isHeld()
                        || doubt(new RingStamp(source, original.file())).isPresent());
            }
            stamp.clear();
            NamedReaders.copy(original, file, bytes);
            long former = RingAdoption.targetOf(bytes);
            if (former == 0 || former == identity()) {
                Atomics.releaseLong(bytes, RingLayout.TARGET, copy.identity());
            }
        }
    }

    /** Continues past a ring that fails, and throws at the end. */
    private void forEachRing(StampUse use) throws IOException {
        IOException failure = null;
        for (StoredRegion region : target.catalogue().listHere()) {
            try {
                if (region.isRing()) {
                    use(region, use);
                }
            } catch (IOException e) {
                failure = e;
            } catch (UncheckedIOException e) {
                failure = e.getCause();
            }
        }
        if (failure != null) {
            throw failure;
        }
    }

    private static void use(StoredRegion ring, StampUse use) throws IOException {
        try {
            ring.requireWhole();
        } catch (Damage refusedByReadersAnyway) {
            return;
        }
        try (Arena arena = Arena.ofConfined()) {
            use.with(new RingStamp(Disk.map(ring.file(), ring.shape().size(), MapMode.READ_WRITE, arena), ring.file()));
        }
    }
}
