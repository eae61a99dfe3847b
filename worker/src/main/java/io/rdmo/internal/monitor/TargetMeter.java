package io.rdmo.internal.monitor;

import io.rdmo.Status;
import io.rdmo.internal.engine.Meter;
import io.rdmo.internal.engine.Stall;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Times and counts what a target's engines do, one engine after another. A group counts once it is committed. The totals
 * are under this object's lock, which a scrape holds only to copy them; the rest is the engine's thread's.
 */
public final class TargetMeter implements Meter {
    final String target;
    private final Totals totals = new Totals();
    private long stallsCountedAt = System.nanoTime();

    private LongSupplier writes = () -> 0;
    private long countedWrites;

    // The open group's.
    private final Totals refusals = new Totals();
    private boolean hasRefusals;
    private long applied;
    private long begunAt;

    TargetMeter(String target) {
        this.target = target;
    }

    /** Goes on to a new engine, whose memory counts its writes from 0. The last must have been let go of. */
    public Meter attach(LongSupplier writesOfMemory) {
        writes = writesOfMemory;
        countedWrites = 0;
        refusals.clearRefused();
        applied = 0;
        return this;
    }

    /** Ends the stalls of an engine that has been let go of. */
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

    /** Adds what it has counted, with the stalls that still go on. Any thread may call it. */
    synchronized void addTo(Totals sums) {
        countStalls();
        sums.add(totals);
    }
}
