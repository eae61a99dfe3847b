package io.rdmo.internal.cli.demo;

import static io.rdmo.internal.memory.Layouts.I64;

import java.lang.foreign.MemorySegment;

/**
 * What the producers write, so that the check can work out every byte again. In each round a producer appends its next
 * records to the shared log, and scatters rows over its own part of the table, where later rounds overwrite earlier.
 *
 * <pre>
 *  a record or a row:   0  u64 producer     8  u64 index of the record, or round of the row    16  six words of filler
 * </pre>
 */
final class Workload {
    static final String TARGET = "demo";
    static final String TAIL = "tail";
    static final String LOG = "log";
    static final String TABLE = "table";

    static final int PRODUCERS = 2;
    static final int RECORD_BYTES = 64;
    static final int RECORDS_A_ROUND = 1000;
    static final int ROWS_A_ROUND = 16;
    static final int ROWS_A_PRODUCER = 1024;
    static final int TABLE_BYTES = PRODUCERS * ROWS_A_PRODUCER * RECORD_BYTES;

    private Workload() {}

    static String endpoint(int producer) {
        return "producer-" + producer;
    }

    static long records(int rounds) {
        return (long) PRODUCERS * rounds * RECORDS_A_ROUND;
    }

    static void fill(MemorySegment record, long producer, long index) {
        record.set(I64, 0, producer);
        record.set(I64, 8, index);
        for (long at = 16; at < RECORD_BYTES; at += Long.BYTES) {
            record.set(I64, at, ((index * PRODUCERS + producer) * RECORD_BYTES + at) * 0x9E3779B97F4A7C15L);
        }
    }

    /** The odd stride visits every row of the producer's part, and never two neighbours in turn. */
    static long rowOffset(int producer, int round, int entry) {
        long row = ((long) round * ROWS_A_ROUND + entry) * 389 % ROWS_A_PRODUCER;
        return ((long) producer * ROWS_A_PRODUCER + row) * RECORD_BYTES;
    }
}
