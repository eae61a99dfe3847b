package io.rdmo.internal.worker;

import io.rdmo.internal.engine.GroupRecord;
import java.util.HashMap;
import java.util.Map;

/** Each endpoint's queue position and volume after the journal entries that were visited, oldest first. */
final class ExpiryHorizons implements GroupRecord.EndpointVisitor {
    record Horizon(long position, long volume) {
        static final Horizon START = new Horizon(0, 0);

        /** The horizon of a dropped endpoint, whose batches take no disk. */
        static final Horizon GONE = new Horizon(Long.MAX_VALUE, Long.MAX_VALUE);
    }

    private final Map<Long, Horizon> byEndpoint = new HashMap<>();

    // The latest visit, not yet in the map. Most entries repeat the last endpoint, and then allocate nothing.
    private long latestEndpoint;
    private long latestPosition;
    private long latestVolume;

    @Override
    public void visit(long endpoint, long sequence, long position, long volume) {
        if (endpoint != latestEndpoint) {
            storeLatest();
        }
        latestEndpoint = endpoint;
        latestPosition = position;
        latestVolume = volume;
    }

    Map<Long, Horizon> byEndpoint() {
        storeLatest();
        return byEndpoint;
    }

    private void storeLatest() {
        if (latestEndpoint != 0) {
            byEndpoint.put(latestEndpoint, new Horizon(latestPosition, latestVolume));
            latestEndpoint = 0;
        }
    }
}
