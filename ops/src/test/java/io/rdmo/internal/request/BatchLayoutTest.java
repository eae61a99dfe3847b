package io.rdmo.internal.request;

import static io.rdmo.internal.harness.Call.FLUSH;
import static io.rdmo.internal.harness.Call.add;
import static io.rdmo.internal.harness.Call.append;
import static io.rdmo.internal.harness.Call.entry;
import static io.rdmo.internal.harness.Call.fenced;
import static io.rdmo.internal.harness.Call.guarded;
import static io.rdmo.internal.harness.Call.push;
import static io.rdmo.internal.harness.Call.put;
import static io.rdmo.internal.memory.Layouts.I32;
import static io.rdmo.internal.memory.Layouts.I64;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.harness.Batches;
import io.rdmo.internal.harness.Call;
import io.rdmo.internal.harness.GrownBatch;
import io.rdmo.internal.ops.AppendOperands;
import io.rdmo.internal.ops.OpsTable;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.Test;

class BatchLayoutTest {
    private static final String GOLDEN = """
            00000030 afef2fc7 97000000 06000000
            0700000000000000 0807060504030201 7f04000000000000 0500000000000000 ffffffffffffffff

            01 00 0200 24000000  01000000 02000000 0800000000000000 1000000000000000 0000000001000000  6162 6364
            01 02 0100 01000000  65
            01 03 0100 01000000  66
            02 00 0100 11000000  03000000 01000000 4000000000000000 67
            03 01 0100 00000000
            """.replaceAll("\\s", "");

    private final byte[] batch = HexFormat.of().parseHex(GOLDEN);
    private final MemorySegment bytes = MemorySegment.ofArray(batch);

    @Test
    void aBatchIsWrittenAsItsGoldenBytes() {
        AppendOperands log = new AppendOperands(1, 8, 2, 16, 1L << 32);
        BatchWriter writer = new BatchWriter();
        List.of(
                        append(log, "ab"),
                        append(log, "cd"),
                        append(log, "e"),
                        fenced(append(log, "f")),
                        put(3, 64, "g"),
                        FLUSH)
                .forEach(call -> Batches.add(writer, call));
        writer.seal(7, 0x0102030405060708L, 1000, 5, BatchLayout.NO_CHECKPOINT);

        assertThat(HexFormat.of().formatHex(Batches.bytesOf(writer))).isEqualTo(GOLDEN);
    }

    @Test
    void aBatchThatGrowsIsWrittenAsItsGoldenBytes() {
        AppendOperands log = new AppendOperands(1, 8, 2, 16, 1L << 32);
        GrownBatch grown = GrownBatch.of(
                1,
                List.of(put(3, 64, "g"), append(log, "ab"), append(log, "cd"), append(log, "ef")),
                CommitWord.salt(9, 1L << 32 | 0x1000),
                writer -> writer.startGrowing(7, 0x0102030405060708L, 1000, 5, BatchLayout.NO_CHECKPOINT, 1000));

        assertThat(HexFormat.of().formatHex(grown.bytes())).isEqualTo("""
                36000320 ac0e2464 51000000 01000000
                0700000000000000 0807060504030201 3904000000000000 0500000000000000 ffffffffffffffff

                02 00 0100 11000000  03000000 01000000 4000000000000000 67
                01 00 0100 22000000  01000000 02000000 0800000000000000 1000000000000000 0000000001000000  6162
                01 06 0000 00000000  6364 6566
                """.replaceAll("\\s", ""));
    }

    @Test
    void pushesAddsAndGuardedScattersAreWrittenAsTheirGoldenBytes() {
        BatchWriter writer = new BatchWriter();
        // The padding of the pushes then lies over old bytes.
        Batches.add(writer, put(1, 0, "#".repeat(100)));
        writer.clear();
        List.of(
                        push(1, "ab"),
                        push(1, "cde"),
                        push(1, ""),
                        add(2, 8, 1),
                        add(2, 0xFFFF_FFF8L, -2),
                        add(2, 1L << 32, 3),
                        add(2, 16, 1L << 31),
                        guarded(3, 64, entry(4, 72, "f")))
                .forEach(call -> Batches.add(writer, 0x0504030201L, call));
        writer.seal(1, 0, 0, 0, BatchLayout.NO_CHECKPOINT);

        assertThat(HexFormat.of().formatHex(Batches.bytesOf(writer), BatchLayout.HEADER_BYTES, writer.length()))
                .isEqualTo("""
                        04 00 0200 24000000  01000000  020000 0102030405 6162000000000000  030000 0102030405 6364650000000000
                        04 02 0100 08000000  000000 0102030405
                        05 00 0200 14000000  02000000  08000000 01000000  f8ffffff feffffff
                        05 02 0200 20000000  0000000001000000 0300000000000000  1000000000000000 0000008000000000
                        06 00 0100 21000000  03000000 00000000 4000000000000000  04000000 01000000 4800000000000000 66
                        """.replaceAll("\\s", ""));
    }

    @Test
    void slotsAndConditionsAreWrittenAsTheirGoldenBytes() {
        BatchWriter writer = new BatchWriter();
        List.of(
                        Call.asking(16_383, add(2, 8, 1)),
                        Call.asking(0, add(2, 16, 2)),
                        Call.when(3, 24, -2, add(2, 8, 3)),
                        fenced(Call.asking(5, Call.when(3, 1L << 32, 7, put(4, 64, "g")))),
                        Call.asking(6, FLUSH))
                .forEach(call -> Batches.add(writer, call));
        writer.seal(1, 0, 0, 0, BatchLayout.NO_CHECKPOINT);

        assertThat(HexFormat.of().formatHex(Batches.bytesOf(writer), BatchLayout.HEADER_BYTES, writer.length()))
                .isEqualTo("""
                        05 08 0200 18000000  ff3f0000  02000000  08000000 01000000  10000000 02000000
                        05 12 0100 1c000000  03000000 1800000000000000 feffffffffffffff  08000000 03000000
                        02 19 0100 29000000  05000000  03000000 0000000001000000 0700000000000000
                                             04000000 01000000 4000000000000000 67
                        03 09 0100 04000000  06000000
                        """.replaceAll("\\s", ""));
    }

    @Test
    void theCursorReadsTheGoldenBytes() {
        BatchCursor request = new BatchCursor();
        request.open(bytes, 0, 42);
        assertThat(List.of(request.position(), request.told(), request.checkpoint(), request.lastSequence()))
                .containsExactly(42L, 5L, -1L, 12L);

        List<String> seen = new ArrayList<>();
        for (; !request.isDone(); request.advance(1)) {
            assertThat(request.volumePassed()).isEqualTo(1000);
            seen.add(request.sequence() + (request.isFenced() ? " fenced " : " ") + OpsTable.nameOf(request.op()));
        }
        assertThat(seen)
                .containsExactly(
                        "7 append", "8 append", "9 append", "10 fenced append", "11 scatter", "12 fenced flush");
        assertThat(request.volumePassed()).isEqualTo(1000 + batch.length);
    }

    @Test
    void theCursorSkipsIntoARunAndNeverBackOrPastTheEnd() {
        BatchCursor request = new BatchCursor();
        request.open(bytes, 0, 0);
        request.skipTo(8);
        request.skipTo(1);
        assertThat(List.of(request.count(), request.remaining())).containsExactly(2, 1);

        request.skipTo(100);
        assertThat(request.sequence()).isEqualTo(13);
    }

    @Test
    void aWholeBatchHasNoFaultWhereverItLies() {
        byte[] shifted = new byte[batch.length + 9];
        System.arraycopy(batch, 0, shifted, 5, batch.length);
        assertThat(findFault(shifted, 5, batch.length)).isNull();
    }

    @Test
    void anyFlippedBitOrLostTailIsAFault() {
        for (int bit = 0; bit < batch.length * Byte.SIZE; bit++) {
            byte[] damaged = batch.clone();
            damaged[bit / Byte.SIZE] ^= (byte) (1 << (bit % Byte.SIZE));
            assertThat(findFault(damaged, 0, batch.length)).contains("checksum");
            assertThat(findFault(batch, 0, bit / Byte.SIZE)).isNotNull();
        }
    }

    @Test
    void aWrongLengthOrCountIsAFaultEvenWithAGoodChecksum() {
        assertThat(faultWith(BatchLayout.LENGTH, batch.length + 1)).contains("length or count");
        assertThat(faultWith(BatchLayout.COUNT, -1)).contains("length or count");
        assertThat(faultWith(BatchLayout.COUNT, Limits.BATCH_REQUESTS - 1)).isNull();
        assertThat(faultWith(BatchLayout.COUNT, Limits.BATCH_REQUESTS)).isNull();
        assertThat(faultWith(BatchLayout.COUNT, Limits.BATCH_REQUESTS + 1)).contains("length or count");
    }

    @Test
    void aBatchMayBeUpTo12MibLong() {
        assertThat(faultWith(Limits.BATCH_BYTES - 1, BatchLayout.LENGTH, Limits.BATCH_BYTES - 1))
                .isNull();
        assertThat(faultWith(Limits.BATCH_BYTES, BatchLayout.LENGTH, Limits.BATCH_BYTES))
                .isNull();
        assertThat(faultWith(Limits.BATCH_BYTES + 1, BatchLayout.LENGTH, Limits.BATCH_BYTES + 1))
                .contains("12582913 bytes");
    }

    private String faultWith(int field, int value) {
        return faultWith(batch.length, field, value);
    }

    /** Pads the batch to that length, sets a field of its header, and mends its checksum. */
    private String faultWith(int length, int field, int value) {
        byte[] changed = Arrays.copyOf(batch, length);
        MemorySegment header = MemorySegment.ofArray(changed);
        header.set(I32, field, value);
        header.set(I64, 0, CommitWord.sealed(BatchLayout.checksum(ByteBuffer.wrap(changed), 8, length, new CRC32C())));
        return findFault(changed, 0, length);
    }

    private static String findFault(byte[] stored, int start, int length) {
        MemorySegment bytes = MemorySegment.ofArray(stored);
        return BatchLayout.findFault(
                bytes.get(I64, start), bytes, ByteBuffer.wrap(stored), start, length, new CRC32C());
    }
}
