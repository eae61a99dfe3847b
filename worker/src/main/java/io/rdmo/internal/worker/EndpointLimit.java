package io.rdmo.internal.worker;

import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.EndpointStore;

/**
 * Bounds the endpoints that a worker has mapped. Endpoints with a writer are bounded when they are opened, and always
 * served. Beyond these limits, endpoints with no writer wait their turn. Only the supervisor's thread uses this class.
 */
final class EndpointLimit {
    private static final int MOST_OF_A_TARGET = 2 * EndpointStore.MAX_LIVE;

    private int total;

    void add(int endpoints) {
        total += endpoints;
    }

    /** Whether a target may serve one more endpoint. Its first is always allowed, so no target starves another. */
    boolean hasRoom(int ofTarget) {
        return ofTarget == 0 || (ofTarget < MOST_OF_A_TARGET && total < Directory.MAX_OPEN_ENDPOINTS);
    }

    /** How many endpoints over the limits a target is, given how many it serves. */
    int excess(int ofTarget) {
        return Math.min(ofTarget - 1, Math.max(ofTarget - MOST_OF_A_TARGET, total - Directory.MAX_OPEN_ENDPOINTS));
    }
}
