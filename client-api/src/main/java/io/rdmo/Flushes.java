package io.rdmo;

import io.rdmo.internal.ops.OpsTable;
import io.rdmo.internal.request.Ledger;
import io.rdmo.internal.site.Outlet;
import io.rdmo.internal.store.Waits;
import java.io.IOException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** An endpoint's latest flushes and their answers. Only its {@link OwningThread} uses it. */
final class Flushes {
    private final Stream stream;
    private final Outlet outlet;

    /** A ring of the latest flushes' sequences. */
    private final long[] latest = new long[Ledger.DISTINCT_FLUSHES];

    /** The answers of those whose refusals a later flush reported first, until they are asked for. */
    private final @Nullable RefusedException[] owed = new RefusedException[latest.length];

    private long started;

    Flushes(Stream stream, Outlet outlet) {
        this.stream = stream;
        this.outlet = outlet;
    }

    void started(long sequence) {
        owed[slot(started)] = null;
        latest[slot(started++)] = sequence;
    }

    /** Waits for what is left of the timeout, of which the call has already spent that much. */
    void await(long sequence, Duration timeout, long spentNanos) {
        int slot = resolve(sequence);
        long awaited = latest[slot];
        if (!isAnswered(awaited, Waits.nanos(timeout) - spentNanos)) {
            throw new PendingException(
                    Waits.gaveUp(timeout) + " for flush " + awaited + " of " + stream + ", which stays enqueued: "
                            + outlet.whyWaiting(),
                    awaited);
        }
        long told = outlet.told();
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
            outlet.setTold(awaited);
        }
        throw answer;
    }

    private @Nullable RefusedException answer(long flush) {
        Ledger.Entry refused = outlet.ledger().between(outlet.told(), flush);
        if (refused == null) {
            return null;
        }
        return new RefusedException(
                OpsTable.nameOf(refused.op()),
                stream.name(),
                refused.count(),
                refused.firstSequence(),
                Status.of(refused.first().cause()),
                refused.first().describe(stream.target.site()::regionName));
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
        throw new IllegalArgumentException("request " + sequence + " is not a flush of this writer of " + stream);
    }

    private int slot(long flush) {
        return (int) (flush % latest.length);
    }

    private boolean isAnswered(long flush, long nanos) {
        try {
            return outlet.awaitApplied(flush, nanos);
        } catch (IOException e) {
            throw new UnavailableException(e);
        }
    }
}
