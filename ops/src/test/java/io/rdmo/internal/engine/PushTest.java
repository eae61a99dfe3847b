package io.rdmo.internal.engine;

import static io.rdmo.internal.engine.TestRing.CAPACITY;
import static io.rdmo.internal.engine.TestRing.LARGEST;
import static io.rdmo.internal.harness.Call.FLUSH;
import static io.rdmo.internal.harness.Call.add;
import static io.rdmo.internal.harness.Call.guarded;
import static io.rdmo.internal.harness.Call.push;
import static io.rdmo.internal.harness.Call.put;
import static io.rdmo.internal.memory.Layouts.I64;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Status;
import io.rdmo.internal.harness.Call;
import io.rdmo.internal.harness.Initiator;
import io.rdmo.internal.harness.MemoryKind;
import io.rdmo.internal.harness.OnBothMemories;
import io.rdmo.internal.harness.Rig;
import io.rdmo.internal.memory.RingLayout;
import io.rdmo.internal.request.BatchLayout;
import io.rdmo.internal.request.Refusal;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@OnBothMemories
class PushTest {
    /** After the record's header and the ring's generation. */
    private static final long FIRST_FRAME = BatchLayout.HEADER_BYTES + 8 + 4;

    private final Rig rig;
    private final TestRing ring;
    private final Initiator out;

    PushTest(MemoryKind kind) {
        rig = new Rig(kind);
        ring = new TestRing(rig);
        out = rig.endpoint();
    }

    @Test
    void aRunOfRecordsOfUpTo65BytesArrivesWholeFromEveryPosition() {
        for (int length = 0; length <= 65; length++) {
            pushFromEveryPosition(length);
        }
    }

    @Test
    void theLargestRecordFitsFromEveryPosition() {
        pushFromEveryPosition(LARGEST);
    }

    private void pushFromEveryPosition(int length) {
        List<String> payloads = Stream.of("abc", "defgh", "ijklmno")
                .map(letters -> letters.repeat(length).substring(0, length))
                .toList();
        for (int offset = 0; offset < CAPACITY; offset += 8) {
            int fillers = Math.floorMod(offset - ring.tail(), CAPACITY) / 8;
            out.send(Collections.nCopies(fillers, ring.push("")));
            assertThat(ring.takeAll()).hasSize(fillers);
            assertThat(ring.tail() % CAPACITY).isEqualTo(offset);

            out.send(payloads.stream().map(ring::push).toList());
            assertThat(ring.takeAll())
                    .as("%d bytes from offset %d", length, offset)
                    .isEqualTo(payloads.stream().map("1:"::concat).toList());
        }
    }

    @Test
    void positionsGoOnPast4GiB() {
        long start = (1L << 40) - 8;
        List.of(RingLayout.HEAD, RingLayout.TAIL, RingLayout.CLAIM)
                .forEach(word -> rig.setWord(ring.generation, word, start));
        out.send(ring.push("far"));
        assertThat(ring.takeAll()).containsExactly("1:far");
        assertThat(ring.tail()).isEqualTo(start + 8 + 16);
    }

    @Test
    void aRecordThatCanNeverFitIsRefusedAndTheNextGoesOn() {
        out.send(ring.push("x".repeat(LARGEST + 1)), ring.push("next"), FLUSH);
        assertThat(ring.takeAll()).containsExactly("1:next");
        assertThat(out.takeAnswer(3).first())
                .isEqualTo(new Refusal(Status.TOO_LARGE, ring.generation, 0, LARGEST + 1, LARGEST));
    }

    @Test
    void onlyAPushWritesARingAndItWritesNothingElse() {
        int plain = rig.region(512);
        for (Call call : List.of(
                push(plain, "x"),
                put(ring.generation, RingLayout.DATA, "x"),
                add(ring.generation, RingLayout.TAIL, 8),
                guarded(ring.generation, RingLayout.HEAD))) {
            out.send(call, FLUSH);
            rig.drain();
            assertThat(out.takeAnswer(out.enqueued()).first().status()).isEqualTo(Status.WRONG_KIND);
        }
        assertThat(rig.read(plain, 0, 512) + rig.read(ring.generation, 0, 512)).isEqualTo("\0".repeat(1024));
    }

    /** Of another endpoint and of none, too short and too long for its item, and a skip. */
    @ParameterizedTest
    @ValueSource(longs = {0x200_0009, 0x9, 0x100_0008, 0x100_0011, 0x1FF_FFFF, -1})
    void aForgedFrameIsRefusedWithTheRestOfItsRun(long frame) {
        for (int forged = 0; forged < 3; forged++) {
            long place = FIRST_FRAME + forged * 24L;
            out.sendDamaged(Collections.nCopies(3, ring.push("ninebytes")), batch -> batch.set(I64, place, frame));
            out.send(ring.push("next"), FLUSH);

            assertThat(ring.takeAll()).hasSize(forged + 1).endsWith("1:next").isSubsetOf("1:ninebytes", "1:next");
            var answer = out.takeAnswer(out.enqueued());
            assertThat(answer.first()).isEqualTo(Refusal.MALFORMED);
            assertThat(answer.count()).isEqualTo(3 - forged);
        }
    }

    @ParameterizedTest
    @ValueSource(longs = {-8, 4, 24, Long.MIN_VALUE, Long.MAX_VALUE - 7})
    void anImpossibleHeadStallsAndLosesNothing(long head) {
        out.send(ring.push("first"), FLUSH);
        rig.drain();
        String before = rig.read(ring.generation, RingLayout.DATA, CAPACITY);
        rig.setWord(ring.generation, RingLayout.HEAD, head);
        out.send(ring.push("second"));
        rig.drain();
        assertThat(out.queue().fullRing()).isEqualTo(ring.generation);
        assertThat(rig.read(ring.generation, RingLayout.DATA, CAPACITY)).isEqualTo(before);

        rig.setWord(ring.generation, RingLayout.HEAD, 0);
        assertThat(ring.takeAll()).containsExactly("1:first", "1:second");
        assertThat(out.unreported()).isNull();
    }
}
