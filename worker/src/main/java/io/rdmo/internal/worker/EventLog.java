package io.rdmo.internal.worker;

import io.rdmo.internal.os.Boot;
import io.rdmo.internal.store.Catalogue;
import io.rdmo.internal.store.Damage;
import io.rdmo.internal.store.EventFile;
import io.rdmo.internal.store.EventFile.Event;
import io.rdmo.internal.store.EventFile.Kind;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.Growth;
import io.rdmo.internal.store.Position;
import io.rdmo.internal.store.StoredRegion;
import io.rdmo.internal.store.TargetStore;
import io.rdmo.internal.worker.EngineCommand.Update;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Records one worker's events for a target, on the supervisor's thread. A failed write does not stop the target. */
final class EventLog {
    private static final Logger LOG = LoggerFactory.getLogger("rdmo");
    private static final String WHOLE_TARGET = "";
    private static final long BEFORE_ANY_GROUP = Position.of(1, 0);

    private final TargetStore target;
    private final Set<String> paused = new HashSet<>();

    /** The size up to which each grown region's growth is on record, by generation. */
    private final Map<Integer, Long> recordedSizes = new HashMap<>();

    private long number;
    private int newestGeneration;

    EventLog(TargetStore target) {
        this.target = target;
    }

    /** Reads the earlier events, and records that this worker has started. Call it before any other method. */
    void started() throws IOException {
        try {
            target.events().read().forEach(this::recall);
        } catch (Damage damage) {
            LOG.warn(
                    "target {} starts its record of pauses and restarts afresh: {}",
                    target.name(),
                    damage.getMessage());
            target.events().delete();
        }
        if (target.control().newestEntry() > BEFORE_ANY_GROUP) {
            newestGeneration = target.catalogue().list().stream()
                    .mapToInt(StoredRegion::generation)
                    .reduce(0, Math::max);
        }
        if (number > EventFile.SLOTS) {
            // A grow's event may have been overwritten, and must not be recorded again at a later position.
            target.catalogue().list().forEach(region -> recordedSizes.putIfAbsent(region.generation(), region.size()));
        }
        addNow(Kind.START, Boot.process());
    }

    private void recall(Event event) {
        number = event.number();
        Growth.of(event).ifPresent(growth -> recordedSizes.put(growth.generation(), growth.size()));
        if (event.kind() == Kind.PAUSE) {
            paused.add(event.subject());
        } else if (event.kind() == Kind.RESUME) {
            paused.remove(event.subject());
        }
    }

    void halted(String why) {
        addNow(Kind.HALT, why);
    }

    void stopped() {
        addNow(Kind.STOP, "");
    }

    /** Records what an update changed. The engine applied the update after the group at that position. */
    void applied(Update update, long position) {
        setPaused(WHOLE_TARGET, update.paused(), position);
        for (EngineCommand.EndpointState state : update.endpoints()) {
            boolean isPaused = state.paused() && state.writer() != EngineCommand.WriterState.DROPPED;
            setPaused(state.endpoint().store.name(), isPaused, position);
        }
        MappedRegions.Change regions = update.regions();
        if (regions != null) {
            regions.detached().forEach(recordedSizes::remove);
            recordRegions(regions.view(), position);
        }
    }

    private void recordRegions(Catalogue.View view, long position) {
        int known = newestGeneration;
        for (StoredRegion region : view.stored()) {
            int generation = region.generation();
            newestGeneration = Math.max(newestGeneration, generation);
            // A region created before the first group needs no event: the journal's start shows that it was blank.
            if (generation > known && !region.isChosen() && position > BEFORE_ANY_GROUP) {
                add(Kind.NEW_REGION, Integer.toString(generation), position);
            }
            if (region.size() > recordedSizes.getOrDefault(generation, view.firstSize(region))) {
                recordedSizes.put(generation, region.size());
                add(Kind.GROW, new Growth(generation, region.size(), region.name()).subject(), position);
            }
        }
    }

    private void setPaused(String subject, boolean isPaused, long position) {
        if (isPaused ? paused.add(subject) : paused.remove(subject)) {
            add(isPaused ? Kind.PAUSE : Kind.RESUME, subject, position);
        }
    }

    private void addNow(Kind kind, String subject) {
        add(kind, subject, target.control().newestEntry());
    }

    private void add(Kind kind, String subject, long position) {
        try {
            target.events().add(new Event(++number, System.currentTimeMillis(), position, kind, subject));
        } catch (IOException e) {
            LOG.warn("target {} cannot record an event: {}", target.name(), Failures.explain(e));
        }
    }
}
