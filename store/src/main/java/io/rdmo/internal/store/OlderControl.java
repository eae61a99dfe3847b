package io.rdmo.internal.store;

import java.io.IOException;
import java.io.UncheckedIOException;

/**
 * Finds a control file that is older than its target's catalogue, endpoints or last run, and brings it up to them, so that no
 * generation or id is given out twice. The target is then held, since the file may have lost a pause or a hold too. Any
 * thread may use it.
 */
public final class OlderControl {
    private final TargetStore target;

    OlderControl(TargetStore target) {
        this.target = target;
    }

    /** Here and below, the control file is read last, since a maker writes it first. */
    boolean isShown() throws IOException {
        return target.lastRun().isNewerThanControl()
                || countedLength() > target.control().catalogueLength()
                || newestEndpointId() > target.control().newestEndpointId();
    }

    /** For a worker that has seen the control file go back. */
    public void holdTarget() throws IOException {
        target.hold(Hold.COPY);
        catchUp();
    }

    public void catchUp() throws IOException {
        catchUpWithCatalogue();
        long id = newestEndpointId();
        if (id > target.control().newestEndpointId()) {
            target.hold(Hold.COPY);
            target.control().raiseNewestEndpointId(id);
        }
    }

    void catchUpWithCatalogue() {
        long length = countedLength();
        if (length > target.control().catalogueLength()) {
            target.hold(Hold.COPY);
            target.control().raiseCatalogueLength(length);
        }
    }

    private long countedLength() {
        try {
            return target.catalogue().reread().end.length();
        } catch (IOException toldToWhoeverNeedsARegion) {
            return 0;
        }
    }

    private long newestEndpointId() throws IOException {
        long newest = 0;
        for (String name : target.endpointNames()) {
            try (Counters counters = target.endpoint(name).confinedCounters()) {
                newest = Math.max(newest, counters.id());
            } catch (IOException | UncheckedIOException haltedOrGone) {
                // An endpoint whose counters cannot be read is never run.
            }
        }
        return newest;
    }
}
