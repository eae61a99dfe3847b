package io.rdmo.internal.gateway;

import io.rdmo.internal.link.Carrier;
import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.link.Denied;
import io.rdmo.internal.link.ForceFailed;
import io.rdmo.internal.link.Link;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.remote.Answer;
import io.rdmo.internal.remote.ExposeFrame;
import io.rdmo.internal.store.Control;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.Hold;
import io.rdmo.internal.store.StoredRegion;
import java.io.IOException;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Serves one link over which a host exposes memory, on a thread of its own. */
final class ExposeSession {
    private static final Logger LOG = LoggerFactory.getLogger("rdmo");

    /** How often to check that the target's directory was not removed by hand. Each check costs a system call. */
    private static final Duration BETWEEN_LOOKS = Duration.ofSeconds(1);

    private ExposeSession() {}

    static void run(Link link, Directory directory, ExposedRegions exposedRegions, Deadline opening)
            throws IOException {
        Message first = link.next(opening).message();
        ExposedRegions.Exposure exposed;
        try {
            ExposeFrame exposeFrame = ExposeFrame.read(first);
            exposed = exposedRegions.accept(
                    TargetLookup.find(directory, exposeFrame.target(), exposeFrame.identity()), exposeFrame, link);
        } catch (Denied | IllegalArgumentException e) {
            link.send(ExposeFrame.FRAME, 0, Answer.failed(e));
            link.linger();
            return;
        } catch (IOException e) {
            link.send(ExposeFrame.FRAME, 0, Answer.notYet(e));
            link.linger();
            throw e;
        }
        StoredRegion region = exposed.region();
        String why = "its link has ended";
        try {
            boolean isHeld = exposed.target().control().isHeld();
            link.send(
                    ExposeFrame.FRAME,
                    0,
                    Answer.done()
                            .put(region.generation())
                            .put(exposedRegions.forcesGroups())
                            .put(isHeld));
            LOG.info(
                    "target {} has region {} in {}, over {}",
                    exposed.target().name(),
                    region.name(),
                    region.place(),
                    link.adapter().provider());
            if (carryUntilDropped(exposed, isHeld)) {
                exposed.carrier().sayDropped();
            }
        } catch (ForceFailed e) {
            why = Failures.explain(e);
            LOG.error("target {} is held paused: in {}, {}", exposed.target().name(), region.place(), why);
            exposed.target().hold(Hold.FAILED_FORCE);
        } catch (IOException e) {
            why = Failures.explain(e);
            throw e;
        } finally {
            exposedRegions.end(exposed, why);
        }
    }

    /** A region that has left the catalogue is still written until the engine has confirmed that change. */
    private static boolean carryUntilDropped(ExposedRegions.Exposure exposed, boolean wasHeld) throws IOException {
        Control control = exposed.target().control();
        Carrier carrier = exposed.carrier();
        boolean toldHeld = wasHeld;
        long seen = 0;
        long droppedIn = Long.MAX_VALUE;
        Deadline look = Deadline.after(BETWEEN_LOOKS);
        while (!control.isDropped() && control.confirmed() < droppedIn) {
            if (carrier.loss() != null || Thread.currentThread().isInterrupted()) {
                return false;
            }
            if (look.hasPassed()) {
                exposed.target().requirePresent();
                look = Deadline.after(BETWEEN_LOOKS);
            }
            carrier.work();
            if (droppedIn == Long.MAX_VALUE && control.changes() != seen) {
                seen = control.changes();
                if (control.isHeld() != toldHeld) {
                    toldHeld = !toldHeld;
                    carrier.sayHeld(toldHeld);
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
        }
        return true;
    }
}
