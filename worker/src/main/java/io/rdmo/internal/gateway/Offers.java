package io.rdmo.internal.gateway;

import io.rdmo.internal.link.Carrier;
import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.link.Denied;
import io.rdmo.internal.link.Link;
import io.rdmo.internal.remote.Offering;
import io.rdmo.internal.store.CatalogueEditor;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.Hold;
import io.rdmo.internal.store.Home;
import io.rdmo.internal.store.StoredRegion;
import io.rdmo.internal.store.TargetStore;
import io.rdmo.internal.store.TooManyRegions;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The regions that other hosts have on offer now, each with the link that reaches it. Any thread may use it. */
public final class Offers {
    /** Long enough for the link of a host that has just ended to be seen to have. */
    private static final Duration CHANGEOVER = Duration.ofNanos(3 * Link.TICK_NANOS);

    /** A region of the target is not on offer. That is its host's affair, and no fault of the worker's. */
    public static final class Absent extends IOException {
        private final int generation;

        Absent(StoredRegion region, String why) {
            super("region " + region.name() + ", in " + region.place() + ", is not on offer" + why
                    + ": offer it again, or drop it");
            generation = region.generation();
        }

        public int generation() {
            return generation;
        }
    }

    private record Key(String target, String region) {}

    record Offered(TargetStore target, StoredRegion region, long ticket, Carrier carrier) {}

    private final Map<Key, Offered> live = new HashMap<>();
    private final boolean sync;

    public Offers(boolean sync) {
        this.sync = sync;
    }

    boolean forcesGroups() {
        return sync;
    }

    public synchronized Carrier carrier(String target, StoredRegion region) throws Absent {
        Offered offered = live.get(new Key(target, region.name()));
        if (offered == null || offered.region.generation() != region.generation()) {
            throw new Absent(region, "");
        }
        return offered.carrier;
    }

    /** It waits for the target's catalogue outside the monitor, which every other target needs too. */
    Offered accept(TargetStore target, Offering offering, Link link) throws IOException {
        try (CatalogueEditor editor = target.catalogue().edit()) {
            return accept(target, editor, offering, link);
        } catch (TooManyRegions e) {
            throw new Denied(Failures.explain(e));
        }
    }

    /** The catalogue changes under the monitor, so whoever finds the region there finds its carrier here. */
    private synchronized Offered accept(TargetStore target, CatalogueEditor editor, Offering offering, Link link)
            throws IOException {
        Key key = new Key(target.name(), offering.region());
        Offered rival = awaitEnd(key, offering.ticket());
        StoredRegion old = target.catalogue().find(offering.region()).orElse(null);
        if (offering.generation() != 0 && (old == null || old.generation() != offering.generation())) {
            throw new Denied("region " + offering.region() + " was dropped or replaced while it was out of reach");
        } else if (rival != null && rival.ticket != offering.ticket() && rival.region.equals(old)) {
            throw new Denied("region " + offering.region() + " is on offer already, in " + rival.region.place());
        }
        Home before = old == null ? null : old.home();
        if (before != null
                && before.memory() == offering.home().memory()
                && before.boot() != offering.home().boot()
                && !sync) {
            target.hold(Hold.REBOOT);
        }
        if (offering.doubt() != null) {
            target.hold(offering.doubt());
        }
        StoredRegion region = editor.enterOffered(
                offering.region(), offering.size(), offering.kind(), offering.file(), offering.home());
        Carrier carrier = new Carrier(link, region.shape(), offering.address(), offering.key());
        Offered offered = new Offered(target, region, offering.ticket(), carrier);
        if (rival != null && rival.region.generation() == region.generation()) {
            rival.carrier.lose(new Absent(region, " on its old link"));
        }
        live.put(key, offered);
        target.announce();
        return offered;
    }

    /** Returns the offer of that name, if there still is one. */
    private @Nullable Offered awaitEnd(Key key, long ticket) throws InterruptedIOException {
        Deadline deadline = Deadline.after(CHANGEOVER);
        Offered rival;
        while ((rival = live.get(key)) != null && rival.ticket != ticket && !deadline.hasPassed()) {
            try {
                rival.carrier.wake();
                TimeUnit.NANOSECONDS.timedWait(this, Math.min(deadline.leftNanos(), Link.TICK_NANOS));
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new InterruptedIOException("the worker is stopping");
            }
        }
        return rival;
    }

    synchronized void end(Offered offered, String why) {
        offered.carrier.lose(new Absent(offered.region, " (" + why + ")"));
        live.remove(new Key(offered.target.name(), offered.region.name()), offered);
        notifyAll();
    }
}
