package io.rdmo.internal.worker;

import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.EndpointStore;

/**
 * Bounds the endpoints that a worker has mapped. Those with a writer are bounded where they are opened, and always
 * served. Those without one wait their turn beyond these limits. The supervisor's thread owns it.
 */
final class EndpointLimit {
    private static final int MOST_OF_A_TARGET = 2 * EndpointStore.MAX_LIVE;

    private int total;

    void add(int endpoints) {
        total += endpoints;
    }

    /** Whether a target that serves that many may serve one more. Each may have one, so that none holds up another. */
    boolean hasRoom(int ofTarget) {
        return ofTarget == 0 || (ofTarget < MOST_OF_A_TARGET && total < Directory.MAX_OPEN_ENDPOINTS);
    }

    /** How many of those that a target serves are too many. */
    int excess(int ofTarget) {
        return Math.min(ofTarget - 1, Math.max(ofTarget - MOST_OF_A_TARGET, total - Directory.MAX_OPEN_ENDPOINTS));
    }
}
