package io.rdmo.internal.worker;

import io.rdmo.internal.engine.Engine;
import io.rdmo.internal.engine.Journal;
import io.rdmo.internal.engine.Meter;
import io.rdmo.internal.gateway.Watchers;
import io.rdmo.internal.monitor.TargetMeter;
import io.rdmo.internal.os.Signal;
import io.rdmo.internal.store.Control;
import io.rdmo.internal.store.TargetStore;
import io.rdmo.internal.worker.Survey.Life;
import io.rdmo.internal.worker.Survey.Standing;
import java.io.IOException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A target's engine, on its engine thread. The supervisor reaches it only through the volatile fields. */
final class ServedTarget {
    private final Control control;
    private final Signal supervisor;
    private final Sleepers sleepers;
    private final Watchers.OfTarget watchers;
    private final TargetMemory memory;
    private final long earlierWrites;
    private final Engine engine;
    private final Pacer pacer = new Pacer();
    private final RingWatch ringWatch = new RingWatch();
    private long newestEntry;
    private boolean started;
    private boolean hasOfferedFiles;

    /** Set by the supervisor when it is null, and cleared by the engine's thread when that has taken it in. */
    private volatile @Nullable Survey offered;

    private volatile long surveyedAfter;
    private volatile boolean stopRequested;
    private volatile boolean stopped;
    private volatile @Nullable Throwable failure;

    ServedTarget(
            TargetStore target,
            Journal journal,
            Survey first,
            Services services,
            Signal bell,
            @Nullable TargetMeter meter) {
        control = target.control();
        watchers = services.watchers().of(target.name());
        supervisor = services.supervisor();
        offered = first;
        sleepers = new Sleepers(control);
        memory = new TargetMemory(sleepers, bell::ring);
        earlierWrites = control.writes();
        engine = new Engine(
                memory,
                journal,
                Objects.requireNonNull(first.regions()).view(),
                services.settings().durability(),
                meter == null ? Meter.NONE : meter.attach(memory::writes));
    }

    boolean takesSurvey() {
        return offered == null;
    }

    /** The position of the journal's newest entry when it took in the last survey. */
    long surveyedAfter() {
        return surveyedAfter;
    }

    void offer(Survey survey) {
        offered = survey;
    }

    void requestStop() {
        stopRequested = true;
    }

    /** Whether the engine's thread will never touch the target's files again. */
    boolean isStopped() {
        return stopped;
    }

    @Nullable
    Throwable failure() {
        return failure;
    }

    /** Does what can be done without waiting, and returns whether there was anything. */
    boolean work() {
        if (stopped) {
            return false;
        }
        try {
            if (!stopRequested) {
                return step();
            }
        } catch (IOException | RuntimeException | InternalError e) {
            // An InternalError is how the JVM reports a mapped file that was cut short, or has no disk behind it.
            failure = e;
        }
        stopped = true;
        supervisor.ring();
        return true;
    }

    /** Takes a group that is on its way to other hosts further, and returns whether there is none left. */
    boolean finish() {
        if (started && !engine.isAtRest()) {
            work();
        }
        return stopped || engine.isAtRest();
    }

    /** Whether its work comes from, or waits for, the threads of links. Only the engine's thread may ask. */
    boolean usesLinks() {
        return !watchers.isEmpty() || !memory.isAllMapped();
    }

    /** Whether it has caught up with a heavy stream that nobody waits for. Only the engine's thread may ask. */
    boolean wantsSleep() {
        return pacer.wantsSleep();
    }

    /** Only the engine's thread may ask. */
    boolean waitsForRoom() {
        return !stopped && engine.waitsForRoom();
    }

    private boolean step() throws IOException {
        Survey survey = offered;
        if (survey != null && engine.isAtRest()) {
            // Surveys come every second while there is work, and whoever waits for a sync point announces a change.
            engine.makeSyncPoint();
            if (!hasOfferedFiles) {
                takeFiles(survey);
                hasOfferedFiles = true;
            }
            if (!started) {
                // Recovery may need any endpoint, even one that is paused or dropped, so the settings wait for it.
                started = true;
                engine.recover();
                return true;
            }
            takeSettings(survey);
            engine.trimIfIdle();
            hasOfferedFiles = false;
            surveyedAfter = control.newestEntry();
            offered = null;
            supervisor.ring();
            return true;
        }
        if (pacer.isPausing()) {
            Thread.onSpinWait();
            return true;
        }
        // A look at a mapped ring costs one load, so every turn takes one.
        if (engine.waitsForRoom() && (memory.isAllMapped() || ringWatch.isDue())) {
            engine.lookForRoom();
        }
        boolean worked = engine.work();
        memory.handOver();
        if (!worked) {
            if (survey != null && hasOfferedFiles) {
                requireRecoverable(survey);
            }
            return false;
        }
        pacer.committed(engine.lastUnhurriedBytes(), engine.wasLastGroupFull());
        sleepers.wake();
        watchers.wake();
        if (!memory.isAllMapped() && control.newestEntry() != newestEntry) {
            newestEntry = control.newestEntry();
            ringWatch.reset();
        }
        control.setWrites(earlierWrites + memory.writes());
        return true;
    }

    /** Recovery reads only the endpoints that it needs, and can never get past one that is halted. */
    private static void requireRecoverable(Survey first) throws IOException {
        for (ServedEndpoint endpoint : first.joined()) {
            if (endpoint.problem() == null) {
                endpoint.checkEnd();
            }
            if (endpoint.problem() != null) {
                throw new IOException("its last group needs " + endpoint.store + ": " + endpoint.problem());
            }
        }
    }

    private void takeFiles(Survey survey) {
        MappedRegions.Change regions = survey.regions();
        if (regions != null) {
            memory.take(regions);
            engine.setRegions(regions.view());
        }
        for (ServedEndpoint endpoint : survey.joined()) {
            engine.add(endpoint, endpoint.progress);
        }
    }

    private void takeSettings(Survey survey) throws IOException {
        engine.setPaused(survey.paused());
        for (Standing standing : survey.endpoints()) {
            ServedEndpoint endpoint = standing.endpoint();
            if (standing.life() == Life.DROPPED
                    || standing.life() == Life.SET_ASIDE
                    || (standing.life() == Life.NO_WRITER && endpoint.isDrained())) {
                engine.remove(endpoint.id());
                endpoint.retired = true;
            } else {
                engine.setPaused(endpoint.id(), standing.paused());
                endpoint.audit(survey.paused() || standing.paused());
            }
        }
        control.confirm(survey.changes());
    }

    /** Call once the engine's thread has let go of it. */
    void close() {
        engine.close();
    }
}
