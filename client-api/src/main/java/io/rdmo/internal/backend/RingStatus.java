package io.rdmo.internal.backend;

import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.RingFile;
import io.rdmo.internal.store.StoredRegion;
import java.io.IOException;

/** A ring's status, read from its file, whether or not a worker runs. */
public sealed interface RingStatus {
    String name();

    static RingStatus read(StoredRegion region) {
        try (RingFile ring = RingFile.observe(region)) {
            return new Sound(region.name(), ring.heldBytes(), ring.capacity(), ring.hasReader());
        } catch (IOException e) {
            return new Damaged(region.name(), Failures.explain(e));
        }
    }

    record Damaged(String name, String error) implements RingStatus {}

    record Sound(String name, long heldBytes, long capacity, boolean hasReader) implements RingStatus {}
}
