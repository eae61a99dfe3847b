package io.rdmo.it.bench;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.Region;
import io.rdmo.Scatter;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Scatters of 16 entries, which write each row of a table once, in a random order. If there are guards, each
 * scatter takes the one of its first row, so the worker never has one cached. */
final class Scatters implements Load {
    private static final int ENTRIES = 16;

    private final Region table;
    private final @Nullable Region guards;
    private final int[] rows;
    private final Scatter scatter = new Scatter();

    Scatters(Region table, @Nullable Region guards, int count) {
        this.guards = guards;
        this.table = table;
        rows = Payloads.shuffled(count);
    }

    @Override
    public Map<String, Double> send(Endpoint out, Payloads payloads) {
        int step = BATCH_BYTES / payloads.size;
        long start = System.nanoTime();
        for (int first = 0; first < rows.length; first += step) {
            try (Batch batch = out.batch()) {
                for (int record = first; record < first + step; record += ENTRIES) {
                    batch.scatter(entries(payloads, record));
                }
                batch.commit();
            }
        }
        out.flush(PATIENCE);
        return Map.of(Trial.MAIN, Trial.rate(rows.length, start));
    }

    private Scatter entries(Payloads payloads, int first) {
        scatter.clear();
        for (int record = first; record < first + ENTRIES; record++) {
            scatter.put(
                    table, (long) rows[record] * payloads.size, payloads.pool, payloads.start(record), payloads.size);
        }
        return guards == null ? scatter : scatter.guard(guards.guard(guardOf(first)));
    }

    private long guardOf(int record) {
        return (long) rows[record] * Long.BYTES;
    }

    @Override
    public void check(Payloads payloads) {
        for (int record = 0; record < rows.length; record++) {
            payloads.check(record, table.bytes(), (long) rows[record] * payloads.size);
            if (guards != null && guards.counter(guardOf(record)) != (record % ENTRIES == 0 ? 2 : 0)) {
                throw new IllegalStateException("the guard of record " + record + " is wrong");
            }
        }
    }
}
