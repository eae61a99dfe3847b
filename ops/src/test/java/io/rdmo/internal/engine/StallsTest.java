package io.rdmo.internal.engine;

import static io.rdmo.internal.harness.Call.FLUSH;
import static io.rdmo.internal.harness.Call.append;
import static io.rdmo.internal.harness.Call.fenced;
import static io.rdmo.internal.harness.Call.put;
import static io.rdmo.internal.harness.Call.word;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.rdmo.internal.harness.Call;
import io.rdmo.internal.harness.DelayedMemory;
import io.rdmo.internal.harness.Initiator;
import io.rdmo.internal.harness.MemoryKind;
import io.rdmo.internal.harness.Rig;
import io.rdmo.internal.harness.Wiring;
import io.rdmo.internal.ops.AppendOperands;
import io.rdmo.internal.request.Progress;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What waits, and what goes on, while transfers are in flight. */
class StallsTest {
    private final Rig rig = new Rig(MemoryKind.DELAYED);
    private final DelayedMemory memory = rig.delayed();
    private final Initiator out = rig.endpoint();
    private final Initiator other = rig.endpoint();
    private final AppendOperands log = rig.log(4096);
    private final AppendOperands otherLog = rig.log(4096);

    @Test
    void recoveryForcesABatchOfWhichTheGroupOnlyRefusedTheStart() {
        for (long seed = 1; seed <= 16; seed++) {
            Rig forced = new Rig(MemoryKind.DELAYED, Durability.POWER_LOSS, seed * 7919, Wiring.DIRECT);
            Initiator writer = forced.endpoint();
            int words = forced.region(8);
            forced.delayed().holdFetches(words, 0);
            writer.send(Call.add(words, 4, 1), Call.add(words, 0, 1));
            forced.crashOnceJournalled();
            forced.drain();
            assertThat(writer.applied()).isEqualTo(1);

            forced.whileDown(forced::cutPower);
            forced.restart();

            assertThat(writer.enqueued()).isEqualTo(2);
        }
    }

    @Test
    void aMissHoldsOnlyTheEndpointsThatNeedThatWord() {
        Initiator second = rig.endpoint();
        memory.holdFetches(log.pointerRegion(), 0);
        out.send(append(log, "a"), append(otherLog, "late"));
        second.send(append(log, "a"));
        other.send(append(otherLog, "on,"), FLUSH, fenced(append(otherLog, "and,")), FLUSH);
        rig.drain();
        assertThat(List.of(out.applied(), second.applied(), other.applied())).containsExactly(0L, 0L, 4L);
        assertThat(memory.fetchesInFlight()).isEqualTo(1);

        memory.release();
        rig.drain();
        assertThat(rig.appended(log)).isEqualTo("aa");
        assertThat(rig.appended(otherLog)).isEqualTo("on,and,late");
    }

    @Test
    void manyFetchesAreInFlightAtOnce() {
        int tails = rig.region(800);
        for (int i = 0; i < 100; i++) {
            rig.endpoint().send(append(new AppendOperands(tails, i * 8L, log.dataRegion(), i, 1), "x"));
        }
        rig.step();
        assertThat(memory.fetchesInFlight()).isEqualTo(100);

        rig.drain();
        assertThat(rig.read(log.dataRegion(), 0, 100)).isEqualTo("x".repeat(100));
        assertThat(rig.read(tails, 0, 800)).isEqualTo(word(1).repeat(100));
    }

    @Test
    void aStalledEndpointFetchesTheWordsOfItsLaterRequestsUpToAFlush() {
        int words = rig.region(800);
        out.send(
                append(log, "a"),
                Call.add(words, 0, 1),
                Call.add(words, 8, 1),
                Call.add(words, 3, 1),
                Call.guarded(words, 16, Call.entry(words, 24, "row")),
                append(otherLog, "b"),
                FLUSH,
                Call.add(words, 32, 1));
        rig.step();
        assertThat(memory.fetchesInFlight()).isEqualTo(5);

        rig.drain();
        assertThat(rig.read(words, 0, 40)).isEqualTo(word(1) + word(1) + word(2) + "row\0\0\0\0\0" + word(1));
    }

    @Test
    void aWordThatWasFetchedAheadGivesWayToAnEarlierPayload() {
        int words = rig.region(8);
        memory.holdFetches(words, 0);
        out.send(append(log, "a"), Call.put(words, 0, word(40)), Call.add(words, 0, 2));
        rig.drain();
        assertThat(out.applied()).isEqualTo(2);

        memory.release();
        rig.drain();
        assertThat(rig.word(words, 0)).isEqualTo(42);
    }

    @Test
    void aPointerIsNeverAheadOfItsBytes() {
        List<String> seen = new ArrayList<>();
        memory.observe((_, _, _) -> seen.add(rig.appended(log) + rig.appended(otherLog)));
        for (int i = 0; i < 400; i++) {
            out.send(append(log, "abc"), append(otherLog, "d"));
            other.send(append(otherLog, "ef"));
            rig.fuse().blowAfter(i % 40);
            rig.drain();
        }
        rig.drain();

        assertThat(seen).hasSizeGreaterThan(100).noneMatch(bytes -> bytes.contains("\0"));
        assertThat(seen.getLast()).hasSize(2400);
    }

    @Test
    void aFlushIsNotAnsweredUntilItsRequestsAreDelivered() {
        memory.holdWrites();
        out.send(put(log.dataRegion(), 0, "row"), FLUSH);
        rig.drain();
        assertThat(out.applied()).isZero();

        memory.release();
        rig.drain();
        assertThat(out.applied()).isEqualTo(2);
    }

    @Test
    void aFencedRequestLandsOnlyAfterEarlierPointersHave() {
        List<Long> tailsWhenDone = new ArrayList<>();
        memory.observe((_, _, _) -> {
            if (rig.word(otherLog.dataRegion(), 0) != 0) {
                tailsWhenDone.add(rig.tail(log));
            }
        });
        out.send(append(log, "row"), fenced(put(otherLog.dataRegion(), 0, "done")));
        rig.drain();
        assertThat(tailsWhenDone).containsExactly(3L);
    }

    @Test
    void othersJoinTheGroupThatAFenceWaitsFor() {
        int table = log.dataRegion();
        out.send(put(table, 0, "a"), fenced(put(table, 1, "b")));
        other.send(put(table, 2, "c"), put(table, 3, "d"));
        rig.drain();

        assertThat(Journalled.requestsByGroup(rig)).containsExactly(3L, 1L);
        assertThat(rig.read(table, 0, 4)).isEqualTo("abcd");
    }

    @Test
    void aFetchFromBeforeAPauseDoesNotHideTheOwnersRewrite() {
        for (int round = 1; round <= 20; round++) {
            memory.holdFetches(log.pointerRegion(), 0);
            out.send(append(log, "x"));
            rig.drain();
            rig.engine().setPaused(true);
            rig.setTail(log, round * 100L);
            rig.engine().setPaused(false);
            rig.drain();
            memory.release();
            out.send(FLUSH);
            rig.drain();
            assertThat(rig.tail(log)).isEqualTo(round * 100L + 1);
        }
    }

    @Test
    void anotherEndpointsFlushesDoNotStarveAFetch() {
        assertAppendsDespite(FLUSH);
    }

    @Test
    void anotherEndpointsScattersOntoThePointerDoNotStarveAFetch() {
        assertAppendsDespite(put(log.pointerRegion(), 0, word(0)));
    }

    @Test
    void nothingMayChangeWhileAGroupIsBeingCommitted() {
        memory.holdWrites();
        out.send(append(log, "x"));
        rig.drain();

        Engine engine = rig.engine();
        assertThat(engine.isAtRest()).isFalse();
        assertThatIllegalStateException().isThrownBy(() -> engine.setPaused(true));
        assertThatIllegalStateException().isThrownBy(() -> engine.setPaused(out.id(), true));
        assertThatIllegalStateException().isThrownBy(() -> engine.setRegions(rig.view()));
        assertThatIllegalStateException().isThrownBy(() -> engine.remove(out.id()));
        assertThatIllegalStateException().isThrownBy(rig::endpoint);
    }

    @Test
    void anEndpointCannotBeServedTwice() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> rig.engine().add(out.queue(), new Progress()))
                .withMessageContaining("number 1");
    }

    private void assertAppendsDespite(Call rival) {
        out.send(append(log, "x"));
        for (int i = 0; i < 200; i++) {
            other.send(rival);
            rig.step();
        }
        assertThat(out.applied()).isEqualTo(1);
    }
}
