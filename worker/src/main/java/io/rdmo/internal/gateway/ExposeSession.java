package io.rdmo.internal.gateway;

import io.rdmo.internal.exposed.MemoryLink;
import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.link.Denied;
import io.rdmo.internal.link.Frame;
import io.rdmo.internal.link.Grant;
import io.rdmo.internal.link.Idle;
import io.rdmo.internal.link.Link;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.protocol.Answer;
import io.rdmo.internal.protocol.ExposeFrame;
import io.rdmo.internal.protocol.ForceFailed;
import io.rdmo.internal.store.Control;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.Hold;
import io.rdmo.internal.store.StoredRegion;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Serves one link over which a host exposes memory. */
final class ExposeSession implements Session {
    private static final Logger LOG = LoggerFactory.getLogger("rdmo");

    /** How often to check that the target's directory was not removed by hand. Each check costs a system call. */
    private static final Duration BETWEEN_LOOKS = Duration.ofSeconds(1);

    /** A link keeps its thread through a pause of this length, so that a busy engine meets no hand-over. */
    private static final long STAY_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    private final Link link;
    private final Directory directory;
    private final ExposedRegions exposedRegions;
    private final Deadline opening;
    private ExposedRegions.@Nullable Exposure exposure;

    /** Set once the host has been refused: the end of its time to read why. */
    private @Nullable Deadline lingering;

    private String whyEnded = "its link has ended";
    private Deadline look = Deadline.after(BETWEEN_LOOKS);
    private boolean toldHeld;
    private long seenChanges;

    /** The change in which the region left the catalogue. It is still written until the engine has confirmed that. */
    private long droppedIn = Long.MAX_VALUE;

    ExposeSession(Link link, Directory directory, ExposedRegions exposedRegions, Deadline opening) {
        this.link = link;
        this.directory = directory;
        this.exposedRegions = exposedRegions;
        this.opening = opening;
    }

    @Override
    public @Nullable Idle serve(AdmittedClient client) throws IOException {
        if (exposure == null && lingering == null) {
            link.poll();
            Frame first = link.canPark() ? link.next() : link.next(opening);
            if (first == null) {
                return opening.hasPassed() ? null : link.park(opening.leftNanos(), client.waker);
            }
            accept(first.message());
        }
        ExposedRegions.Exposure exposed = exposure;
        if (exposed == null) {
            return linger(client);
        }
        try {
            return carry(exposed, client);
        } catch (ForceFailed e) {
            whyEnded = Failures.explain(e);
            LOG.error(
                    "target {} is held paused: in {}, {}",
                    exposed.target().name(),
                    exposed.region().place(),
                    whyEnded);
            exposed.target().hold(Hold.FAILED_FORCE);
            return null;
        } catch (IOException e) {
            whyEnded = Failures.explain(e);
            throw e;
        }
    }

    /** As {@link Link#linger}, but a socket waits without a thread, since any number of hosts may be refused at once. */
    private @Nullable Idle linger(AdmittedClient client) throws IOException {
        if (!link.canPark()) {
            link.linger();
            return null;
        }
        lingering = lingering != null ? lingering : Deadline.after(Link.LINGER);
        link.poll();
        link.next();
        return lingering.hasPassed() ? null : link.park(lingering.leftNanos(), client.waker);
    }

    private void accept(Message first) throws IOException {
        ExposedRegions.Exposure exposed;
        try {
            ExposeFrame exposeFrame = ExposeFrame.read(first);
            link.grant().require(Grant.Right.WRITE, exposeFrame.target(), "expose memory");
            exposed = exposedRegions.accept(
                    TargetLookup.find(directory, exposeFrame.target(), exposeFrame.identity()), exposeFrame, link);
        } catch (Denied | IllegalArgumentException e) {
            link.send(ExposeFrame.FRAME, 0, Answer.failed(e));
            return;
        } catch (IOException e) {
            link.send(ExposeFrame.FRAME, 0, Answer.notYet(e));
            LOG.debug("an exposure is refused for now: {}", Failures.explain(e));
            return;
        }
        exposure = exposed;
        StoredRegion region = exposed.region();
        toldHeld = exposed.target().control().isHeld();
        link.send(
                ExposeFrame.FRAME,
                0,
                Answer.done()
                        .put(region.generation())
                        .put(exposedRegions.forcesGroups())
                        .put(toldHeld));
        LOG.info(
                "target {} has region {} in {}, over {}", exposed.target().name(), region.name(), region.place(), link);
    }

    private @Nullable Idle carry(ExposedRegions.Exposure exposed, AdmittedClient client) throws IOException {
        Control control = exposed.target().control();
        MemoryLink memoryLink = exposed.memoryLink();
        for (long sleep = 0; !control.isDropped() && control.confirmed() < droppedIn; ) {
            if (memoryLink.loss() != null || Thread.currentThread().isInterrupted()) {
                return null;
            } else if (sleep > 0 && link.canPark() && !memoryLink.hasJobs() && link.idleNanos() >= STAY_NANOS) {
                return link.park(Link.QUIET_TICK_NANOS, client.waker);
            }
            if (look.hasPassed()) {
                exposed.target().requirePresent();
                look = Deadline.after(BETWEEN_LOOKS);
            }
            memoryLink.work(sleep);
            sleep = link.canPark() ? STAY_NANOS : Link.QUIET_TICK_NANOS;
            if (droppedIn == Long.MAX_VALUE && control.changes() != seenChanges) {
                seenChanges = control.changes();
                follow(exposed, control);
            }
        }
        memoryLink.sayDropped();
        return null;
    }

    private void follow(ExposedRegions.Exposure exposed, Control control) throws IOException {
        if (control.isHeld() != toldHeld) {
            toldHeld = !toldHeld;
            exposed.memoryLink().sayHeld(toldHeld);
        }
        StoredRegion region = exposed.region();
        if (exposed.target()
                .catalogue()
                .find(region.name())
                .filter(now -> now.shape().equals(region.shape()))
                .isEmpty()) {
            droppedIn = exposed.target().announce();
        }
    }

    @Override
    public void close() {
        try (link) {
            if (exposure != null) {
                exposedRegions.end(exposure, whyEnded);
            }
        }
    }
}
