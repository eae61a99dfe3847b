package io.rdmo.internal.engine;

import io.rdmo.internal.cache.Cache;
import io.rdmo.internal.engine.GroupRecord.Run;
import io.rdmo.internal.ops.OpsTable;
import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.request.Outcome;
import java.util.List;

/**
 * Runs a journalled group again: stages the group's requests in their recorded order, from the recorded word values,
 * and reads no memory. Recovery and history both use this class. The caller finds each request in its queue, and
 * decides when the cache is written out. One thread uses an instance.
 */
public final class Rerun {
    private final Cache cache;
    private List<Run> runs = List.of();
    private int index;
    private long doneInRun;

    public Rerun(Cache cache) {
        this.cache = cache;
    }

    /** Gives the cache the group's regions and words, and goes to the group's first request. */
    public void start(GroupRecord group) {
        group.seed(cache);
        runs = group.runs();
        index = 0;
        doneInRun = 0;
        passFinishedRuns();
    }

    public boolean isDone() {
        return index == runs.size();
    }

    /** The run that the next request belongs to. */
    public Run run() {
        return runs.get(index);
    }

    public long sequence() {
        return run().firstSequence() + doneInRun;
    }

    /** How many requests the run has left, from the next one on. */
    public int remaining() {
        return (int) (run().count() - doneInRun);
    }

    /**
     * Stages from 1 to {@code most} requests at the cursor, and moves past them. Returns false, with no effect, if the
     * cursor is not on the next request, or that request does not run as it was recorded.
     */
    public boolean stage(BatchCursor cursor, int most) {
        long first = sequence();
        if (cursor.sequence() != first) {
            return false;
        }
        Outcome outcome = OpsTable.of(cursor.op())
                .stage(cursor, Math.min(most, Math.min(cursor.remaining(), remaining())), cache);
        skip((int) (cursor.sequence() - first));
        return outcome == Outcome.Step.STAGED || outcome == Outcome.Step.STAGED_FLUSH;
    }

    /** Moves past {@code count} requests of the run without staging them, as for refused or lost requests. */
    public void skip(int count) {
        doneInRun += count;
        passFinishedRuns();
    }

    private void passFinishedRuns() {
        while (!isDone() && doneInRun >= run().count()) {
            index++;
            doneInRun = 0;
        }
    }
}
