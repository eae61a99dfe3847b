package io.rdmo.internal.gateway;

import io.rdmo.internal.access.AccessFiles;
import io.rdmo.internal.link.Address;
import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.link.LinkSettings;
import io.rdmo.internal.link.LinkSetup;
import io.rdmo.internal.link.Listener;
import io.rdmo.internal.link.Wire;
import io.rdmo.internal.os.Threads;
import io.rdmo.internal.protocol.WriteAccess;
import io.rdmo.internal.queue.FreshBatches;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.Failures;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A worker's port. Its own thread, the admission thread, hands each proved client to {@link AdmittedClients}. */
public final class Gateway implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger("rdmo");

    /** A client has one connection for its endpoints, one for each exposed region, and one for each call under way. */
    private static final int MAX_CONNECTIONS = 8192;

    /** How often the tokens and the leases are looked at. Waking up is most of an idle worker's cost. */
    private static final Duration TICK = Duration.ofMillis(500);

    private final Listener listener;
    private final GatewayContext context;
    private final WriteAccess access;
    private final Thread self = Thread.ofPlatform().name("rdmo-admission").unstarted(this::run);
    private final Complaints complaints = new Complaints();
    private volatile boolean stopping;

    /** Binds the port. Clients wait until {@link #start}. */
    public Gateway(
            Directory directory,
            Address wanted,
            LinkSettings settings,
            @Nullable Path grantsFile,
            ExposedRegions exposedRegions,
            LinkWakers linkWakers,
            FreshBatches freshBatches)
            throws IOException {
        checkFabric(settings);
        AccessFiles policies = new AccessFiles(
                settings.credentials(), grantsFile, directory.path(), wanted.host(), InstantSource.system());
        access = new WriteAccess(directory);
        try {
            listener = Listener.open(wanted, policies, access);
        } catch (IOException | RuntimeException e) {
            access.close();
            throw e;
        }
        try {
            context = new GatewayContext(
                    directory, settings, exposedRegions, linkWakers, freshBatches, new AdmittedClients());
            context.notices().listening(wanted, settings);
        } catch (IOException | RuntimeException e) {
            closePort();
            throw e;
        }
    }

    /** Throws what the constructor would throw, and leaves the port free. */
    public static void check(Address wanted, LinkSettings settings, @Nullable Path grantsFile) throws IOException {
        AccessFiles.check(settings.credentials(), grantsFile);
        Listener.check(wanted, settings.credentials().tokenFile().isPresent());
        checkFabric(settings);
    }

    private static void checkFabric(LinkSettings settings) throws IOException {
        if (settings.wantsFabric()) {
            LinkSetup.check(settings);
        }
    }

    /** The bound address, with the actual port if port 0 was asked for. */
    public Address address() {
        return listener.address();
    }

    public void start(Thread.UncaughtExceptionHandler onDeath) {
        self.setUncaughtExceptionHandler(onDeath);
        context.clients().start(onDeath);
        self.start();
    }

    private void run() {
        try {
            while (!stopping) {
                listener.review();
                context.leases().expire(context.clients().openers);
                for (Deadline tick = Deadline.after(TICK); !stopping && !tick.hasPassed(); ) {
                    listener.accept(Duration.ofNanos(tick.leftNanos()), why -> complaints.warn("turned away " + why))
                            .forEach(this::admit);
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void admit(Wire wire) {
        if (context.clients().size() >= MAX_CONNECTIONS) {
            complaints.warn("turned away " + wire.peer() + ": " + MAX_CONNECTIONS
                    + " connections are open, which is the limit");
            wire.close();
        } else {
            context.clients().add(wire, new Opening(context, wire));
        }
    }

    private void closePort() {
        try (access) {
            listener.close();
        } catch (IOException e) {
            LOG.warn("cannot close the port: {}", Failures.explain(e));
        }
    }

    @Override
    public void close() {
        stopping = true;
        listener.wake();
        Threads.join(self);
        closePort();
        try {
            context.clients().close();
        } catch (IOException e) {
            LOG.warn("cannot close the connections: {}", Failures.explain(e));
        }
        context.leases().close();
    }
}
