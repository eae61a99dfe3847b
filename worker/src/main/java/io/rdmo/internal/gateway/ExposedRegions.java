package io.rdmo.internal.gateway;

import io.rdmo.internal.exposed.MemoryLink;
import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.link.Denied;
import io.rdmo.internal.link.Link;
import io.rdmo.internal.link.MemoryKey;
import io.rdmo.internal.protocol.ExposeFrame;
import io.rdmo.internal.store.CatalogueEditor;
import io.rdmo.internal.store.ExposedLocation;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.Hold;
import io.rdmo.internal.store.StoredRegion;
import io.rdmo.internal.store.TargetStore;
import io.rdmo.internal.store.TooManyRegions;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The regions that other hosts are exposing now, each with the link that reaches it. Thread-safe. */
public final class ExposedRegions {
    /** Long enough for the worker to notice that the link of a process that has just exited is dead. */
    private static final Duration CHANGEOVER = Duration.ofNanos(3 * Link.TICK_NANOS);

    /** A region of the target is not exposed. The cause lies with the region's host, and not with the worker. */
    public static final class Absent extends IOException {
        private final int generation;

        Absent(StoredRegion region, String why) {
            super("region " + region.name() + ", in " + region.place() + ", is not exposed" + why
                    + ": expose it again, or drop it");
            generation = region.generation();
        }

        public int generation() {
            return generation;
        }
    }

    private record Key(String target, String region) {}

    /** @param callers the threads on which calls may wait for the region's host */
    record Exposure(
            TargetStore target, StoredRegion region, long ticket, MemoryLink memoryLink, SessionThreads callers) {}

    /** Changed only under the monitor. */
    private final Map<Key, Exposure> live = new ConcurrentHashMap<>();

    private final boolean sync;

    public ExposedRegions(boolean sync) {
        this.sync = sync;
    }

    boolean forcesGroups() {
        return sync;
    }

    public synchronized MemoryLink memoryLink(String target, StoredRegion region) throws Absent {
        Exposure exposed = live.get(new Key(target, region.name()));
        if (exposed == null || exposed.region.generation() != region.generation()) {
            throw new Absent(region, "");
        }
        return exposed.memoryLink;
    }

    /** Returns null if the region is not exposed now. It never waits for the monitor. */
    @Nullable
    SessionThreads callers(String target, String region) {
        Exposure exposed = live.get(new Key(target, region));
        return exposed == null ? null : exposed.callers;
    }

    /** Waits for the target's catalogue outside this object's monitor, which every other target needs too. */
    Exposure accept(TargetStore target, ExposeFrame exposeFrame, Link link, SessionThreads callers) throws IOException {
        try (CatalogueEditor editor = target.catalogue().edit()) {
            return accept(target, editor, exposeFrame, link, callers);
        } catch (TooManyRegions e) {
            throw new Denied(Failures.explain(e));
        }
    }

    /** The catalogue changes under the monitor, so whoever finds the region there finds its link here. */
    private synchronized Exposure accept(
            TargetStore target, CatalogueEditor editor, ExposeFrame exposeFrame, Link link, SessionThreads callers)
            throws IOException {
        Key key = new Key(target.name(), exposeFrame.region());
        Exposure rival = awaitEnd(key, exposeFrame.ticket());
        StoredRegion old = target.catalogue().find(exposeFrame.region()).orElse(null);
        if (exposeFrame.generation() != 0 && (old == null || old.generation() != exposeFrame.generation())) {
            throw new Denied("region " + exposeFrame.region() + " was dropped or replaced while it was out of reach");
        } else if (rival != null && rival.ticket != exposeFrame.ticket() && rival.region.equals(old)) {
            throw new Denied("region " + exposeFrame.region() + " is exposed already, in " + rival.region.place());
        }
        ExposedLocation before = old == null ? null : old.exposedAt();
        if (before != null
                && before.memory() == exposeFrame.exposedAt().memory()
                && before.boot() != exposeFrame.exposedAt().boot()
                && !sync) {
            target.hold(Hold.REBOOT);
        }
        if (exposeFrame.doubt() != null) {
            target.hold(exposeFrame.doubt());
        }
        StoredRegion region = editor.enterExposed(
                exposeFrame.region(),
                exposeFrame.size(),
                exposeFrame.kind(),
                exposeFrame.file(),
                exposeFrame.exposedAt());
        MemoryLink memoryLink =
                new MemoryLink(link, region.shape(), new MemoryKey(exposeFrame.address(), exposeFrame.key()));
        Exposure exposed = new Exposure(target, region, exposeFrame.ticket(), memoryLink, callers);
        if (rival != null && rival.region.generation() == region.generation()) {
            rival.memoryLink.lose(new Absent(region, " on its old link"));
        }
        live.put(key, exposed);
        target.announce();
        return exposed;
    }

    /** Waits briefly for another ticket's exposure of the region to end. Returns the current exposure, or null. */
    private @Nullable Exposure awaitEnd(Key key, long ticket) throws InterruptedIOException {
        Deadline deadline = Deadline.after(CHANGEOVER);
        Exposure rival;
        while ((rival = live.get(key)) != null && rival.ticket != ticket && !deadline.hasPassed()) {
            try {
                rival.memoryLink.wake();
                TimeUnit.NANOSECONDS.timedWait(this, Math.min(deadline.leftNanos(), Link.TICK_NANOS));
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new InterruptedIOException("the worker is stopping");
            }
        }
        return rival;
    }

    synchronized void end(Exposure exposed, String why) {
        exposed.memoryLink.lose(new Absent(exposed.region, " (" + why + ")"));
        live.remove(new Key(exposed.target.name(), exposed.region.name()), exposed);
        notifyAll();
    }
}
