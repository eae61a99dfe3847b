package io.rdmo.internal.request;

import static io.rdmo.internal.memory.Layouts.I8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.request.ResultTable.Answer;
import java.lang.foreign.MemorySegment;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ResultTableTest {
    // Where slot 0 lies.
    private static final int CLAIM = 64;
    private static final int ANSWER = 131_136;
    private static final int REFUSAL = 393_280;

    private static final Refusal FAILED = Refusal.conditionFailed(0x22, 0x23, 0x24, 0x25);

    private final MemorySegment bytes = MemorySegment.ofArray(new long[ResultTable.BYTES / Long.BYTES]);
    private final ResultTable table = new ResultTable(bytes);

    @Test
    void answersAreCopiedAsTheirGoldenBytes() {
        table.applied(0, 0x11, 0x12);
        table.refused(1, 0x21, 5, FAILED);
        MemorySegment copy = MemorySegment.ofArray(new byte[64]);

        table.copyAnswerTo(1, copy, table.copyAnswerTo(0, copy, 0));

        assertThat(HexFormat.of().formatHex(copy.toArray(I8))).isEqualTo("""
                1200000000000000 00009d715d7848e6
                0000000000000000 0b057c4b3ae7658a
                2200000000000000 2300000000000000 2400000000000000 2500000000000000
                """.replaceAll("\\s", ""));
        table.copyAnswerFrom(9, copy, table.copyAnswerFrom(8, copy, 0));
        assertThat(table.answer(8, 0x11)).isEqualTo(new Answer(0x12, 0, null));
        assertThat(table.answer(9, 0x21)).isEqualTo(new Answer(0, 5, FAILED));
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 16_384, (1L << 48) - 1, 1L << 48, (1L << 50) + 5})
    void everyChangedBitOfAClaimIsDetected(long sequence) {
        table.claim(0, sequence);
        assertThat(table.claimOf(0, sequence + 1000)).isEqualTo(sequence);

        flipEachBit(
                CLAIM, Long.BYTES, () -> assertThat(table.claimOf(0, sequence)).isEqualTo(ResultTable.DAMAGED));
    }

    @ParameterizedTest
    @ValueSource(longs = {0, 1, -1, Long.MIN_VALUE, 0x0102030405060708L})
    void everyChangedBitOfAnAnswerIsDetected(long value) {
        Runnable isLost = () -> assertThat(table.answer(0, 7)).isNull();
        table.applied(0, 7, value);
        flipEachBit(ANSWER, ResultTable.ANSWER_BYTES, isLost);
        assertThat(table.answer(0, 7)).isEqualTo(new Answer(value, 0, null));

        Refusal refusal = Refusal.conditionFailed(1, 8, value, 3);
        table.refused(0, 7, 2, refusal);
        flipEachBit(ANSWER, ResultTable.ANSWER_BYTES, isLost);
        flipEachBit(REFUSAL, ResultTable.REFUSAL_BYTES, isLost);
        assertThat(table.answer(0, 7)).isEqualTo(new Answer(0, 2, refusal));
    }

    @Test
    void aZeroedClaimIsDamagedAndNotFree() {
        assertThat(table.claimOf(0, 7)).isEqualTo(ResultTable.DAMAGED);
        ResultTable.format(bytes);
        assertThat(table.claimOf(0, 7)).isEqualTo(ResultTable.FREE);
        flipEachBit(CLAIM, Long.BYTES, () -> assertThat(table.claimOf(0, 7)).isEqualTo(ResultTable.DAMAGED));
    }

    @Test
    void aBlankSlotAndAnotherRequestsAnswerAnswerNothing() {
        table.applied(1, 7, 0);

        assertThat(table.answer(0, 7)).isNull();
        assertThat(table.answer(1, 7 + ResultTable.SLOTS)).isNull();
    }

    @Test
    void erasingTakesJustTheAnswersOfThoseRequestsAndKeepsTheirClaims() {
        for (int slot = 1; slot <= 4; slot++) {
            table.claim(slot, slot);
            table.applied(slot, slot, 9);
        }

        table.erase(2, 3);

        for (int slot = 1; slot <= 4; slot++) {
            assertThat(table.answer(slot, slot)).isEqualTo(slot == 2 || slot == 3 ? null : new Answer(9, 0, null));
            assertThat(table.claimOf(slot, 4)).isEqualTo(slot);
        }
    }

    private void flipEachBit(int start, int length, Runnable check) {
        for (int bit = 0; bit < length * Byte.SIZE; bit++) {
            int offset = start + bit / Byte.SIZE;
            byte sound = bytes.get(I8, offset);
            bytes.set(I8, offset, (byte) (sound ^ (1 << (bit % Byte.SIZE))));
            check.run();
            bytes.set(I8, offset, sound);
        }
    }
}
