package io.rdmo.internal.store;

import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.concurrent.TimeoutException;

/** Drops a target's regions: takes each out of the catalogue, tells its readers, and removes a file of rdmo's own. */
public final class RegionDrops {
    private final TargetStore target;

    RegionDrops(TargetStore target) {
        this.target = target;
    }

    /** Returns false if there is no such region. The region is dropped even if the call times out. */
    public boolean drop(String region, Duration timeout) throws IOException, TimeoutException {
        StoredRegion dropped = target.catalogue().drop(region).orElse(null);
        if (dropped == null) {
            return false;
        }
        if (dropped.isChosen() && !dropped.isRing()) {
            // Finish now, since no worker would if this process died in the wait. A ring is finished later, as its
            // reader must get the last records first.
            finishChosenFileDrop(dropped);
        } else if (!dropped.isChosen() && target.control().haltReason().get().isPresent()) {
            // A worker that has halted inside a group confirms nothing, and may be waiting for this file's disk.
            removeOwnFile(dropped);
        }
        try {
            // A worker that starts later never maps the region, so an open group does not matter.
            target.awaitWorker(target.announce(), false, timeout, "the drop of region " + region);
        } finally {
            if (!dropped.isChosen()) {
                removeOwnFile(dropped);
            } else if (dropped.isRing()) {
                finishChosenFileDrop(dropped);
            }
            RegionWatch.awaitRowReaders();
        }
        return true;
    }

    /** Ends the drop of a region whose file stays. */
    void finishChosenFileDrop(StoredRegion dropped) {
        if (dropped.exposedAt() == null) {
            tellReadersUnlessAdopted(dropped);
        }
    }

    /** Ends the drop of a region whose file is in the directory, once no worker writes it. Safe to repeat. */
    public static void removeOwnFile(StoredRegion dropped) throws IOException {
        if (dropped.isRing()) {
            tellReader(dropped);
        }
        Files.deleteIfExists(dropped.file());
    }

    /** Another region may have adopted the file while the drop waited, and must not be marked as dropped. */
    private void tellReadersUnlessAdopted(StoredRegion dropped) {
        try (ChosenFile file = new ChosenFile(target.directory(), dropped.file())) {
            file.lock();
            if (file.user().isEmpty()) {
                target.marks().afterDrop(dropped);
            }
        } catch (IOException | IllegalArgumentException hindersAdoptionToo) {
            target.marks().afterDrop(dropped);
        }
    }

    static void tellReader(StoredRegion dropped) {
        try (RingFile ring = new RingFile(dropped)) {
            ring.setDropped();
        } catch (IOException damaged) {
            // Dropping is the way out of damage, so damage must not make the drop fail.
            return;
        }
    }
}
