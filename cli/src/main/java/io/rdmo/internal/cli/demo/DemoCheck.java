package io.rdmo.internal.cli.demo;

import static io.rdmo.internal.cli.demo.Workload.PRODUCERS;
import static io.rdmo.internal.cli.demo.Workload.RECORD_BYTES;
import static io.rdmo.internal.memory.Layouts.I64;

import java.lang.foreign.MemorySegment;
import java.util.Optional;

/** Compares memory with what the producers sent. */
final class DemoCheck {
    private DemoCheck() {}

    /** Returns the first mismatch. {@code log} holds only the bytes below the log's pointer. */
    static Optional<String> findFault(MemorySegment log, MemorySegment table, int rounds) {
        return inLog(log, (long) rounds * Workload.RECORDS_A_ROUND).or(() -> inTable(table, rounds));
    }

    private static Optional<String> inLog(MemorySegment log, long recordsEach) {
        if (log.byteSize() % RECORD_BYTES != 0) {
            return Optional.of("the log ends inside a record, at offset " + log.byteSize());
        }
        MemorySegment expected = MemorySegment.ofArray(new byte[RECORD_BYTES]);
        long[] next = new long[PRODUCERS];
        for (long at = 0; at < log.byteSize(); at += RECORD_BYTES) {
            long producer = log.get(I64, at);
            long index = log.get(I64, at + Long.BYTES);
            Workload.fill(expected, producer, index);
            if (producer < 0
                    || producer >= PRODUCERS
                    || MemorySegment.mismatch(log, at, at + RECORD_BYTES, expected, 0, RECORD_BYTES) >= 0) {
                return Optional.of("the record at offset " + at + " is damaged");
            }
            long due = next[(int) producer]++;
            if (index != due) {
                return Optional.of(
                        "offset " + at + " has record " + index + " of producer " + producer + ", not record " + due);
            }
        }
        for (int producer = 0; producer < PRODUCERS; producer++) {
            if (next[producer] != recordsEach) {
                return Optional.of(
                        "the log has " + next[producer] + " records of producer " + producer + ", not " + recordsEach);
            }
        }
        return Optional.empty();
    }

    private static Optional<String> inTable(MemorySegment table, int rounds) {
        MemorySegment expected = MemorySegment.ofArray(new byte[Workload.TABLE_BYTES]);
        for (int producer = 0; producer < PRODUCERS; producer++) {
            for (int round = 0; round < rounds; round++) {
                for (int entry = 0; entry < Workload.ROWS_A_ROUND; entry++) {
                    Workload.fill(expected.asSlice(Workload.rowOffset(producer, round, entry)), producer, round);
                }
            }
        }
        long at = table.mismatch(expected);
        return at < 0
                ? Optional.empty()
                : Optional.of("row " + at / RECORD_BYTES + " is not the last one written there");
    }
}
