package io.rdmo;

import io.rdmo.internal.ops.OpsTable;
import io.rdmo.internal.request.Ledger;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.Waits;
import java.io.IOException;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** An endpoint's latest flushes and their answers. Only its {@link Owner} uses it. */
final class Flushes {
    private final EndpointStore store;
    private final Counters counters;
    private final BooleanSupplier isAnswered = this::isAnswered;
    private final Ledger ledger = new Ledger();

    /** A ring of the latest flushes' sequences. */
    private final long[] latest = new long[Ledger.DISTINCT_FLUSHES];

    /** The answers of those whose refusals a later flush reported first, until they are asked for. */
    private final @Nullable RefusedException[] owed = new RefusedException[latest.length];

    private long started;
    private long awaited;
    private long ledgerVersion;
    private long told;

    Flushes(EndpointStore store, Counters counters) {
        this.store = store;
        this.counters = counters;
        told = counters.told();
    }

    /** The caller knows of every refusal up to this sequence. */
    long told() {
        return told;
    }

    void started(long sequence) {
        owed[slot(started)] = null;
        latest[slot(started++)] = sequence;
    }

    /** Waits for what is left of the timeout, of which the call has already spent that much. */
    void await(long sequence, Duration timeout, long spentNanos) {
        int slot = resolve(sequence);
        awaited = latest[slot];
        if (!counters.signal().await(isAnswered, Waits.SPIN_NANOS, Waits.nanos(timeout) - spentNanos)) {
            throw new PendingException(
                    Waits.gaveUp(timeout) + " for flush " + awaited + " of " + store + ", which stays enqueued: "
                            + whyWaiting(),
                    awaited);
        }
        if (counters.ledgerVersion() != ledgerVersion) {
            ledgerVersion = counters.readLedger(ledger);
        }
        RefusedException answer = awaited <= told ? owed[slot] : answer(awaited);
        owed[slot] = null;
        if (answer == null) {
            return;
        }
        if (awaited > told) {
            for (int earlier = 0; earlier < latest.length; earlier++) {
                if (latest[earlier] > told && latest[earlier] < awaited) {
                    owed[earlier] = answer(latest[earlier]);
                }
            }
            told = awaited;
            counters.setTold(told);
        }
        throw answer;
    }

    private @Nullable RefusedException answer(long flush) {
        Ledger.Entry refused = ledger.between(told, flush);
        if (refused == null) {
            return null;
        }
        return new RefusedException(
                OpsTable.nameOf(refused.op()),
                store.name(),
                refused.count(),
                refused.firstSequence(),
                Status.of(refused.first().cause()),
                refused.first().describe(store.target().catalogue()::nameOf));
    }

    /** The slot of the flush whose answer stands for that one. */
    private int resolve(long sequence) {
        long oldest = Math.max(0, started - latest.length);
        for (long flush = started - 1; flush >= oldest; flush--) {
            if (latest[slot(flush)] == sequence) {
                return slot(flush);
            }
        }
        if (oldest > 0 && sequence > 0 && sequence < latest[slot(oldest)]) {
            return slot(oldest);
        }
        throw new IllegalArgumentException("request " + sequence + " is not a flush of this writer of " + store);
    }

    private int slot(long flush) {
        return (int) (flush % latest.length);
    }

    private boolean isAnswered() {
        return counters.appliedSequence() >= awaited;
    }

    String whyWaiting() {
        try {
            return store.obstacle(counters).orElse("the worker has reached request " + counters.appliedSequence());
        } catch (IOException e) {
            return Disk.explain(e);
        }
    }
}
