package io.rdmo.internal.engine;

import static io.rdmo.internal.engine.TestRing.LARGEST;
import static io.rdmo.internal.harness.Call.FLUSH;
import static io.rdmo.internal.harness.Call.add;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Status;
import io.rdmo.internal.harness.Initiator;
import io.rdmo.internal.harness.MemoryKind;
import io.rdmo.internal.harness.OnBothMemories;
import io.rdmo.internal.harness.Rig;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Each test starts with a ring that is full to its last byte. */
@OnBothMemories
class FullRingTest {
    private static final int FILLERS = 16;

    private final Rig rig;
    private final TestRing ring;
    private final Initiator first;
    private final Initiator second;

    FullRingTest(MemoryKind kind) {
        rig = new Rig(kind);
        ring = new TestRing(rig);
        first = rig.endpoint();
        second = rig.endpoint();
        rig.endpoint().send(Collections.nCopies(FILLERS, ring.push("filler")));
        rig.drain();
    }

    @Test
    void itStallsOnlyItsPushersAndTheyGoOnInTheOrderTheyCame() {
        TestRing other = new TestRing(rig);
        int counts = rig.region(8);
        second.send(ring.push("a"));
        rig.drain();
        first.send(ring.push("b"), add(counts, 0, 10));
        rig.endpoint().send(other.push("c"), add(counts, 0, 1));
        assertThat(other.takeAll()).containsExactly("4:c");
        assertThat(rig.word(counts, 0)).isEqualTo(1);
        assertThat(List.of(first, second)).allMatch(each -> each.queue().fullRing() == ring.generation);

        assertThat(ring.takeAll()).hasSize(FILLERS + 2).endsWith("2:a", "1:b");
        assertThat(rig.word(counts, 0)).isEqualTo(11);
        assertThat(List.of(first, second)).allMatch(each -> each.queue().fullRing() == 0);
        assertThat(rig.engine().waitsForRoom()).isFalse();
    }

    @Test
    void lookingForRoomInVainJournalsNothing() {
        first.send(ring.push(""));
        for (int i = 0; i < 10; i++) {
            rig.engine().lookForRoom();
            rig.drain();
        }
        assertThat(rig.engine().waitsForRoom()).isTrue();
        assertThat(Journalled.requestsByGroup(rig)).containsExactly((long) FILLERS);
    }

    @Test
    void aLargeRecordIsNotStarvedByAStreamOfSmallOnes() {
        second.send(Collections.nCopies(1000, ring.push("small")));
        rig.drain();
        first.send(ring.push("x".repeat(LARGEST)));
        rig.drain();
        for (int released = 0; released < FILLERS; released++) {
            ring.take(1);
            rig.engine().lookForRoom();
            rig.drain();
        }
        assertThat(first.applied()).isEqualTo(1);
        assertThat(ring.take(3)).containsExactly("2:small", "1:" + "x".repeat(LARGEST), "2:small");
    }

    @Test
    void aPushIsNotStarvedByAnotherEndpointsFlushes() {
        ring.take(FILLERS);
        first.send(Collections.nCopies(FILLERS, ring.push("mine")));
        for (int turn = 0; turn < 100; turn++) {
            second.send(FLUSH);
            rig.engine().lookForRoom();
            rig.step();
        }
        assertThat(first.applied()).isEqualTo(FILLERS);
        assertThat(second.applied()).isGreaterThan(50);
    }

    @Test
    void droppingItRefusesWhatWaited() {
        first.send(ring.push("a"), FLUSH);
        rig.drain();
        rig.drop(ring.generation);
        rig.drain();
        assertThat(first.takeAnswer(2).first().status()).isEqualTo(Status.UNKNOWN_REGION);
        assertThat(first.queue().fullRing()).isZero();
        assertThat(rig.engine().waitsForRoom()).isFalse();
    }

    @Test
    void aPusherThatIsPausedOrRemovedHoldsUpNobodyBehindIt() {
        Initiator removed = rig.endpoint();
        List.of(first, removed).forEach(each -> each.send(ring.push("x".repeat(LARGEST))));
        rig.drain();
        second.send(ring.push("small"));
        ring.take(1);
        rig.engine().lookForRoom();
        rig.drain();
        assertThat(second.applied()).isZero();

        rig.engine().setPaused(first.id(), true);
        rig.engine().remove(removed.id());
        rig.drain();
        assertThat(second.applied()).isEqualTo(1);
        assertThat(ring.takeAll()).hasSize(FILLERS).endsWith("2:small");

        rig.engine().setPaused(first.id(), false);
        assertThat(ring.takeAll()).containsExactly("1:" + "x".repeat(LARGEST));
    }

    @Test
    void roomThatIsMadeWhileTheTargetIsPausedIsUsedOnlyAfterwards() {
        first.send(ring.push("a"));
        rig.drain();
        rig.engine().setPaused(true);
        assertThat(ring.takeAll()).hasSize(FILLERS);

        rig.engine().setPaused(false);
        rig.drain();
        assertThat(ring.take(2)).containsExactly("1:a");
    }
}
