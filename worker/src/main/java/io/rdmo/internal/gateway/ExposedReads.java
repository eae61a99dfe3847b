package io.rdmo.internal.gateway;

import io.rdmo.internal.protocol.ReadRequest;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.StoredRegion;
import io.rdmo.internal.store.TargetStore;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;

/** Reads exposed regions for a server in the worker's own process. Thread-safe. */
public record ExposedReads(Directory directory, ExposedRegions exposed) {
    /** Copies a range that lies inside the region. Returns false if no exposed region has that name and generation. */
    public boolean read(String target, String name, long generation, long offset, MemorySegment into, Duration patience)
            throws IOException {
        TargetStore store = directory.findTarget(target).orElse(null);
        StoredRegion region =
                store == null ? null : store.catalogue().find(name).orElse(null);
        if (region == null || region.generation() != generation || region.exposedAt() == null) {
            return false;
        }
        ExposedSource source = new ExposedSource(exposed.memoryLink(target, region), patience);
        // In parts, so that the engine's writes to the region get their turns.
        for (long done = 0; done < into.byteSize(); done += ReadRequest.PART_BYTES) {
            source.read(offset + done, into.asSlice(done, Math.min(ReadRequest.PART_BYTES, into.byteSize() - done)));
        }
        return true;
    }
}
