package io.rdmo.internal.worker;

import io.rdmo.internal.engine.GroupRecord;
import java.util.HashMap;
import java.util.Map;

/** Where each endpoint stands after the journal entries that have been shown to this, in order. */
final class Horizons implements GroupRecord.EndpointVisitor {
    record Horizon(long position, long volume) {
        static final Horizon START = new Horizon(0, 0);

        /** That of an endpoint whose batches take no disk, since it has been dropped. */
        static final Horizon GONE = new Horizon(Long.MAX_VALUE, Long.MAX_VALUE);
    }

    final Map<Long, Horizon> byEndpoint = new HashMap<>();

    @Override
    public void visit(long endpoint, long sequence, long position, long volume) {
        byEndpoint.put(endpoint, new Horizon(position, volume));
    }
}
