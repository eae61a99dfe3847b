package io.rdmo.internal.worker;

import io.rdmo.internal.engine.GroupRecord;
import java.util.HashMap;
import java.util.Map;

/** Where each endpoint stands after the journal entries that have been shown to this, in order. */
final class ExpiryHorizons implements GroupRecord.EndpointVisitor {
    record Horizon(long position, long volume) {
        static final Horizon START = new Horizon(0, 0);

        /** That of an endpoint whose batches take no disk, since it has been dropped. */
        static final Horizon GONE = new Horizon(Long.MAX_VALUE, Long.MAX_VALUE);
    }

    private final Map<Long, Horizon> byEndpoint = new HashMap<>();

    // The latest visit, if the map lacks it. Most entries name the same endpoint as the last, and then allocate
    // nothing.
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
