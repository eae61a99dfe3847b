package io.rdmo.internal.request;

import static io.rdmo.internal.memory.Layouts.I32;
import static io.rdmo.internal.memory.Layouts.I8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.rdmo.Status;
import io.rdmo.internal.ops.OpsTable;
import java.lang.foreign.MemorySegment;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LedgerTest {
    private static final String GOLDEN = """
            02000000
            0300000000000000 0500000000000000 0200000000000000 01 05 01 00 07000000
            0000000001000000 4000000000000000 2000000001000000
            0900000000000000 0900000000000000 0100000000000000 c8 0a 00 00 00000000
            0000000000000000 0000000000000000 0000000000000000
            """.replaceAll("\\s", "");
    private static final Refusal FULL = new Refusal(Status.REGION_FULL, 7, 1L << 32, 64, (1L << 32) + 32);

    private final Ledger ledger = new Ledger();
    private final MemorySegment bytes = MemorySegment.ofArray(new byte[Ledger.MAX_BYTES]);

    @Test
    void aLedgerIsWrittenAsItsGoldenBytes() {
        ledger.add(3, 1, OpsTable.APPEND.code(), FULL);
        ledger.add(5, 1, OpsTable.SCATTER.code(), Refusal.unknownRegion(1));
        ledger.flush();
        ledger.add(9, 1, 200, Refusal.MALFORMED);

        byte[] written = bytes.asSlice(0, ledger.write(bytes, 0)).toArray(I8);
        assertThat(HexFormat.of().formatHex(written)).isEqualTo(GOLDEN);
    }

    @Test
    void theLatestRefusedResultIsWrittenAsTheGoldenTrailer() {
        ledger.add(9, 1, 200, Refusal.MALFORMED);
        ledger.addRefusedResult(10, OpsTable.ADD.code(), Status.MISALIGNED);
        ledger.addRefusedResult(0x0102, OpsTable.SCATTER.code(), Status.CONDITION_FAILED);

        MemorySegment written = bytes.asSlice(0, ledger.write(bytes, 0));

        assertThat(HexFormat.of().formatHex(written.toArray(I8))).isEqualTo("""
                0100 02 0b
                0900000000000000 0900000000000000 0100000000000000 c8 0a 00 00 00000000
                0000000000000000 0000000000000000 0000000000000000
                0201000000000000
                """.replaceAll("\\s", ""));
        Ledger read = new Ledger();
        read.read(written, 0);
        assertThat(read.refusedResult()).isEqualTo(ledger.refusedResult());
        assertThatIllegalArgumentException().isThrownBy(() -> Ledger.check(written.asSlice(0, 60)));
    }

    @Test
    void aRefusedResultIsInNoReportAndStandsUntilItIsTold() {
        ledger.addRefusedResult(7, OpsTable.ADD.code(), Status.CONDITION_FAILED);

        assertThat(ledger.between(0, 99)).isNull();
        assertThat(ledger.forget(6)).isFalse();
        assertThat(ledger.firstSequence()).isEqualTo(7);
        assertThat(ledger.forget(7)).isTrue();
        assertThat(ledger.isEmpty()).isTrue();
    }

    @Test
    void theGoldenBytesReplaceWhatALedgerHeld() {
        refuseAndFlush(3);
        ledger.read(MemorySegment.ofArray(HexFormat.of().parseHex("ff" + GOLDEN)), 1);

        assertThat(ledger.between(0, 6)).isEqualTo(new Ledger.Entry(3, 5, 2, OpsTable.APPEND.code(), FULL, true));
        assertThat(ledger.between(6, 99)).isEqualTo(new Ledger.Entry(9, 9, 1, 200, Refusal.MALFORMED, false));
    }

    @ParameterizedTest
    @ValueSource(ints = {0xFFFF, Ledger.DISTINCT_FLUSHES + 2})
    void anImpossibleNumberOfEntriesIsRejected(int count) {
        bytes.set(I32, 0, count);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> ledger.read(bytes, 0))
                .withMessageContaining(count + " entries");
    }

    @Test
    void aFlushReportsOnlyWhatLiesBetweenItAndTheLastAnswer() {
        refuseAndFlush(3);

        assertThat(ledger.between(0, 5)).isNull();
        assertThat(ledger.between(10, 20)).isEqualTo(stretch(11, 11, 1));
        assertThat(ledger.between(10, 40)).isEqualTo(stretch(11, 31, 3));
        assertThat(ledger.between(40, 50)).isNull();
    }

    @Test
    void onlyTheFirstFlushAfterARefusalChangesTheLedger() {
        assertThat(ledger.flush()).isFalse();
        ledger.add(1, 1, OpsTable.APPEND.code(), FULL);
        assertThat(ledger.flush()).isTrue();
        assertThat(ledger.flush()).isFalse();
    }

    @Test
    void whatWasToldIsForgottenAndNothingElse() {
        refuseAndFlush(3);

        assertThat(ledger.forget(10)).isFalse();
        assertThat(ledger.forget(30)).isTrue();
        assertThat(ledger.forget(30)).isFalse();
        assertThat(ledger.firstSequence()).isEqualTo(31);
        assertThat(ledger.forget(40)).isTrue();
        assertThat(ledger.isEmpty()).isTrue();
    }

    @ParameterizedTest
    @ValueSource(ints = {16, 17, 18, 100})
    void theLatestSixteenFlushesStayDistinctAndOlderOnesAreMergedWithNoLoss(int flushes) {
        refuseAndFlush(flushes);
        ledger.add(flushes * 10L + 11, 1, OpsTable.APPEND.code(), FULL);
        ledger.addRefusedResult(1, OpsTable.ADD.code(), Status.MISALIGNED);
        assertThat(ledger.write(bytes, 0)).isEqualTo(Ledger.MAX_BYTES);

        long oldest = flushes - Ledger.DISTINCT_FLUSHES + 1L;
        assertThat(ledger.between(0, oldest * 10 + 10)).isEqualTo(stretch(11, oldest * 10 + 1, oldest));
        for (long flush = oldest + 1; flush <= flushes; flush++) {
            assertThat(ledger.between(flush * 10, flush * 10 + 10))
                    .isEqualTo(stretch(flush * 10 + 1, flush * 10 + 1, 1));
        }
    }

    @Test
    void aMergedStretchStandsUntilAllOfItIsTold() {
        refuseAndFlush(20);
        assertThat(ledger.forget(20)).isFalse();
        assertThat(ledger.between(20, 210).lastSequence()).isEqualTo(201);
        assertThat(ledger.forget(50)).isTrue();
        assertThat(ledger.between(50, 210)).isEqualTo(stretch(51, 201, 16));
    }

    /** Refuses 11, 21 and so on, with flushes at 20, 30 and so on. */
    private void refuseAndFlush(int times) {
        for (int i = 1; i <= times; i++) {
            ledger.add(i * 10L + 1, 1, OpsTable.APPEND.code(), FULL);
            ledger.flush();
        }
    }

    private static Ledger.Entry stretch(long first, long last, long count) {
        return new Ledger.Entry(first, last, count, OpsTable.APPEND.code(), FULL, true);
    }
}
