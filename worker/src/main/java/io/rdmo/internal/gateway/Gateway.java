package io.rdmo.internal.gateway;

import io.rdmo.internal.access.AccessFiles;
import org.jspecify.annotations.Nullable;
import java.time.InstantSource;
import java.nio.file.Path;
import io.rdmo.internal.link.Address;
import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.link.Denied;
import io.rdmo.internal.link.Link;
import io.rdmo.internal.link.LinkSettings;
import io.rdmo.internal.link.LinkSetup;
import io.rdmo.internal.link.Listener;
import io.rdmo.internal.link.MemoryBudget;
import io.rdmo.internal.link.Role;
import io.rdmo.internal.link.Wire;
import io.rdmo.internal.remote.Purpose;
import io.rdmo.internal.remote.Threads;
import io.rdmo.internal.remote.WriteAccess;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.Failures;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A worker's port. Its own thread admits clients, gives each a thread, and ends the leases that have run out. */
public final class Gateway implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger("rdmo");
    private static final int MAX_CONNECTIONS = 1024;
    private static final int MAX_LINKS = 256;

    /** The memory that all links share for batches too large for their own buffers: nine of the largest. */
    private static final long LARGE_BATCH_BYTES = 128 << 20;

    private static final Duration TICK = Duration.ofMillis(250);

    /** How long an authenticated client may take to state its purpose and set up its link. */
    private static final Duration OPENING = Duration.ofSeconds(30);

    /** Unauthenticated peers must not be able to fill the log. */
    private static final Duration BETWEEN_COMPLAINTS = Duration.ofSeconds(10);

    private final Directory directory;
    private final Listener listener;
    private final LinkSettings settings;
    private final ExposedRegions exposedRegions;
    private final LinkWakers linkWakers;
    private final Leases leases;
    private final WriteAccess access;
    private final Thread self = Thread.ofPlatform().name("rdmo-gateway").unstarted(this::run);
    private final List<Thread> sessions = new ArrayList<>();
    private final Semaphore links = new Semaphore(MAX_LINKS);
    private final MemoryBudget largeBatches = new MemoryBudget(LARGE_BATCH_BYTES);
    private final AnswerBudget answers = new AnswerBudget();
    private Deadline quiet = Deadline.after(Duration.ZERO);
    private volatile boolean stopping;

    /** Binds the port. Clients wait until {@link #start}. */
    public Gateway(
            Directory directory,
            Address wanted,
            LinkSettings settings,
            @Nullable Path grantsFile,
            ExposedRegions exposedRegions,
            LinkWakers linkWakers)
            throws IOException {
        this.directory = directory;
        this.settings = settings;
        this.exposedRegions = exposedRegions;
        this.linkWakers = linkWakers;
        leases = new Leases(directory);
        LinkSetup.check(settings);
        AccessFiles policies = new AccessFiles(
                settings.credentials(), grantsFile, directory.path(), wanted.host(), InstantSource.system());
        access = new WriteAccess(directory);
        try {
            listener = Listener.open(wanted, policies, access);
        } catch (IOException | RuntimeException e) {
            access.close();
            throw e;
        }
    }

    /** Throws what the constructor would throw, and leaves the port free. */
    public static void check(Address wanted, LinkSettings settings, @Nullable Path grantsFile) throws IOException {
        AccessFiles.check(settings.credentials(), grantsFile);
        Listener.check(wanted, settings.credentials().tokenFile().isPresent());
        LinkSetup.check(settings);
    }

    /** The bound address, with the actual port if port 0 was asked for. */
    public Address address() {
        return listener.address();
    }

    public void start(Thread.UncaughtExceptionHandler onDeath) {
        self.setUncaughtExceptionHandler(onDeath);
        self.start();
    }

    private void run() {
        try {
            while (!stopping) {
                List<Wire> proved = listener.accept(TICK, why -> complain("turned away " + why));
                sessions.removeIf(session -> !session.isAlive());
                proved.forEach(this::admit);
                leases.expire();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void complain(String text) {
        if (quiet.hasPassed()) {
            quiet = Deadline.after(BETWEEN_COMPLAINTS);
            LOG.warn("{}", text);
        }
    }

    private void admit(Wire wire) {
        if (sessions.size() >= MAX_CONNECTIONS) {
            complain("turned away " + wire.peer() + ": " + MAX_CONNECTIONS
                    + " connections are open, which is the limit");
            wire.close();
            return;
        }
        try {
            sessions.add(Thread.ofPlatform().name("rdmo-session").start(() -> serve(wire)));
        } catch (OutOfMemoryError noThread) {
            complain("turned away " + wire.peer() + ": " + Failures.explain(noThread));
            wire.close();
        }
    }

    private void serve(Wire wire) {
        String peer = wire.peer();
        try (wire) {
            Deadline opening = Deadline.after(OPENING);
            Purpose purpose = Purpose.read(wire, opening);
            if (purpose == Purpose.CALLS) {
                new CallSession(directory, exposedRegions, settings.patience()).run(wire, answers);
            } else if (!links.tryAcquire()) {
                LinkSetup.refuse(wire, "it has " + MAX_LINKS + " links open, which is the limit", opening);
            } else {
                serveLink(wire, purpose, opening);
            }
        } catch (ProtocolException | Denied e) {
            LOG.warn("the connection from {} has failed: {}", peer, Failures.explain(e));
        } catch (IOException e) {
            LOG.debug("the connection from {} has ended: {}", peer, Failures.explain(e));
        } catch (RuntimeException | InternalError | OutOfMemoryError e) {
            // Only this client's link fails: the other links and the engines go on.
            LOG.error("the connection from {} has failed", peer, e);
        }
    }

    private void serveLink(Wire wire, Purpose purpose, Deadline opening) throws IOException {
        Role role = purpose == Purpose.BATCHES ? Role.RECEIVES_BULK : Role.SENDS_BULK;
        try (Link link = LinkSetup.accept(wire, settings, role, largeBatches, opening)) {
            if (purpose == Purpose.BATCHES) {
                new BatchSession(link, leases, linkWakers, settings.patience()).run();
            } else {
                ExposeSession.run(link, directory, exposedRegions, opening);
            }
        } finally {
            links.release();
        }
    }

    @Override
    public void close() {
        stopping = true;
        listener.wake();
        Threads.join(self);
        try (access) {
            listener.close();
        } catch (IOException e) {
            LOG.warn("cannot close the port: {}", Failures.explain(e));
        }
        sessions.forEach(Thread::interrupt);
        sessions.forEach(Threads::join);
        leases.close();
    }
}
