package io.rdmo.internal.gateway;

import io.rdmo.internal.link.LinkSettings;
import io.rdmo.internal.link.MemoryBudget;
import io.rdmo.internal.queue.FreshBatches;
import io.rdmo.internal.store.Directory;
import java.time.Duration;
import java.util.concurrent.Semaphore;

/** What a gateway's sessions share. */
record GatewayContext(
        Directory directory,
        LinkSettings settings,
        ExposedRegions exposedRegions,
        LinkWakers linkWakers,
        Leases leases,
        RemoteReaders readers,
        AdmittedClients clients,
        Semaphore fabricLinks,
        MemoryBudget landings,
        CallSession calls,
        UnsentAnswers answers,
        ReadPlaces readPlaces,
        ClearTextNotices notices) {
    static final int MAX_FABRIC_LINKS = 256;

    /** What all links over libfabric share for the payloads that a device reads: ten of the largest. */
    private static final long LANDING_BYTES = 128 << 20;

    GatewayContext(
            Directory directory,
            LinkSettings settings,
            ExposedRegions exposedRegions,
            LinkWakers linkWakers,
            FreshBatches freshBatches,
            AdmittedClients clients) {
        this(
                directory,
                settings,
                exposedRegions,
                linkWakers,
                new Leases(directory, freshBatches),
                new RemoteReaders(directory, exposedRegions, settings.patience()),
                clients,
                new Semaphore(MAX_FABRIC_LINKS),
                new MemoryBudget(LANDING_BYTES),
                new CallSession(directory, exposedRegions, settings.patience()),
                new UnsentAnswers(),
                new ReadPlaces(),
                new ClearTextNotices());
    }

    Duration lease() {
        return settings.patience();
    }
}
