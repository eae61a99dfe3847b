package io.rdmo.internal.engine;

import io.rdmo.internal.cache.Cache;
import io.rdmo.internal.engine.GroupRecord.After;
import io.rdmo.internal.engine.GroupRecord.Run;
import io.rdmo.internal.ops.OpsTable;
import io.rdmo.internal.request.Outcome;
import io.rdmo.internal.request.Outcome.Step;
import io.rdmo.internal.request.Request;
import java.util.Map;

/**
 * Stages an unpublished group again, in the order and from the word values of its record. Memory is never read, so
 * the same bytes go to the same places however much of the group it already holds.
 */
final class Recovery {
    private final GroupRecord record;
    private final Map<Long, Lane> lanes;
    private final Cache cache;
    private final Group group;
    private int run;
    private long doneInRun;

    Recovery(GroupRecord record, Map<Long, Lane> lanes, Cache cache, Group group) {
        this.record = record;
        this.lanes = lanes;
        this.cache = cache;
        this.group = group;
        record.seed(cache);
    }

    /** Goes as far as the queues can deliver now, and returns whether the whole group is staged. */
    boolean stage() {
        for (; run < record.runs().size(); run++, doneInRun = 0) {
            Run next = record.runs().get(run);
            if (next.status() == GroupRecord.APPLIED && !stage(next)) {
                return false;
            }
        }
        for (After after : record.endpoints()) {
            Lane lane = lane(after.endpoint());
            after.restore(lane.progress);
            group.join(lane);
        }
        return true;
    }

    private boolean stage(Run next) {
        Lane lane = lane(next.endpoint());
        Request request = lane.request;
        while (doneInRun < next.count()) {
            long sequence = next.firstSequence() + doneInRun;
            if (!lane.seekJournalled(sequence)) {
                return false;
            }
            int most = (int) Math.min(request.remaining(), next.count() - doneInRun);
            Outcome outcome =
                    request.sequence() == sequence ? OpsTable.of(request.op()).stage(request, most, cache) : null;
            if (outcome != Step.STAGED && outcome != Step.STAGED_FLUSH) {
                throw new IllegalStateException("request " + sequence + " of endpoint number " + lane.id
                        + (request.isGap()
                                ? " was lost to damage, and the journal's last group cannot be finished without it"
                                : " does not run as the journal recorded it"));
            }
            doneInRun = request.sequence() - next.firstSequence();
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
