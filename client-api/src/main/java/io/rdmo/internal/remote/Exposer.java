package io.rdmo.internal.remote;

import io.rdmo.internal.backend.TargetBackend;
import io.rdmo.internal.backend.UnknownOutcome;
import io.rdmo.internal.link.Backoff;
import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.link.Denied;
import io.rdmo.internal.link.Link;
import io.rdmo.internal.link.LinkSetup;
import io.rdmo.internal.link.MemoryKey;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.link.Role;
import io.rdmo.internal.link.Token;
import io.rdmo.internal.link.Wire;
import io.rdmo.internal.memory.Atomics;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.memory.RingLayout;
import io.rdmo.internal.os.Boot;
import io.rdmo.internal.os.FutexWord;
import io.rdmo.internal.os.Threads;
import io.rdmo.internal.protocol.Answer;
import io.rdmo.internal.protocol.ExposeFrame;
import io.rdmo.internal.protocol.ForceFailed;
import io.rdmo.internal.protocol.Purpose;
import io.rdmo.internal.store.Catalogue;
import io.rdmo.internal.store.ExposedBuffer;
import io.rdmo.internal.store.ExposedLocation;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.Hold;
import io.rdmo.internal.store.RegionLink;
import io.rdmo.internal.store.RegionWatch;
import io.rdmo.internal.store.RingHeader;
import io.rdmo.internal.store.StoredRegion;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Keeps one region's memory exposed, from a thread of its own, so that the application may sleep. */
public final class Exposer implements AutoCloseable {
    private record RegisteredLink(Link link, MemoryKey key) {}

    private record Session(Link link, int generation) {}

    private final ControlClient client;
    private final TargetBackend target;
    private final String name;
    private final RegionShape.Kind kind;
    private final ExposedBuffer memory;
    private final ExposedLocation home;
    private final long ticket = Token.randomId();
    private final FutexWord signal;
    private final @Nullable ExposedRing ring;
    private final Session first;
    private final Thread thread = Threads.unstarted("expose", this::run);
    private volatile Consumer<String> onNotice = _ -> {};
    private volatile @Nullable Link served;
    private volatile @Nullable String ending;

    /** Stays set until a worker accepts an {@link ExposeFrame} that reports it, since the link may have been lost. */
    private boolean forceFailed;

    /** Whether the worker may have created the region though no answer came. Set by the thread that exposes. */
    private boolean hasLostAnswer;

    /** Returns once the worker has the region. Only then does the exposer own the memory. */
    Exposer(ControlClient client, TargetBackend target, String name, RegionShape.Kind kind, ExposedBuffer memory)
            throws IOException {
        this.client = client;
        this.target = target;
        this.name = name;
        this.kind = kind;
        this.memory = memory;
        MemorySegment bytes = memory.bytes();
        Catalogue.check(name, bytes.byteSize(), kind);
        home = new ExposedLocation(memory.id(), Boot.id(), Boot.process());
        ring = isRing() ? new ExposedRing(memory, target.identity(), isKnown()) : null;
        signal = isRing() ? new FutexWord(bytes, RingLayout.SIGNAL) : memory.signal();
        try {
            first = client.persist(
                    Deadline.after(client.settings.patience()), deadline -> expose(reach(deadline), 0, deadline));
        } catch (IOException | RuntimeException e) {
            if (ring != null) {
                ring.close();
            }
            if (hasLostAnswer) {
                throw new UnknownOutcome(
                        Failures.explain(e) + "; it may have made region " + name
                                + ", for which the target then waits: expose the same memory again, or drop the region",
                        e);
            }
            throw e;
        }
        fileLink().ifPresent(RegionLink::remove);
        if (isRing()) {
            RingHeader.stamp(bytes, first.generation);
        }
    }

    /** Whether the target has this memory as the region already. */
    private boolean isKnown() throws IOException {
        return target.find(name)
                .map(StoredRegion::exposedAt)
                .filter(known -> known.memory() == memory.id())
                .isPresent();
    }

    private Optional<RegionLink> fileLink() {
        return Optional.of(memory.file())
                .filter(file -> !file.equals(StoredRegion.NO_FILE))
                .map(RegionLink::new);
    }

    void start() {
        thread.start();
    }

    private boolean isRing() {
        return kind == RegionShape.Kind.RING;
    }

    public StoredRegion region() {
        RegionShape shape = new RegionShape(first.generation, memory.bytes().byteSize(), kind);
        return new StoredRegion(name, shape, memory.file(), true, home);
    }

    boolean isOf(String targetName) {
        return target.name().equals(targetName);
    }

    boolean isOf(TargetBackend other, String region) {
        return target.identity() == other.identity() && name.equals(region);
    }

    /** Opens a link with a new key. The previous link is already closed, so a stale write has nowhere to land. */
    private RegisteredLink reach(Deadline deadline) throws IOException {
        Wire wire = Purpose.MEMORY.dial(client.worker, client.settings, deadline);
        Link link = LinkSetup.dial(wire, client.settings, Role.SERVES_MEMORY, deadline);
        try {
            return new RegisteredLink(link, link.expose(memory.bytes()));
        } catch (IOException | RuntimeException e) {
            link.close();
            throw e;
        }
    }

    private Session expose(RegisteredLink opened, int generation, Deadline deadline) throws IOException {
        Link link = opened.link;
        try {
            ExposeFrame exposeFrame = new ExposeFrame(
                    target.name(),
                    target.identity(),
                    name,
                    memory.bytes().byteSize(),
                    kind,
                    memory.file(),
                    home,
                    ticket,
                    generation,
                    opened.key.address(),
                    opened.key.key(),
                    doubt());
            link.send(ExposeFrame.FRAME, 0, exposeFrame.toMessage());
            Message answer = Answer.result(awaitAnswer(link, deadline));
            Session session = new Session(link, answer.number(1, Integer.MAX_VALUE));
            if (ring != null) {
                ring.afterExposing(answer.flag(), answer.flag());
            }
            forceFailed = false;
            return session;
        } catch (IOException | RuntimeException e) {
            link.close();
            throw e;
        }
    }

    private Message awaitAnswer(Link link, Deadline deadline) throws IOException {
        try {
            return link.next(deadline).message();
        } catch (IOException e) {
            hasLostAnswer = true;
            throw e;
        }
    }

    private @Nullable Hold doubt() throws IOException {
        Hold ofRing = ring == null ? null : ring.beforeExposing();
        return forceFailed ? Hold.FAILED_FORCE : ofRing;
    }

    private void run() {
        try (memory;
                ring) {
            Link link = first.link;
            while (link != null && serve(link)) {
                link = exposeAgain();
            }
        } catch (Denied | RuntimeException | InternalError e) {
            ending = Failures.explain(e);
        }
        if (ending != null) {
            markDropped();
        }
    }

    /** Returns whether the link was lost. */
    private boolean serve(Link link) throws Denied {
        served = link;
        try (HostedReaders readers = new HostedReaders(target, region());
                link) {
            if (MemoryServer.serve(
                    link, memory.bytes(), readers, signal::ring, ring == null ? _ -> {} : ring::setHeld)) {
                throw new Denied("it has been dropped");
            }
            return false;
        } catch (Denied e) {
            throw e;
        } catch (ForceFailed e) {
            forceFailed = true;
            onNotice.accept(Failures.explain(e));
            return true;
        } catch (IOException e) {
            onNotice.accept("lost " + client + ": " + Failures.explain(e));
            return true;
        }
    }

    /**
     * Returns null once the exposer is closed. Only the worker's own refusal stops the retries. A wrong token or a
     * failed device may be repaired, and the application has no way to learn that it must expose the memory again.
     */
    private @Nullable Link exposeAgain() throws Denied {
        String told = "";
        for (Backoff backoff = new Backoff(); !Thread.currentThread().isInterrupted(); ) {
            LockSupport.parkNanos(backoff.nextNanos());
            Deadline deadline = Deadline.after(client.settings.patience());
            RegisteredLink opened = null;
            try {
                opened = reach(deadline);
                Link link = expose(opened, first.generation, deadline).link;
                onNotice.accept("region " + name + " is exposed again");
                return link;
            } catch (Denied e) {
                if (opened != null) {
                    throw e;
                } else if (!told.equals(client.unreachable(e))) {
                    told = client.unreachable(e);
                    onNotice.accept(told);
                }
            } catch (IOException notYet) {
                // The worker may be restarting, or out of reach, for any length of time.
            }
        }
        return null;
    }

    /** Tells the region's readers that nothing more will be written. */
    void markDropped() {
        memory.setDropped();
        fileLink().ifPresent(RegionLink::markDropped);
        RegionWatch.awaitRowReaders();
        if (isRing() && memory.bytes().scope().isAlive()) {
            Atomics.releaseInt(memory.bytes(), RingLayout.DROPPED, 1);
            signal.ring();
        }
    }

    /** Waits while the region is exposed. Returns why that ended, or empty if {@link #close} ended it. */
    public Optional<String> await(Consumer<String> listener) {
        onNotice = listener;
        Threads.join(thread);
        return Optional.ofNullable(ending);
    }

    boolean hasEnded() {
        return !thread.isAlive();
    }

    /** Once this returns, nothing touches the memory. */
    @Override
    public void close() {
        thread.interrupt();
        Link link = served;
        if (link != null) {
            link.wake();
        }
        Threads.join(thread);
    }
}
