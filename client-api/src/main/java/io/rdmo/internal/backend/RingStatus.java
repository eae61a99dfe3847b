package io.rdmo.internal.backend;

import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.NamedReaders;
import io.rdmo.internal.store.ReaderStatus;
import io.rdmo.internal.store.RingFile;
import io.rdmo.internal.store.StoredRegion;
import java.io.IOException;
import java.util.List;

/** A ring's status, read from its file, whether or not a worker runs. */
public sealed interface RingStatus {
    String name();

    /** Reads the status, given the names of the rings in which an endpoint waits for room. */
    static RingStatus read(StoredRegion region, List<String> fullRings) {
        try (RingFile ring = RingFile.observe(region)) {
            return new Sound(
                    region.name(),
                    ring.heldBytes(),
                    ring.capacity(),
                    ring.hasReader(),
                    fullRings.contains(region.name()),
                    NamedReaders.list(ring));
        } catch (IOException e) {
            return new Damaged(region.name(), Failures.explain(e));
        }
    }

    record Damaged(String name, String error) implements RingStatus {}

    /** An undamaged ring. It counts as full while an endpoint waits for room in it. */
    record Sound(
            String name, long heldBytes, long capacity, boolean hasReader, boolean isFull, List<ReaderStatus> readers)
            implements RingStatus {
        /** The named readers that the ring waits for, if it is full. */
        public List<ReaderStatus> waitsFor() {
            return isFull ? ReaderStatus.slowest(readers) : List.of();
        }
    }
}
