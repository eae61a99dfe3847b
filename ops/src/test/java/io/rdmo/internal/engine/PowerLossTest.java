package io.rdmo.internal.engine;

import static io.rdmo.internal.harness.Call.FLUSH;
import static io.rdmo.internal.harness.Call.append;
import static io.rdmo.internal.harness.Call.put;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.harness.Initiator;
import io.rdmo.internal.harness.MemoryKind;
import io.rdmo.internal.harness.OnBothMemories;
import io.rdmo.internal.harness.Rig;
import io.rdmo.internal.harness.Tap;
import io.rdmo.internal.ops.AppendOperands;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The forces of a commit and the size of its group. What a power cut may then do is the simulator's to try. */
@OnBothMemories
class PowerLossTest {
    private static final List<String> COMMIT = List.of(
            "EndpointQueue.forceBatches",
            "Journal.append",
            "Journal.force",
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
    void eachStepOfACommitIsForcedBeforeTheNext() {
        out.send(append(rig.log(8), "a"));
        rig.drain();
        assertThat(steps).isEqualTo(COMMIT);
    }

    @Test
    void aRingsHeadIsOnDiskBeforeTheJournalReliesOnIt() {
        out.send(new TestRing(rig).push("a"));
        rig.drain();
        assertThat(steps)
                .startsWith(
                        "EndpointQueue.forceBatches",
                        "Memory.force",
                        "Journal.append",
                        "Journal.force",
                        "Memory.publish",
                        "Memory.force",
                        "Memory.write");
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
            if (COMMIT.contains(name)) {
                steps.add(name);
            }
            return call.call();
        }));
    }
}
