package io.rdmo.internal.engine;

import static io.rdmo.internal.harness.Call.FLUSH;
import static io.rdmo.internal.harness.Call.add;
import static io.rdmo.internal.harness.Call.entry;
import static io.rdmo.internal.harness.Call.guarded;
import static io.rdmo.internal.harness.Call.put;
import static io.rdmo.internal.harness.Call.when;
import static io.rdmo.internal.harness.Call.word;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Status;
import io.rdmo.internal.harness.Call;
import io.rdmo.internal.harness.Initiator;
import io.rdmo.internal.harness.MemoryKind;
import io.rdmo.internal.harness.OnBothMemories;
import io.rdmo.internal.harness.Rig;
import io.rdmo.internal.memory.Layouts;
import io.rdmo.internal.request.BatchLayout;
import io.rdmo.internal.request.Refusal;
import java.util.List;
import org.junit.jupiter.api.Test;

@OnBothMemories
class ConditionsTest {
    private final Rig rig;
    private final Initiator out;
    private final int words;

    ConditionsTest(MemoryKind memory) {
        rig = new Rig(memory);
        out = rig.endpoint();
        words = rig.region(64);
    }

    @Test
    void aConditionSeesAPayloadThatIsStagedBeforeIt() {
        out.send(put(words, 0, word(5)), when(words, 0, 5, add(words, 8, 1)), when(words, 0, 0, add(words, 8, 10)));
        rig.drain();

        assertThat(rig.word(words, 8)).isEqualTo(1);
        assertOnlyFailure(3, 0, 5, 0);
    }

    @Test
    void aConditionSeesAWordThatIsNotPublishedYet() {
        out.send(add(words, 0, 3), when(words, 0, 3, add(words, 0, 1)), when(words, 0, 3, put(words, 8, "x")));
        rig.drain();

        assertThat(rig.read(words, 0, 16)).isEqualTo(word(4) + word(0));
        assertOnlyFailure(3, 0, 4, 3);
    }

    @Test
    void aConditionOnAGuardSeesItsVersionAndNeverItsOddValue() {
        out.send(
                when(words, 0, 0, guarded(words, 0, entry(words, 8, "a"))),
                when(words, 0, 2, guarded(words, 0, entry(words, 8, "b"))),
                when(words, 0, 2, guarded(words, 0, entry(words, 8, "c"))));
        rig.drain();

        assertThat(rig.read(words, 0, 9)).isEqualTo(word(4) + "b");
        assertOnlyFailure(3, 0, 4, 2);
    }

    @Test
    void aRequestMayCoverTheWordOfItsOwnCondition() {
        out.send(swap(0, 1), swap(1, 2), swap(1, 3), swap(2, 4));
        rig.drain();

        assertThat(rig.word(words, 0)).isEqualTo(4);
        assertOnlyFailure(3, 0, 2, 1);
    }

    @Test
    void aPushThatWaitsForRoomIsJudgedWhenItRuns() {
        TestRing ring = new TestRing(rig);
        Call large = ring.push("x".repeat(TestRing.LARGEST));
        out.send(large, large, when(words, 0, 0, ring.push("late")));
        rig.drain();
        assertThat(out.applied()).isEqualTo(2);

        rig.endpoint().send(add(words, 0, 1));
        rig.drain();

        assertThat(ring.takeAll()).hasSize(2);
        assertOnlyFailure(3, 0, 1, 0);
        assertThat(rig.engine().waitsForRoom()).isFalse();
        assertThat(out.queue().fullRing()).isZero();
    }

    @Test
    void aPushThatWaitedForRoomAndThenForItsConditionsWordLeavesTheRingsQueue() {
        TestRing ring = new TestRing(rig);
        Call large = ring.push("x".repeat(TestRing.LARGEST));
        out.send(large, large, ring.push("first"), put(words, 0, word(1)));
        rig.drain();
        rig.endpoint().send(when(words, 0, 1, ring.push("second")));
        rig.setWord(words, 0, 1);
        rig.drain();

        assertThat(ring.takeAll()).contains("1:first", "2:second");
        assertThat(rig.engine().waitsForRoom()).isFalse();
    }

    @Test
    void aRecordThatIsTooShortForItsPrefixIsMalformedAndWritesNothing() {
        for (int flags : new int[] {8, 16, 24}) {
            Initiator damaged = rig.endpoint();
            damaged.sendDamaged(
                    List.of(FLUSH, add(words, 0, 1)),
                    batch -> batch.set(Layouts.I8, BatchLayout.HEADER_BYTES + 1, (byte) flags));
            rig.drain();

            assertThat(damaged.unreported().first().status()).isEqualTo(Status.MALFORMED);
            assertThat(damaged.unreported().count()).isEqualTo(2);
        }
        assertThat(rig.word(words, 0)).isZero();
    }

    private Call swap(long expected, long next) {
        return when(words, 0, expected, put(words, 0, word(next)));
    }

    private void assertOnlyFailure(long sequence, long offset, long found, long expected) {
        assertThat(out.applied()).isEqualTo(out.enqueued());
        assertThat(out.unreported().count()).isEqualTo(1);
        assertThat(out.unreported().firstSequence()).isEqualTo(sequence);
        assertThat(out.unreported().first()).isEqualTo(Refusal.conditionFailed(words, offset, found, expected));
    }
}
