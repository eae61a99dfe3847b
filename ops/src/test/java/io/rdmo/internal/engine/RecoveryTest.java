package io.rdmo.internal.engine;

import static io.rdmo.internal.harness.Call.FLUSH;
import static io.rdmo.internal.harness.Call.append;
import static io.rdmo.internal.harness.Call.bytes;
import static io.rdmo.internal.harness.Call.entry;
import static io.rdmo.internal.harness.Call.fenced;
import static io.rdmo.internal.harness.Call.put;
import static io.rdmo.internal.harness.Call.scatter;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.rdmo.internal.harness.Initiator;
import io.rdmo.internal.harness.MemoryKind;
import io.rdmo.internal.harness.OnBothMemories;
import io.rdmo.internal.harness.Rig;
import io.rdmo.internal.ops.AppendOperands;
import io.rdmo.internal.ops.OpsTable;
import io.rdmo.internal.request.Ledger;
import io.rdmo.internal.request.Progress;
import io.rdmo.internal.request.Refusal;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@OnBothMemories
class RecoveryTest {
    private final Rig rig;
    private final Initiator out;
    private final AppendOperands log;

    RecoveryTest(MemoryKind kind) {
        rig = new Rig(kind);
        out = rig.endpoint();
        log = rig.log(8);
    }

    @Test
    void aGroupRunsAgainFromTheJournalsWordsWhateverMemoryHolds() {
        out.send(append(log, "ab"), append(log, "cd"));
        rig.crashOnceJournalled();
        rig.setTail(log, 4);
        rig.drain();

        assertThat(rig.appended(log)).isEqualTo("abcd");
        assertThat(Journalled.requestsByGroup(rig)).containsExactly(2L);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aPayloadOfSeveralPartsIsWholeBeforeItsPointerMoves(boolean crashes) {
        AppendOperands large = rig.log(5 << 20);
        String payload = "abcde".repeat(1 << 20);
        out.send(append(large, payload));
        if (crashes) {
            rig.crashOnceJournalled();
        }
        rig.drain();

        assertThat(payload.equals(rig.appended(large))).isTrue();
    }

    @Test
    void aWordThatIsFetchedAgainIsJournalledAgain() {
        rig.setTail(log, 8);
        out.send(append(log, "x"));
        rig.drain();
        // The owner breaks the rules here. Whichever value the engine then sees, recovery must see the same.
        rig.setTail(log, 2);
        out.send(append(log, "y"), scatter(entry(log.pointerRegion(), 0, "\0"), entry(99, 0, "")), append(log, "ab"));
        while (out.applied() < 4) {
            rig.crashOnceJournalled();
            do {
                rig.step();
            } while (!rig.engine().isAtRest());
        }
        assertThat(rig.appended(log)).isEqualTo("\0\0ab");
    }

    @Test
    void anEndpointWhoseRequestsWereAllRefusedGoesOnAfterThem() {
        out.send(put(99, 0, "x"));
        out.send();
        out.send(put(99, 1, "y"), fenced(put(99, 2, "z")), append(log, "on"));
        rig.crashOnceJournalled();
        assertThat(Journalled.requestsByGroup(rig)).containsExactly(2L);
        rig.drain();

        assertThat(out.unreported())
                .isEqualTo(new Ledger.Entry(1, 3, 3, OpsTable.SCATTER.code(), Refusal.unknownRegion(99), false));
        assertThat(out.queue().stored().refused).isEqualTo(3);
        assertThat(rig.appended(log)).isEqualTo("on");
        assertThat(out.backlogBytes()).isZero();
    }

    @Test
    void aRefusalStandsThroughRestartsUntilABatchSaysItWasTold() {
        out.send(put(99, 0, "x"), FLUSH);
        rig.crashOnceJournalled();
        rig.drain();
        rig.restart();
        out.send(append(log, "a"));
        rig.drain();
        rig.restart();
        assertThat(out.takeAnswer(2).first()).isEqualTo(Refusal.unknownRegion(99));

        out.send();
        rig.crashOnceJournalled();
        rig.drain();
        assertThat(out.queue().stored().ledger.isEmpty()).isTrue();
    }

    @Test
    void reopeningABatchForgetsNoRefusalOfItsOwn() {
        out.send(put(98, 0, "x"), FLUSH);
        rig.drain();
        out.takeAnswer(2);
        out.send(put(99, 0, "x"), FLUSH, fenced(append(log, "done")));
        rig.crashOnceJournalled();
        rig.drain();
        rig.restart();
        out.send(FLUSH);
        rig.drain();

        assertThat(out.takeAnswer(6))
                .isEqualTo(new Ledger.Entry(3, 5, 2, OpsTable.SCATTER.code(), Refusal.unknownRegion(99), true));
        assertThat(rig.tail(log)).isZero();
    }

    @Test
    void checkpointsAloneLeaveTheBacklogOnce() {
        out.send();
        out.send();
        rig.crashOnceJournalled();
        rig.drain();
        assertThat(out.backlogBytes()).isZero();

        rig.restart();
        rig.drain();
        assertThat(Journalled.requestsByGroup(rig)).containsExactly(0L);
    }

    @Test
    void recoveryWaitsForAQueueThatCannotBeReadYet() {
        out.send(put(log.dataRegion(), 0, "a"));
        out.send(put(log.dataRegion(), 1, "b"));
        rig.crashOnceJournalled();
        out.queue().setWithheld(true);
        rig.drain();
        assertThat(rig.engine().isAtRest()).isFalse();

        out.queue().setWithheld(false);
        rig.drain();
        assertThat(rig.read(log.dataRegion(), 0, 2)).isEqualTo("ab");
    }

    @Test
    void aRegionDroppedSinceIsSkippedAndTheRestIsWritten() {
        int doomed = rig.region(8);
        out.send(scatter(entry(doomed, 0, "x"), entry(log.dataRegion(), 0, "kept")));
        rig.crashOnceJournalled();
        rig.drop(doomed);
        rig.restart();
        rig.drain();

        assertThat(rig.read(log.dataRegion(), 0, 4)).isEqualTo("kept");
        assertThat(out.takeAnswer(1)).isNull();
    }

    @Test
    void aPublishedGroupIsNotWrittenAgain() {
        out.send(append(log, "abcd"), FLUSH);
        rig.drain();
        rig.setTail(log, 1);
        rig.restart();
        rig.drain();
        assertThat(rig.tail(log)).isEqualTo(1);
    }

    @Test
    void aReaderBelowAPublishedPointerNeverSeesBytesThatTheGroupCovered() {
        // With the pointer cached, the next two requests share a group.
        out.send(append(log, ""));
        rig.drain();
        out.send(put(log.dataRegion(), 0, "...."), append(log, "ab"));
        rig.crashOnceJournalled();
        // The last worker had written the whole group, and died just before its mark.
        rig.memory().store(log.dataRegion(), 0, bytes("ab.."));
        rig.setTail(log, 2);
        List<String> seen = new ArrayList<>();
        rig.memory().observe((_, _, _) -> seen.add(rig.appended(log)));
        rig.drain();

        assertThat(seen).containsOnly("ab");
    }

    @Test
    void batchesThatRecoveryPassedUnreadMayBeDeleted() {
        out.send(put(99, 0, "x"));
        out.send(put(99, 1, "y"));
        rig.crashOnceJournalled();
        rig.step();
        out.queue().deleteBefore(out.queue().stored().position);
        out.send(append(log, "on"));
        rig.drain();

        assertThat(out.queue().stored().refused).isEqualTo(2);
        assertThat(rig.appended(log)).isEqualTo("on");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aJournalThatLostItsEndMovesNoEndpointBack(boolean markIsLostToo) {
        out.send(append(log, "a"));
        rig.drain();
        out.send(append(log, "b"));
        rig.drain();
        rig.journal().loseRecord();
        if (markIsLostToo) {
            rig.journal().loseMark();
        }
        rig.restart();
        assertThat(out.applied()).isEqualTo(2);

        out.send(append(log, "c"));
        rig.drain();
        assertThat(rig.appended(log)).isEqualTo("abc");
    }

    @Test
    void aJournalThatLostAGroupOfCheckpointsGivesBackNoBacklog() {
        out.send(append(log, "a"));
        rig.drain();
        out.send();
        rig.drain();
        rig.journal().loseRecord();
        rig.restart();
        assertThat(out.backlogBytes()).isZero();
    }

    @Test
    void aGroupThatWasAnsweredIsNotWrittenAgainForALostMark() {
        out.send(append(log, "a"));
        out.send(append(log, "b"), FLUSH);
        rig.drain();
        rig.setTail(log, 1);
        rig.journal().loseMark();
        rig.restart();
        out.send(append(log, "c"));
        rig.drain();
        assertThat(rig.appended(log)).isEqualTo("ac");
    }

    @Test
    void aPausedWorkerStillFinishesTheOpenGroupAndNothingMore() {
        out.send(put(log.dataRegion(), 0, "a"), fenced(put(log.dataRegion(), 1, "b")));
        rig.crashOnceJournalled();
        Engine paused = new Engine(rig.memory(), rig.journal(), rig.view(), Durability.PROCESS_CRASH, Meter.NONE);
        paused.add(out.queue(), new Progress());
        paused.setPaused(true);
        paused.recover();
        for (int i = 0; i < 100; i++) {
            paused.work();
        }
        assertThat(rig.read(log.dataRegion(), 0, 2)).isEqualTo("a\0");
        assertThat(out.applied()).isEqualTo(1);
    }

    @Test
    void recoveryNamesAnEndpointThatItNeedsAndLacks() {
        out.send(append(log, "a"));
        rig.crashOnceJournalled();
        Engine bare = new Engine(rig.memory(), rig.journal(), rig.view(), Durability.PROCESS_CRASH, Meter.NONE);
        bare.recover();
        assertThatIllegalStateException().isThrownBy(bare::work).withMessageContaining("endpoint number 1");
    }
}
