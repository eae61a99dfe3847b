package io.rdmo.bench;

import io.rdmo.Region;
import io.rdmo.Requests;
import io.rdmo.Scatter;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * Scatters of 16 entries, which write each row of a table once a lap, in a random order. If there are guards, each
 * scatter takes the one of its first row, so the worker never has one cached. The word of a condition is picked likewise.
 */
final class Scatters extends StreamLoad {
    private static final int ENTRIES = 16;

    private final Region table;
    private final @Nullable Region guards;
    private final @Nullable Region conditions;
    private final int[] rows;
    private final Scatter scatter = new Scatter();

    Scatters(Region table, @Nullable Region guards, Laps laps, Calls calls) {
        this(table, guards, null, laps, calls);
    }

    Scatters(Region table, @Nullable Region guards, @Nullable Region conditions, Laps laps, Calls calls) {
        super(laps, calls);
        this.guards = guards;
        this.conditions = conditions;
        this.table = table;
        rows = Payloads.shuffled(laps.records());
    }

    @Override
    void enqueue(Requests out, Payloads payloads, int lap, int first, int end) {
        for (int record = first; record < end; record += ENTRIES) {
            int place = record - laps.start(lap);
            Requests ops = conditions == null ? out : out.when(conditions, guardOf(place), 0);
            ops.scatter(entries(payloads, record, place));
        }
    }

    private Scatter entries(Payloads payloads, int record, int place) {
        scatter.clear();
        for (int i = 0; i < ENTRIES; i++) {
            long offset = (long) rows[place + i] * payloads.size;
            scatter.put(table, offset, payloads.pool, payloads.start(record + i), payloads.size);
        }
        return guards == null ? scatter : scatter.guard(guards.guard(guardOf(place)));
    }

    private long guardOf(int place) {
        return (long) rows[place] * Long.BYTES;
    }

    @Override
    public void check(Payloads payloads) {
        MemorySegment memory = table.bytes();
        for (int place = 0; place < rows.length; place++) {
            payloads.check(laps.startOfLast() + place, memory, (long) rows[place] * payloads.size);
            if (guards != null && guards.counter(guardOf(place)) != (place % ENTRIES == 0 ? 2L * laps.count() : 0)) {
                throw new IllegalStateException("the guard of row " + rows[place] + " is wrong");
            }
        }
    }
}
