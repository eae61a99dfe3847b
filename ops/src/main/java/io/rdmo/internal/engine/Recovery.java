package io.rdmo.internal.engine;

import io.rdmo.internal.cache.Cache;
import io.rdmo.internal.engine.GroupRecord.After;
import java.lang.foreign.MemorySegment;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Runs journalled groups again, in the order and from the word values of their records: the last group if it was not
 * published, or after power loss every group since the last sync point. Memory is never read, so the same bytes go to
 * the same places however much of the groups it already holds.
 */
final class Recovery {
    private final Iterator<MemorySegment> later;
    private final boolean isLastPublished;
    private final boolean isRedo;
    private final Map<Long, Lane> lanes;
    private final Set<Long> rewound = new HashSet<>();
    private final Cache cache;
    private final Rerun rerun;
    private final Group group;

    /** The record that is being staged, or null between records. */
    private @Nullable GroupRecord record;

    /** @param toRedo the records since the last sync point, or an empty list to rerun only the last record */
    Recovery(Journal.Last last, List<MemorySegment> toRedo, Map<Long, Lane> lanes, Cache cache, Group group) {
        isRedo = !toRedo.isEmpty();
        later = (isRedo ? toRedo : List.of(last.record())).iterator();
        isLastPublished = last.published();
        this.lanes = lanes;
        this.cache = cache;
        rerun = new Rerun(cache);
        this.group = group;
    }

    /** Whether the commit of the last group has been started. */
    boolean isDone() {
        return record == null && !later.hasNext();
    }

    /** Stages as much of the next group as the queues can deliver now, and returns whether its write has started. */
    boolean advance() {
        GroupRecord staged = record != null ? record : startNext();
        if (!stage(staged)) {
            return false;
        }
        record = null;
        if (later.hasNext() || isLastPublished) {
            // The group's rings were forced before its mark. Their readers are at work, and no tail may go back.
            cache.unstageRings();
        }
        if (isRedo) {
            group.deferForces();
        }
        if (later.hasNext()) {
            group.rewrite();
        } else {
            group.recommit(isLastPublished);
        }
        return true;
    }

    private GroupRecord startNext() {
        GroupRecord next = GroupRecord.read(later.next());
        record = next;
        rerun.start(next);
        for (GroupRecord.Start start : next.starts()) {
            if (isRedo && rewound.add(start.endpoint())) {
                lane(start.endpoint()).queue.rewind(start.toProgress());
            }
        }
        return next;
    }

    private boolean stage(GroupRecord staged) {
        while (!rerun.isDone()) {
            if (rerun.run().status() != GroupRecord.APPLIED) {
                rerun.skip(rerun.remaining());
            } else if (!stageNext(lane(rerun.run().endpoint()))) {
                return false;
            }
        }
        // The previous worker may have died before forcing. A force covers only opened batches, so open them all.
        if (group.isForced()) {
            for (After after : staged.endpoints()) {
                if (!lane(after.endpoint()).openThrough(after.sequence(), after.volume())) {
                    return false;
                }
            }
        }
        for (After after : staged.endpoints()) {
            Lane lane = lane(after.endpoint());
            after.restore(lane.progress);
            group.join(lane);
        }
        return true;
    }

    /** Returns false if the queue cannot deliver the next request yet. */
    private boolean stageNext(Lane lane) {
        long sequence = rerun.sequence();
        if (!lane.seekJournalled(sequence)) {
            return false;
        } else if (!rerun.stage(lane.request, Integer.MAX_VALUE)) {
            throw new IllegalStateException("request " + sequence + " of endpoint number " + lane.id
                    + (lane.request.isGap()
                            ? " was lost to damage, and the journal's last group cannot be finished without it"
                            : " does not run as the journal recorded it"));
        }
        return true;
    }

    private Lane lane(long id) {
        Lane lane = lanes.get(id);
        if (lane == null) {
            throw new IllegalStateException("the journal's last group needs endpoint number " + id + ", which is gone");
        }
        return lane;
    }
}
