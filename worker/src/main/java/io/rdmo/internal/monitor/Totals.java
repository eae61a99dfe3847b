package io.rdmo.internal.monitor;

import io.rdmo.Status;
import io.rdmo.internal.engine.Stall;
import java.util.Arrays;

/** What the engines of one or more targets have done since the worker started. Not thread-safe. */
@SuppressWarnings("EnumOrdinal") // An EnumMap would box each count.
final class Totals {
    /** The upper bounds of the buckets of commit times. One further bucket has no upper bound. */
    static final long[] COMMIT_BOUNDS_NANOS = {
        1_000, 4_000, 16_000, 64_000, 250_000, 1_000_000, 4_000_000, 16_000_000, 64_000_000, 250_000_000, 1_000_000_000
    };

    long applied;
    long writes;
    long wordHits;
    long wordMisses;
    long commitNanos;
    final long[] commits = new long[COMMIT_BOUNDS_NANOS.length + 1];
    private final long[] refused = new long[Status.values().length];
    private final long[] stalled = new long[Stall.values().length];

    /** In seconds, because with a thousand stalled endpoints a sum of nanoseconds would overflow within months. */
    private final double[] stallSeconds = new double[stalled.length];

    long refused(Status cause) {
        return refused[cause.ordinal()];
    }

    long stalled(Stall stall) {
        return stalled[stall.ordinal()];
    }

    double stallSeconds(Stall stall) {
        return stallSeconds[stall.ordinal()];
    }

    void addRefused(Status cause, long requests) {
        refused[cause.ordinal()] += requests;
    }

    void clearRefused() {
        Arrays.fill(refused, 0);
    }

    void addStalled(Stall stall, int endpoints) {
        stalled[stall.ordinal()] += endpoints;
    }

    void endStalls() {
        Arrays.fill(stalled, 0);
    }

    /** Adds {@code nanos} of stall time for each endpoint that is stalled now. */
    void addStallTime(long nanos) {
        for (int i = 0; i < stalled.length; i++) {
            stallSeconds[i] += stalled[i] * (nanos * 1e-9);
        }
    }

    void addCommit(long nanos) {
        int bucket = 0;
        while (bucket < COMMIT_BOUNDS_NANOS.length && nanos > COMMIT_BOUNDS_NANOS[bucket]) {
            bucket++;
        }
        commits[bucket]++;
        commitNanos += nanos;
    }

    void add(Totals more) {
        applied += more.applied;
        writes += more.writes;
        wordHits += more.wordHits;
        wordMisses += more.wordMisses;
        commitNanos += more.commitNanos;
        add(commits, more.commits);
        add(refused, more.refused);
        add(stalled, more.stalled);
        for (int i = 0; i < stallSeconds.length; i++) {
            stallSeconds[i] += more.stallSeconds[i];
        }
    }

    private static void add(long[] sums, long[] more) {
        for (int i = 0; i < sums.length; i++) {
            sums[i] += more[i];
        }
    }
}
