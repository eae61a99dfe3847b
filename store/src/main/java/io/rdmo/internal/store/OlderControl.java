package io.rdmo.internal.store;

import java.io.IOException;
import java.io.UncheckedIOException;

/**
 * Detects a control file that is older than its target's catalogue, endpoints or last run, and brings the file up to
 * date so that no generation or id is issued twice. The target is then held, since the file may also have lost a pause
 * or a hold. Thread-safe.
 */
public final class OlderControl {
    private final TargetStore target;

    OlderControl(TargetStore target) {
        this.target = target;
    }

    /** Whether the control file is older. Each check reads that file last, since a creator writes it first. */
    boolean isShown() throws IOException {
        return target.lastRun().isNewerThanControl()
                || countedLength() > target.control().catalogueLength()
                || newestEndpointId() > target.control().newestEndpointId();
    }

    /** For a worker that has seen the control file revert to an older state. */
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
