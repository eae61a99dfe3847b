package io.rdmo.internal.resp;

import io.rdmo.RdmoException;
import io.rdmo.Region;
import io.rdmo.RejectedException;
import io.rdmo.Target;
import io.rdmo.UnavailableException;
import java.lang.foreign.MemorySegment;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.SequencedMap;
import java.util.concurrent.ConcurrentHashMap;

/** One target, with the regions that clients have named, and what they know of its losses. Thread-safe. */
final class Regions {
    private static final MemorySegment NOTHING = MemorySegment.ofArray(new byte[0]);

    private static final int NOTICES = 1024;

    final Target target;

    private final Map<String, Region> known = new ConcurrentHashMap<>();
    private final SequencedMap<String, LossNotice> notices = new LinkedHashMap<>();
    private volatile boolean isGone;

    Regions(Target target) {
        this.target = target;
    }

    /** Returns the region that has the name now. A client has only the name, so it must never get a dropped region. */
    Region find(String name) {
        Region region = known.get(name);
        if (region != null && isMapped(region)) {
            return region;
        }
        known.remove(name);
        try {
            region = target.region(name);
        } catch (UnavailableException e) {
            isGone = true;
            throw e;
        }
        known.put(name, region);
        return region;
    }

    /** An endpoint's notice, which outlasts its closing. Forgetting one only makes a flush report the loss again. */
    synchronized LossNotice lossNotice(String endpoint) {
        LossNotice notice = Objects.requireNonNullElseGet(notices.get(endpoint), LossNotice::new);
        notices.putLast(endpoint, notice);
        if (notices.size() > NOTICES) {
            notices.pollFirstEntry();
        }
        return notice;
    }

    /** False once the region is dropped, and if it is on another host. A read notices a drop with a few loads, where a lookup makes a system call. */
    static boolean isMapped(Region region) {
        try {
            region.read(0, NOTHING);
            return true;
        } catch (RdmoException droppedOrOnAnotherHost) {
            return false;
        }
    }

    /** Whether the target has been dropped or cannot be used, so that its name must be looked up again. */
    boolean isGone() {
        return isGone;
    }

    /** Looks at the target's files, forgets the dropped regions, and returns whether the target is still there. */
    boolean refresh() {
        try {
            target.region("_");
        } catch (RejectedException noSuchRegion) {
            // The lookup has reached the target, which is all that it was for.
        } catch (UnavailableException e) {
            isGone = true;
        }
        known.values().removeIf(region -> !isMapped(region));
        return !isGone;
    }
}
