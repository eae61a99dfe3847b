package io.rdmo.internal.gateway;

import io.rdmo.internal.link.Carrier;
import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.link.Denied;
import io.rdmo.internal.link.ForceFailed;
import io.rdmo.internal.link.Link;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.remote.Answer;
import io.rdmo.internal.remote.Offering;
import io.rdmo.internal.store.Control;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.Hold;
import io.rdmo.internal.store.StoredRegion;
import java.io.IOException;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Serves one link over which a host offers memory, on a thread of its own. */
final class OfferSession {
    private static final Logger LOG = LoggerFactory.getLogger("rdmo");

    /** Nobody announces that a target's folder has been removed by hand, and looking costs a system call. */
    private static final Duration BETWEEN_LOOKS = Duration.ofSeconds(1);

    private OfferSession() {}

    static void run(Link link, Directory directory, Offers offers, Deadline opening) throws IOException {
        Message first = link.next(opening).message();
        Offers.Offered offered;
        try {
            Offering offering = Offering.read(first);
            offered = offers.accept(Targets.find(directory, offering.target(), offering.identity()), offering, link);
        } catch (Denied | IllegalArgumentException e) {
            link.send(Offering.FRAME, 0, Answer.failed(e));
            link.linger();
            return;
        } catch (IOException e) {
            link.send(Offering.FRAME, 0, Answer.notYet(e));
            link.linger();
            throw e;
        }
        StoredRegion region = offered.region();
        String why = "its link has ended";
        try {
            boolean isHeld = offered.target().control().isHeld();
            link.send(
                    Offering.FRAME,
                    0,
                    Answer.done()
                            .put(region.generation())
                            .put(offers.forcesGroups())
                            .put(isHeld));
            LOG.info(
                    "target {} has region {} in {}, over {}",
                    offered.target().name(),
                    region.name(),
                    region.place(),
                    link.adapter().provider());
            if (carryUntilDropped(offered, isHeld)) {
                offered.carrier().sayDropped();
            }
        } catch (ForceFailed e) {
            why = Failures.explain(e);
            LOG.error("target {} is held paused: in {}, {}", offered.target().name(), region.place(), why);
            offered.target().hold(Hold.FAILED_FORCE);
        } catch (IOException e) {
            why = Failures.explain(e);
            throw e;
        } finally {
            offers.end(offered, why);
        }
    }

    /** A region that has left the catalogue is still written until the engine has confirmed that change. */
    private static boolean carryUntilDropped(Offers.Offered offered, boolean wasHeld) throws IOException {
        Control control = offered.target().control();
        Carrier carrier = offered.carrier();
        boolean toldHeld = wasHeld;
        long seen = 0;
        long droppedIn = Long.MAX_VALUE;
        Deadline look = Deadline.after(BETWEEN_LOOKS);
        while (!control.isDropped() && control.confirmed() < droppedIn) {
            if (carrier.loss() != null || Thread.currentThread().isInterrupted()) {
                return false;
            }
            if (look.hasPassed()) {
                offered.target().requirePresent();
                look = Deadline.after(BETWEEN_LOOKS);
            }
            carrier.work();
            if (droppedIn == Long.MAX_VALUE && control.changes() != seen) {
                seen = control.changes();
                if (control.isHeld() != toldHeld) {
                    toldHeld = !toldHeld;
                    carrier.sayHeld(toldHeld);
                }
                StoredRegion region = offered.region();
                if (offered.target()
                        .catalogue()
                        .find(region.name())
                        .filter(now -> now.shape().equals(region.shape()))
                        .isEmpty()) {
                    droppedIn = offered.target().announce();
                }
            }
        }
        return true;
    }
}
