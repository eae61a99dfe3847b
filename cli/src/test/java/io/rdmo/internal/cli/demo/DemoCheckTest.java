package io.rdmo.internal.cli.demo;

import static io.rdmo.internal.cli.demo.Workload.RECORD_BYTES;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Pointer;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.Target;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Takes the memory of a real run, one producer after the other, and spoils it in each way that a crash could. */
class DemoCheckTest {
    /** Enough for some rows to be written twice. */
    private static final int ROUNDS = 70;

    private static byte[] soundLog;
    private static byte[] soundTable;

    private byte[] log = soundLog.clone();
    private final byte[] table = soundTable.clone();

    @BeforeAll
    static void produce(@TempDir Path directory) throws IOException {
        try (Worker _ = Worker.start(directory);
                Rdmo rdmo = Rdmo.open(directory)) {
            Target target = rdmo.target(Workload.TARGET);
            Region records = target.create(Workload.LOG, Workload.records(ROUNDS) * RECORD_BYTES);
            Pointer tail = target.create(Workload.TAIL, 8).pointer(0, records);
            Region rows = target.create(Workload.TABLE, Workload.TABLE_BYTES);
            for (int producer = 0; producer < Workload.PRODUCERS; producer++) {
                Producer.produce(target, target.endpoint(), producer, ROUNDS);
            }
            soundLog = tail.bytes().toArray(ValueLayout.JAVA_BYTE);
            soundTable = rows.bytes().toArray(ValueLayout.JAVA_BYTE);
        }
    }

    private Optional<String> fault() {
        return DemoCheck.findFault(MemorySegment.ofArray(log), MemorySegment.ofArray(table), ROUNDS);
    }

    private void copyRecord(int from, int to) {
        System.arraycopy(soundLog, from * RECORD_BYTES, log, to * RECORD_BYTES, RECORD_BYTES);
    }

    @Test
    void soundMemoryPasses() {
        assertThat(fault()).isEmpty();
    }

    @Test
    void aRepeatedRecordFails() {
        copyRecord(4, 5);

        assertThat(fault()).hasValue("offset 320 has record 4 of producer 0, not record 5");
    }

    @Test
    void recordsOutOfOrderFail() {
        copyRecord(4, 5);
        copyRecord(5, 4);

        assertThat(fault()).hasValue("offset 256 has record 5 of producer 0, not record 4");
    }

    @Test
    void aLostLastRecordFails() {
        log = Arrays.copyOf(log, log.length - RECORD_BYTES);

        assertThat(fault()).hasValue("the log has 69999 records of producer 1, not 70000");
    }

    @Test
    void partOfARecordFails() {
        log = Arrays.copyOf(log, 100);

        assertThat(fault()).hasValue("the log ends inside a record, at offset 100");
    }

    @Test
    void oneWrongBitFails() {
        log[2 * RECORD_BYTES - 1] ^= 1;

        assertThat(fault()).hasValue("the record at offset 64 is damaged");
    }

    @Test
    void aRowOfAnEarlierRoundFails() {
        Workload.fill(MemorySegment.ofArray(table), 0, 0);

        assertThat(fault()).hasValue("row 0 is not the last one written there");
    }
}
