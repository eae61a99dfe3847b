package io.rdmo.internal.request;

import static io.rdmo.internal.harness.Call.append;
import static io.rdmo.internal.harness.Call.put;
import static io.rdmo.internal.memory.Layouts.I64;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;

import io.rdmo.internal.harness.Batches;
import io.rdmo.internal.ops.AppendOperands;
import io.rdmo.internal.ops.ScatterWriter;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WritersTest {
    /** A batch keeps room for the slots and conditions of its last request and of a flush. */
    private static final int PREFIXES = 48;

    private static final AppendOperands LOG = new AppendOperands(1, 0, 2, 0, 64);

    private final BatchWriter batch = new BatchWriter();
    private final ScatterWriter entries = new ScatterWriter();

    @Test
    void anAppendThatIsPlacedButNotAddedLeavesNoTrace() {
        BatchWriter undisturbed = new BatchWriter();
        Batches.add(undisturbed, append(LOG, "ab"));
        Batches.add(undisturbed, append(LOG, "cd"));
        undisturbed.seal(1, 0, 0, 0, 0);

        Batches.add(batch, append(LOG, "ab"));
        int place = batch.placeItem(new AppendOperands(3, 0, 4, 0, 8), 5000);
        batch.bytes().asSlice(place, 5000).fill((byte) 'x');
        Batches.add(batch, append(LOG, "cd"));
        batch.seal(1, 0, 0, 0, 0);

        assertThat(Batches.bytesOf(batch)).isEqualTo(Batches.bytesOf(undisturbed));
    }

    @Test
    void aFenceWaitsAcrossBatchesForOneRequestAndCoversNoMore() {
        Batches.add(batch, append(LOG, "a"));
        batch.fence();
        batch.clear();
        Batches.add(batch, append(LOG, "b"));
        Batches.add(batch, append(LOG, "c"));
        batch.seal(1, 0, 0, 0, 0);

        BatchCursor request = new BatchCursor();
        request.open(batch.bytes(), 0, 0);
        assertThat(request.isFenced()).isTrue();
        assertThat(request.sharesOperands()).isFalse();
        request.advance(1);
        assertThat(request.isFenced()).isFalse();
    }

    @Test
    void thePayloadsOfABatchMayAddUpTo8Mib() {
        Batches.add(batch, append(LOG, "ab"));
        Batches.add(batch, put(1, 0, "cde"));

        assertThat(batch.checkRoom(Limits.PAYLOAD_BYTES - 6, 0)).isNull();
        assertThat(batch.checkRoom(Limits.PAYLOAD_BYTES - 5, 0)).isNull();
        assertThat(batch.checkRoom(Limits.PAYLOAD_BYTES - 4, 0))
                .isEqualTo(Refusal.tooLarge(Limits.PAYLOAD_BYTES + 1, Limits.PAYLOAD_BYTES));
    }

    @Test
    void aBatchThatIsFullOfBytesStillTakesAFlush() {
        AppendOperands[] alternate = {LOG, new AppendOperands(3, 0, 4, 0, 8)};
        while (batch.checkRoom(0, 0) == null) {
            AppendOperands next = alternate[batch.count() % 2];
            batch.placeItem(next, 0);
            batch.addItem(next, 0);
        }
        batch.addFlush();

        assertThat(batch.length()).isBetween(Limits.BATCH_BYTES - PREFIXES - 39, Limits.BATCH_BYTES - PREFIXES);
        assertSealsWhole();
    }

    @Test
    void roomIsCountedToTheByte() {
        int room = Limits.BATCH_BYTES - BatchLayout.HEADER_BYTES - PREFIXES - 48;
        assertThat(batch.checkRoom(0, room - 1)).isNull();
        assertThat(batch.checkRoom(0, room)).isNull();
        assertThat(batch.checkRoom(1, room)).isEqualTo(Refusal.tooLarge(Limits.BATCH_BYTES + 1, Limits.BATCH_BYTES));
    }

    @Test
    void aBatchThatIsFullOfRequestsStillTakesAFlush() {
        while (batch.checkRoom(0, 0) == null) {
            batch.placeItem(LOG, 0);
            batch.addItem(LOG, 0);
        }
        batch.addFlush();

        assertThat(batch.count()).isEqualTo(Limits.BATCH_REQUESTS);
        assertSealsWhole();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 7, 8, 9, 15, 16, 17, 64, 1000})
    void aRunThatIsExtendedInOneStepMakesTheSameBatchUpToItsLimit(int length) {
        byte[] source = new byte[length + 255];
        new Random(length).nextBytes(source);
        BatchWriter stepwise = new BatchWriter();
        int extended = 0;

        while (stepwise.checkRoom(length, 0) == null) {
            int start = stepwise.count() % 256;
            int place = stepwise.placeItem(LOG, length);
            stepwise.put(place, ByteBuffer.wrap(source, start, length));
            stepwise.addItem(LOG, length);
            if (batch.tryAddItem(LOG, source, start, length)) {
                extended++;
            } else {
                batch.put(batch.placeItem(LOG, length), source, start, length);
                batch.addItem(LOG, length);
            }
        }

        assertThat(batch.tryAddItem(LOG, source, 0, length)).isFalse();
        assertThat(extended).isGreaterThan(batch.count() / 2);
        stepwise.seal(1, 0, 0, 0, 0);
        assertSealsWhole();
        assertThat(Arrays.mismatch(Batches.bytesOf(batch), Batches.bytesOf(stepwise)))
                .isEqualTo(-1);
    }

    @Test
    void aRunIsNotExtendedAcrossAFenceOrIntoTheNextBatch() {
        for (Runnable interruption : List.<Runnable>of(batch::clear, batch::addFlush, batch::fence)) {
            Batches.add(batch, append(LOG, "a"));
            Batches.add(batch, append(LOG, "a"));
            assertThat(batch.extendsRun(LOG, 1)).isTrue();

            interruption.run();

            assertThat(batch.extendsRun(LOG, 1)).isFalse();
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 8, 16, 17})
    void aCopyStaysInsideTheBufferAsItGrows(int length) {
        byte[] source = new byte[length];
        Arrays.fill(source, (byte) 'x');
        for (int needed : new int[] {1, 5000}) {
            batch.placeItem(LOG, needed);
            int last = (int) batch.bytes().byteSize() - length;

            batch.put(last, source, 0, length);

            assertThat(batch.bytes().asByteBuffer().slice(last, length)).isEqualTo(ByteBuffer.wrap(source));
            assertThatIndexOutOfBoundsException().isThrownBy(() -> batch.put(last + 1, source, 0, length));
            assertThatIndexOutOfBoundsException().isThrownBy(() -> batch.put(-1, source, 0, length));
        }
    }

    @Test
    void theLargestScatterFitsAnEmptyBatch() {
        int length = Limits.PAYLOAD_BYTES / Limits.SCATTER_ENTRIES;
        while (entries.checkRoom(length) == null) {
            entries.place(length);
            entries.add(1, 0, length);
        }
        assertThat(entries.payloadBytes()).isEqualTo(Limits.PAYLOAD_BYTES);
        assertThat(entries.checkRoom(0)).isEqualTo(Refusal.tooLarge(65_537, 65_536));
        assertThat(batch.checkRoom(entries.payloadBytes(), entries.length() - entries.payloadBytes()))
                .isNull();

        entries.addTo(batch);
        assertSealsWhole();
    }

    @Test
    void aScatterHasRoomFor8MibAgainOnceCleared() {
        entries.place(1);
        entries.add(1, 0, 1);
        assertThat(entries.checkRoom(Limits.PAYLOAD_BYTES))
                .isEqualTo(Refusal.tooLarge(Limits.PAYLOAD_BYTES + 1, Limits.PAYLOAD_BYTES));

        entries.clear();
        assertThat(entries.checkRoom(Limits.PAYLOAD_BYTES)).isNull();
    }

    private void assertSealsWhole() {
        batch.seal(1, 0, 0, 0, 0);
        MemorySegment bytes = batch.bytes();
        assertThat(BatchLayout.findFault(
                        bytes.get(I64, 0), bytes, bytes.asByteBuffer(), 0, batch.length(), new CRC32C()))
                .isNull();
    }

    @Test
    void aFlushMayBeWhatOutgrowsTheBuffer() {
        try (BatchWriter full = new BatchWriter()) {
            int body = (1 << 20) - BatchLayout.HEADER_BYTES - BatchLayout.RECORD_HEADER_BYTES;
            full.add(1, new byte[body], 0, body, body);

            full.addFlush();

            assertThat(full.bytes().byteSize()).isEqualTo(2 << 20);
            assertThat(full.count()).isEqualTo(2);
        }
    }
}
