package io.rdmo.internal.engine;

import static io.rdmo.internal.harness.Call.FLUSH;
import static io.rdmo.internal.harness.Call.append;
import static io.rdmo.internal.harness.Call.put;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

import io.rdmo.internal.harness.Call;
import io.rdmo.internal.harness.Initiator;
import io.rdmo.internal.harness.MemoryKind;
import io.rdmo.internal.harness.OnBothMemories;
import io.rdmo.internal.harness.Rig;
import io.rdmo.internal.harness.Tap;
import io.rdmo.internal.ops.AppendOperands;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The forces of a commit and the size of its group. What a power cut may then do is the simulator's to try. */
@OnBothMemories
class PowerLossTest {
    private static final String FORCE_RANGE = "Memory.forceRange";

    private static final List<String> DEFERRED = List.of(
            "Journal.append",
            "Journal.markDeferred",
            "Journal.forceAlongWith",
            "EndpointQueue.forceBatches",
            "Memory.write",
            "Memory.publish",
            "Journal.markPublished",
            "EndpointQueue.settle");

    private static final List<String> SYNC_POINT = List.of(
            "Memory.force", "Memory.force", "EndpointQueue.forceProgress", "Journal.force", "Journal.markSyncPoint");

    private static final List<String> COMMIT = List.of(
            "Journal.append",
            "Journal.forceAlongWith",
            "EndpointQueue.forceBatches",
            "Memory.write",
            "Memory.force",
            "Memory.publish",
            "Memory.force",
            "Journal.markPublished",
            "Journal.force",
            "EndpointQueue.settle",
            "EndpointQueue.forceProgress");

    private final MemoryKind kind;
    private final List<String> steps = new ArrayList<>();
    private final Rig rig;
    private final Initiator out;

    PowerLossTest(MemoryKind kind) {
        this.kind = kind;
        rig = tappedRig(Durability.POWER_LOSS);
        out = rig.endpoint();
    }

    @Test
    void aGroupIsAnsweredAfterOneRoundOfForcesAndTheRestWaitsForASyncPoint() {
        AppendOperands log = rig.log(8);
        for (String payload : List.of("a", "b")) {
            steps.clear();
            out.send(append(log, payload), FLUSH);
            rig.drain();
            assertThat(steps).isEqualTo(DEFERRED);
        }
        steps.clear();

        rig.engine().makeSyncPoint();
        rig.engine().makeSyncPoint();

        assertThat(steps).isEqualTo(SYNC_POINT);
    }

    @Test
    void inARegionThatCannotWaitEachStepIsForcedBeforeTheNextAndASyncPointComesFirst() {
        AppendOperands chosen = rig.log(8);
        rig.memory().forceInEachGroup(chosen.dataRegion());
        out.send(append(rig.log(8), "a"));
        rig.drain();
        steps.clear();
        out.send(append(chosen, "a"));

        rig.drain();

        assertThat(steps)
                .isEqualTo(Stream.concat(SYNC_POINT.stream(), COMMIT.stream()).toList());
    }

    @Test
    void aRingIsForcedAfterItsRecordsAndAfterItsTailAndAllElseWaitsForASyncPoint() {
        TestRing ring = new TestRing(rig);
        out.send(ring.push("a"), FLUSH);

        rig.drain();

        assertThat(steps)
                .containsExactly(
                        "Journal.append",
                        "Journal.markDeferred",
                        "Journal.forceAlongWith",
                        "EndpointQueue.forceBatches",
                        "Memory.publish",
                        "Memory.write",
                        FORCE_RANGE,
                        "Memory.publish",
                        "Memory.publish",
                        FORCE_RANGE,
                        "Journal.markPublished",
                        "EndpointQueue.settle");
    }

    @Test
    void answeredRecordsAreReadableBeforeTheRedoWhichLeavesTheirRingAlone() {
        TestRing ring = new TestRing(rig);
        AppendOperands log = rig.log(8);
        for (String payload : List.of("a", "b", "c")) {
            out.send(ring.push(payload), append(log, payload), FLUSH);
            rig.drain();
        }
        long tail = ring.tail();

        rig.whileDown(rig::cutPower);
        rig.restart();
        assertThat(rig.journal().owesRedo()).isTrue();
        assertThat(ring.take(3)).containsExactly("1:a", "1:b", "1:c");
        rig.memory().observe((_, _, _) -> assertThat(ring.tail()).isEqualTo(tail));
        rig.drain();

        assertThat(rig.appended(log)).isEqualTo("abc");
        assertThat(ring.takeAll()).isEmpty();
    }

    @Test
    void pushesToAChosenFileThatAlternateWithFlushesMakeNoSyncPoints() {
        TestRing ring = new TestRing(rig);
        rig.memory().forceInEachGroup(ring.generation);
        for (Call call : List.of(ring.push("a"), FLUSH, ring.push("b"), FLUSH)) {
            out.send(call);
            rig.drain();
        }

        assertThat(Journalled.requestsByGroup(rig)).hasSize(4);
        assertThat(steps).doesNotContain("Journal.markDeferred");
    }

    @Test
    void aRedoKeepsAnOwnersRewriteThatALaterRequestHasUsed() {
        AppendOperands log = rig.log(8);
        out.send(append(log, "abcd"), FLUSH);
        rig.drain();
        rig.setTail(log, 1);
        out.send(append(log, "X"), FLUSH);
        rig.drain();

        rig.whileDown(rig::cutPower);
        rig.restart();
        assertThat(rig.journal().recordsToRedo()).hasSize(2);
        rig.drain();

        assertThat(rig.appended(log)).isEqualTo("aX");
        assertThat(rig.journal().owesRedo()).isFalse();
    }

    @Test
    void aRingsHeadIsOnDiskBeforeTheJournalReliesOnIt() {
        TestRing ring = new TestRing(rig);
        String half = "a".repeat(TestRing.LARGEST);
        out.send(ring.push(half), ring.push(half));
        rig.drain();
        assertThat(steps).as("a first lap relies on no release").startsWith("Journal.append");
        assertThat(ring.take(2)).hasSize(2);
        steps.clear();

        out.send(ring.push("a"));
        rig.engine().lookForRoom();
        rig.drain();

        assertThat(steps)
                .startsWith(
                        "Memory.force",
                        "Journal.append",
                        "Journal.markDeferred",
                        "Journal.forceAlongWith",
                        "EndpointQueue.forceBatches",
                        "Memory.publish",
                        "Memory.write");
    }

    @Test
    void aRingsHeadIsNotForcedAgainForSpaceThatItHadReleased() {
        TestRing ring = new TestRing(rig);
        String half = "a".repeat(TestRing.LARGEST);
        out.send(ring.push(half), ring.push(half), ring.push("a"));
        rig.drain();
        assertThat(ring.take(2)).hasSize(2);
        rig.engine().lookForRoom();
        rig.drain();
        steps.clear();

        out.send(ring.push("b"));
        rig.drain();
        assertThat(steps).startsWith("Journal.append");

        rig.whileDown(rig::cutPower);
        rig.restart();
        assertThat(ring.takeAll()).containsExactly("1:a", "1:b");
    }

    @Test
    void byDefaultNothingIsForced() {
        Rig unforced = tappedRig(Durability.PROCESS_CRASH);
        unforced.endpoint().send(append(unforced.log(8), "a"));
        unforced.drain();
        assertThat(steps)
                .isEqualTo(
                        COMMIT.stream().filter(step -> !step.contains("force")).toList());
    }

    @Test
    void recoveryForcesARecordThatItFindsBeforeItWrites() {
        out.send(append(rig.log(8), "a"));
        rig.crashOnceJournalled();
        steps.clear();
        rig.drain();
        assertThat(steps)
                .isEqualTo(COMMIT.stream()
                        .filter(step -> !step.equals("Journal.append"))
                        .toList());
    }

    @Test
    void recoveryForcesAMarkThatItFindsBeforeItAnswers() {
        out.send(FLUSH);
        rig.drain();
        steps.clear();
        rig.restart();
        assertThat(steps).containsExactly("Journal.force", "EndpointQueue.settle", "EndpointQueue.forceProgress");
    }

    @Test
    void aFlushWaitsForAllElseThatIsReady() {
        AppendOperands log = rig.log(4L * Lane.TURN_BYTES);
        Initiator busy = rig.endpoint();
        for (int i = 0; i < 4; i++) {
            out.send(FLUSH);
            busy.send(put(log.dataRegion(), 0, "x".repeat(Lane.TURN_BYTES)));
        }
        rig.drain();
        assertThat(Journalled.requestsByGroup(rig)).containsExactly(8L);
    }

    @Test
    void flushesThatComeDuringADelayShareTheGroup() {
        Initiator late = rig.endpoint();
        List<Integer> seen = new ArrayList<>();
        out.send(FLUSH);

        rig.engine().work(flushes -> {
            seen.add(flushes);
            if (flushes < 3) {
                (flushes == 1 ? late : out).send(FLUSH);
            }
            return flushes < 3;
        });

        rig.drain();
        assertThat(seen).containsExactly(1, 2, 3);
        assertThat(Journalled.requestsByGroup(rig)).containsExactly(3L);
    }

    @Test
    void aGroupIsNotDelayedIfItHasNoFlushOrAFenceWaitsForIt() {
        AppendOperands log = rig.log(8);
        CommitDelay never = _ -> fail("delayed");
        out.send(put(log.dataRegion(), 0, "a"));
        rig.engine().work(never);
        rig.drain();
        out.send(FLUSH, new Call.Fenced(put(log.dataRegion(), 1, "b")));
        rig.engine().work(never);
        rig.drain();

        assertThat(Journalled.requestsByGroup(rig)).containsExactly(1L, 1L, 1L);
    }

    @Test
    void aGroupHoldsSixteenMebibytes() {
        int table = rig.region(1 << 20);
        for (int i = 0; i < 17; i++) {
            out.send(put(table, 0, "x".repeat(1 << 20)));
        }
        rig.drain();
        assertThat(Journalled.requestsByGroup(rig)).containsExactly(16L, 1L);
    }

    private Rig tappedRig(Durability durability) {
        return new Rig(kind, durability, 1, new Tap((name, call) -> {
            if (COMMIT.contains(name)
                    || DEFERRED.contains(name)
                    || SYNC_POINT.contains(name)
                    || name.equals(FORCE_RANGE)) {
                steps.add(name);
            }
            return call.call();
        }));
    }
}
