package io.rdmo.it.bench;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.Region;
import io.rdmo.Scatter;
import java.util.Map;

/** Scatters of 16 entries, which write each row of a table once, in a random order. */
final class Scatters implements Load {
    private static final int ENTRIES = 16;

    private final Region table;
    private final int[] rows;
    private final Scatter scatter = new Scatter();

    Scatters(Region table, int count) {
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
        return scatter;
    }

    @Override
    public void check(Payloads payloads) {
        for (int record = 0; record < rows.length; record++) {
            payloads.check(record, table.bytes(), (long) rows[record] * payloads.size);
        }
    }
}
