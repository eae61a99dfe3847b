package io.rdmo.it.process;

import static io.rdmo.internal.memory.Layouts.I64;

import io.rdmo.Batch;
import io.rdmo.Guard;
import io.rdmo.Region;
import io.rdmo.Scatter;
import io.rdmo.Target;
import java.lang.foreign.MemorySegment;
import java.util.stream.IntStream;

/** The pushes, the adds and the guarded scatter that follow every sixteenth of a producer's {@link Records}. */
final class OtherOps {
    static final int PRODUCERS = 4;
    static final int ROWS = 8;
    static final int ROW_BYTES = 256;

    private static final int EVERY = 16;

    /** So small that it is often full. */
    private static final int RING_BYTES = 256 << 10;

    final Region ring;

    /** Has the same records as the ring, for the named readers. */
    final Region broadcast;

    final Region table;
    private final Region guards;
    private final Region counters;
    private final MemorySegment record = MemorySegment.ofArray(new byte[Records.LONGEST_BYTES]);
    private final MemorySegment halfRow = MemorySegment.ofArray(new byte[ROW_BYTES / 2]);
    private final Scatter scatter = new Scatter();

    OtherOps(Target target) {
        ring = target.createRing("events", RING_BYTES);
        broadcast = target.createRing("broadcast", RING_BYTES);
        table = target.create("table", ROWS * ROW_BYTES);
        guards = target.create("guards", ROWS * Long.BYTES);
        counters = target.create("counters", (PRODUCERS + 1) * Long.BYTES);
    }

    /** How many of a producer's first records are followed so. */
    static long countAmong(long records) {
        return Math.ceilDiv(records, EVERY);
    }

    void follow(Batch batch, int producer, long recordNumber) {
        if (recordNumber % EVERY != 0) {
            return;
        }
        long number = recordNumber / EVERY;
        batch.push(ring, pushed(producer, number));
        batch.push(broadcast, pushed(producer, number));
        batch.add(counters, (long) producer * Long.BYTES, 1);
        batch.add(counters, PRODUCERS * Long.BYTES, 1);

        for (int index = 0; index < halfRow.byteSize() / Long.BYTES; index++) {
            halfRow.setAtIndex(I64, index, (number + 1) << 8 | producer);
        }
        int row = (int) (number % ROWS);
        // The later half first, so that the worker cannot make one copy of the two.
        batch.scatter(scatter.clear()
                .guard(guard(row))
                .put(table, (long) row * ROW_BYTES + ROW_BYTES / 2, halfRow)
                .put(table, (long) row * ROW_BYTES, halfRow));
    }

    /** Its first byte is the producer. Valid until the next call. */
    MemorySegment pushed(int producer, long number) {
        return record.asSlice(0, Records.write(record, producer, number) - number % Long.BYTES);
    }

    Guard guard(int row) {
        return guards.guard((long) row * Long.BYTES);
    }

    boolean isAGuardOdd() {
        return IntStream.range(0, ROWS).anyMatch(row -> guards.counter((long) row * Long.BYTES) % 2 != 0);
    }

    long addsOf(int producer) {
        return counters.counter((long) producer * Long.BYTES);
    }

    long addsOfAll() {
        return counters.counter(PRODUCERS * Long.BYTES);
    }
}
