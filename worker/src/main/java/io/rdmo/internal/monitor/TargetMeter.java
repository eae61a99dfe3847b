package io.rdmo.internal.monitor;

import io.rdmo.Status;
import io.rdmo.internal.engine.Meter;
import io.rdmo.internal.engine.Stall;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Times and counts the work of a target's successive engines. A group is counted once it is committed. This object's
 * lock guards the totals, and a scrape holds the lock only to copy them. The engine's thread owns the other fields.
 */
public final class TargetMeter implements Meter {
    final String target;
    private final Totals totals = new Totals();
    private long stallsCountedAt = System.nanoTime();

    private LongSupplier writes = () -> 0;
    private long countedWrites;

    // The figures of the group that is not yet committed.
    private final Totals refusals = new Totals();
    private boolean hasRefusals;
    private long applied;
    private long begunAt;

    TargetMeter(String target) {
        this.target = target;
    }

    /** Starts to meter a new engine, whose memory counts writes from 0. The previous engine must be out of use. */
    public Meter attach(LongSupplier writesOfMemory) {
        writes = writesOfMemory;
        countedWrites = 0;
        refusals.clearRefused();
        applied = 0;
        return this;
    }

    /** Ends the stalls of an engine that is no longer in use. */
    public synchronized void detach() {
        countStalls();
        totals.endStalls();
        writes = () -> 0;
    }

    @Override
    public void applies(long requests) {
        applied += requests;
    }

    @Override
    public void refuses(long requests, Status cause) {
        refusals.addRefused(cause, requests);
        hasRefusals = true;
    }

    @Override
    public synchronized void stalls(@Nullable Stall before, @Nullable Stall now) {
        countStalls();
        if (before != null) {
            totals.addStalled(before, -1);
        }
        if (now != null) {
            totals.addStalled(now, 1);
        }
    }

    private void countStalls() {
        long now = System.nanoTime();
        totals.addStallTime(now - stallsCountedAt);
        stallsCountedAt = now;
    }

    @Override
    public void commitBegins() {
        begunAt = System.nanoTime();
    }

    @Override
    public synchronized void commitEnds(int wordHits, int wordMisses) {
        totals.addCommit(System.nanoTime() - begunAt);
        totals.wordHits += wordHits;
        totals.wordMisses += wordMisses;
        totals.applied += applied;
        applied = 0;
        long written = writes.getAsLong();
        totals.writes += written - countedWrites;
        countedWrites = written;
        if (hasRefusals) {
            totals.add(refusals);
            refusals.clearRefused();
            hasRefusals = false;
        }
    }

    /** Adds this meter's totals to {@code sums}, including stalls in progress. Any thread may call this method. */
    synchronized void addTo(Totals sums) {
        countStalls();
        sums.add(totals);
    }
}
