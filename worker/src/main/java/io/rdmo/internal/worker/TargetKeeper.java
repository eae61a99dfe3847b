package io.rdmo.internal.worker;

import io.rdmo.internal.gateway.Offers;
import io.rdmo.internal.monitor.TargetMeter;
import io.rdmo.internal.store.Control;
import io.rdmo.internal.store.Damage;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.Hold;
import io.rdmo.internal.store.StoredRegion;
import io.rdmo.internal.store.TargetStore;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Objects;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** Keeps one target served. When it fails, says why where clients can read it, and starts again from its journal. */
final class TargetKeeper implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger("rdmo");
    private static final long RETRY_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final Directory directory;
    private final String name;
    private final Supplier<EngineThread> threads;
    private final Services services;
    private final @Nullable TargetMeter meter;
    private @Nullable TargetStore target;
    private @Nullable Retention retention;
    private @Nullable EventLog events;
    private @Nullable Shift shift;
    private @Nullable String problem;
    private boolean hasSettled;
    /** That of the region whose absence last halted it, or 0. */
    private int awaitedGeneration;

    private long changesAtAttempt;
    private long lastAttempt = System.nanoTime() - RETRY_NANOS;

    TargetKeeper(
            Directory directory,
            String name,
            Supplier<EngineThread> threads,
            Services services,
            @Nullable TargetMeter meter) {
        this.directory = directory;
        this.name = name;
        this.threads = threads;
        this.services = services;
        this.meter = meter;
    }

    /** Whether its first engine has neither recovered nor failed yet. */
    boolean isRecovering() {
        return shift != null && !hasSettled && problem == null;
    }

    boolean needsTending() {
        return shift != null ? shift.needsTending() : mayHaveOffer();
    }

    void tend() {
        Shift current = shift;
        if (current == null) {
            confirmWhileHalted();
            if (problem == null || System.nanoTime() - lastAttempt >= RETRY_NANOS || mayHaveOffer()) {
                begin();
            }
            return;
        }
        current.tend(Objects.requireNonNull(events));
        hasSettled |= current.isSettled();
        Throwable ending = current.ending();
        if (ending != null) {
            endShift();
            halt(ending);
        } else if (problem != null && target != null && current.isSettled() && hasLasted()) {
            LOG.info("target {} goes on", name);
            problem = null;
            target.control().problem().clear();
        }
    }

    private boolean awaitsOffer() {
        return awaitedGeneration != 0;
    }

    private boolean mayHaveOffer() {
        return awaitsOffer() && target != null && target.control().changes() != changesAtAttempt;
    }

    /** A fault that comes back with the first request must not look mended in between. */
    private boolean hasLasted() {
        return awaitsOffer() || System.nanoTime() - lastAttempt >= RETRY_NANOS / 2;
    }

    private void begin() {
        lastAttempt = System.nanoTime();
        try {
            target = directory.target(name);
            Control control = target.control();
            events = events != null ? events : new EventLog(target);
            changesAtAttempt = control.changes();
            if (problem == null) {
                control.problem().clear();
            }
            control.setBacklogLimit(services.settings().backlogBytes());
            if (Reboots.holdIfUnclean(target)) {
                LOG.warn("target {} is held paused: {}", name, Hold.REBOOT.explain());
            }
            if (!control.isHeld()) {
                requireOffers(target);
                retention = retention != null ? retention : new Retention(target, services);
                shift = new Shift(target, threads.get(), services, retention, meter);
            }
        } catch (IOException | RuntimeException | InternalError e) {
            halt(e);
        }
    }

    /** Asked first, since a shift that is begun only to fail costs far more. */
    private void requireOffers(TargetStore served) throws IOException {
        for (StoredRegion region : served.catalogue().list()) {
            if (region.home() != null) {
                services.offers().carrier(name, region);
            }
        }
    }

    private void halt(Throwable failure) {
        Throwable cause = failure;
        while ((cause instanceof CompletionException || cause instanceof UncheckedIOException)
                && cause.getCause() != null) {
            cause = cause.getCause();
        }
        String why = cause instanceof InternalError ? whyAMappingFailed() : Damage.explain(cause);
        int absent = cause instanceof Offers.Absent offer ? offer.generation() : 0;
        if (problem != null && absent != 0 && absent == awaitedGeneration) {
            // Only the first failure knew why its link ended.
            why = problem;
        }
        awaitedGeneration = absent;
        if (!why.equals(problem)) {
            LOG.atLevel(awaitsOffer() ? Level.WARN : Level.ERROR).log("target {} is halted: {}", name, why);
            LOG.debug("the failure of target {}", name, failure);
            if (events != null) {
                events.halted(why);
            }
        }
        problem = why;
        if (target != null) {
            target.control().problem().set(why);
        }
    }

    private String whyAMappingFailed() {
        try {
            Disk.requireSpace(directory.path());
            for (StoredRegion region : directory.target(name).catalogue().listHere()) {
                region.requireWhole();
                Disk.requireSpace(region.file());
            }
            return "a mapped file has been cut short, or its disk has failed";
        } catch (IOException e) {
            return Damage.explain(e);
        }
    }

    /** A halted target writes nothing, and surveys before it does, so it obeys every change unless a group is open. */
    private void confirmWhileHalted() {
        if (target != null && !target.control().isGroupOpen()) {
            target.control().confirm(target.control().changes());
        }
    }

    private void endShift() {
        if (shift != null) {
            shift.close();
            shift = null;
            if (meter != null) {
                meter.detach();
            }
        }
    }

    /** Call once the engine's thread and the sweeper have ended. */
    @Override
    public void close() {
        if (events != null) {
            if (shift != null) {
                shift.noteSurvey(events);
            }
            events.stopped();
        }
        endShift();
        try {
            if (target != null) {
                Reboots.afterWriting(target);
            }
        } catch (IOException | UncheckedIOException e) {
            LOG.error("target {} cannot be forced to disk: {}", name, Failures.explain(e));
        }
    }
}
