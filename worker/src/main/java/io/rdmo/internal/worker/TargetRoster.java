package io.rdmo.internal.worker;

import io.rdmo.internal.monitor.Monitor;
import io.rdmo.internal.store.Catalogue;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.FailedForce;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.Gone;
import io.rdmo.internal.store.TargetStore;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.SequencedSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides which targets are served: all of them, within the directory's limits. A larger directory would exhaust the
 * process's mappings, so its targets with work take turns. Only the supervisor's thread uses the roster.
 */
final class TargetRoster {
    private static final Logger LOG = LoggerFactory.getLogger("rdmo");
    private static final long TURN_NANOS = TimeUnit.SECONDS.toNanos(2);

    private record Turn(TargetConductor conductor, long startedAt) {}

    private final Directory directory;
    private final Supplier<EngineThread> threads;
    private final WorkerContext context;
    private final @Nullable Monitor monitor;

    /** Oldest first. */
    private final SequencedMap<String, Turn> served = new LinkedHashMap<>();

    private final SequencedSet<String> waiting = new LinkedHashSet<>();
    /** The targets that were idle at the end of their turn. */
    private final Set<String> resting = new HashSet<>();

    /** The resting targets that were halted. Their files may be repaired with no change announced. */
    private final Set<String> halted = new HashSet<>();

    private long haltedRetriedAt = System.nanoTime();
    private boolean hasLostTarget;

    TargetRoster(
            Directory directory, Supplier<EngineThread> threads, WorkerContext context, @Nullable Monitor monitor) {
        this.directory = directory;
        this.threads = threads;
        this.context = context;
        this.monitor = monitor;
    }

    /** Finds the targets that are new, or that have work again. */
    void list() {
        hasLostTarget = false;
        if (isRetryDue()) {
            resting.removeAll(halted);
            halted.clear();
            haltedRetriedAt = System.nanoTime();
        }
        try {
            Set<String> names = new LinkedHashSet<>(directory.targetNames());
            waiting.retainAll(names);
            resting.retainAll(names);
            names.removeAll(served.keySet());
            for (String name : names) {
                if (!resting.contains(name) || directory.hasChanges(name)) {
                    resting.remove(name);
                    waiting.add(name);
                }
            }
            // Targets with news go first, since a writer may be waiting. The others only need one scan.
            waiting.stream().filter(directory::hasNews).toList().reversed().forEach(waiting::addFirst);
            context.sweeper().execute(this::sweepDropped);
        } catch (Gone gone) {
            LOG.debug("the supervisor is about to find that its directory has gone", gone);
        } catch (IOException e) {
            LOG.error("cannot list the targets: {}", Failures.explain(e));
        }
    }

    private void sweepDropped() {
        try {
            directory.sweepDropped();
        } catch (IOException e) {
            // The client that dropped the target is removing it too, or else the next listing tries again.
            LOG.debug("cannot remove a dropped target", e);
        }
    }

    /** Whether a new target may have the name of one that has just gone, or halted targets are due a retry. */
    boolean needsListing() {
        return hasLostTarget || isRetryDue();
    }

    private boolean isRetryDue() {
        return !halted.isEmpty() && System.nanoTime() - haltedRetriedAt >= TURN_NANOS;
    }

    boolean needsTending() {
        for (Turn turn : served.values()) {
            if (turn.conductor.hasLeft() || turn.conductor.needsTending()) {
                return true;
            }
        }
        return false;
    }

    /** {@code beat} runs after each target, since a slow disk can make a whole round long. */
    void tend(Runnable beat) {
        for (Iterator<Turn> turns = served.values().iterator(); turns.hasNext(); beat.run()) {
            TargetConductor conductor = turns.next().conductor;
            conductor.tend();
            if (conductor.hasLeft()) {
                turns.remove();
                dismiss(conductor);
            }
        }
        admit(beat);
    }

    private void dismiss(TargetConductor conductor) {
        boolean wasIdle = conductor.isIdle();
        try {
            conductor.close();
        } catch (FailedForce held) {
            LOG.debug("target {} is held at the end of its turn", conductor.name, held);
        }
        context.linkWakers().forget(conductor.name);
        if (monitor != null && conductor.meter != null) {
            monitor.forget(conductor.meter);
        }
        if (conductor.isGone()) {
            hasLostTarget = true;
        } else if (wasIdle && !directory.hasChanges(conductor.name)) {
            resting.add(conductor.name);
            if (conductor.needsRetry()) {
                halted.add(conductor.name);
            }
        } else {
            waiting.add(conductor.name);
        }
        if (conductor.isGone() || wasIdle) {
            conductor.retire();
        }
    }

    private void admit(Runnable beat) {
        int regions = waiting.isEmpty()
                ? 0
                : served.keySet().stream().mapToInt(this::countRegions).sum();
        for (; !waiting.isEmpty(); beat.run()) {
            String name = waiting.getFirst();
            regions += countRegions(name);
            if (served.size() >= Directory.MAX_TARGETS || regions > Catalogue.MAX_REGIONS_IN_DIRECTORY) {
                endTurns();
                return;
            }
            TargetConductor conductor = new TargetConductor(
                    directory, name, threads, context, monitor == null ? null : monitor.meter(name));
            served.put(waiting.removeFirst(), new Turn(conductor, System.nanoTime()));
            conductor.tend();
        }
    }

    private int countRegions(String name) {
        try {
            Optional<TargetStore> target = directory.findTarget(name);
            return target.isPresent() ? target.get().catalogue().listHere().size() : 0;
        } catch (IOException | UncheckedIOException haltsWithNothingMapped) {
            return 0;
        }
    }

    /** Makes room for waiting targets, by ending the turns of idle targets, or else the oldest turn. */
    private void endTurns() {
        if (served.values().stream().anyMatch(turn -> turn.conductor.isLeaving())) {
            return;
        }
        List<Turn> idle = served.values().stream()
                .filter(turn -> turn.conductor.isIdle())
                .limit(waiting.size())
                .toList();
        idle.forEach(turn -> turn.conductor.leave());
        Turn oldest = served.firstEntry().getValue();
        if (idle.isEmpty() && System.nanoTime() - oldest.startedAt >= TURN_NANOS) {
            oldest.conductor.leave();
        }
    }

    /** A target whose first engine has neither recovered nor failed yet. */
    Optional<String> findRecovering() {
        return served.values().stream()
                .map(Turn::conductor)
                .filter(TargetConductor::isRecovering)
                .map(conductor -> conductor.name)
                .findFirst();
    }

    /** Forces every target. Call it once the engines' threads and the sweeper have ended. */
    Optional<FailedForce> close() {
        FailedForce first = null;
        for (Turn turn : served.values()) {
            try {
                turn.conductor.close();
            } catch (FailedForce e) {
                first = first == null ? e : first;
            }
        }
        return Optional.ofNullable(first);
    }
}
