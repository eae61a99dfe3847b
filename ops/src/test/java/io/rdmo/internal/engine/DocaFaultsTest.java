package io.rdmo.internal.engine;

import static io.rdmo.internal.harness.Call.FLUSH;
import static io.rdmo.internal.harness.Call.append;
import static io.rdmo.internal.harness.Call.entry;
import static io.rdmo.internal.harness.Call.fenced;
import static io.rdmo.internal.harness.Call.put;
import static io.rdmo.internal.harness.Call.scatter;
import static io.rdmo.internal.harness.Call.word;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Status;
import io.rdmo.internal.harness.Initiator;
import io.rdmo.internal.harness.MemoryKind;
import io.rdmo.internal.harness.OnBothMemories;
import io.rdmo.internal.harness.Rig;
import io.rdmo.internal.ops.AppendOperands;
import io.rdmo.internal.ops.OpsTable;
import io.rdmo.internal.request.Ledger;
import io.rdmo.internal.request.Refusal;
import org.junit.jupiter.api.Test;

/** Six programs that DOCA's RDMO plugin gets wrong. */
@OnBothMemories
class DocaFaultsTest {
    private final Rig rig;
    private final Initiator out;
    private final AppendOperands log;

    DocaFaultsTest(MemoryKind kind) {
        rig = new Rig(kind);
        out = rig.endpoint();
        log = rig.log(8);
    }

    @Test
    void anAppendToAnUnknownRegionFailsTheFlushAndLeavesNoHole() {
        AppendOperands unknown = new AppendOperands(log.pointerRegion(), 0, 99, 0, 8);
        out.send(append(log, "ab"), append(unknown, "xx"), append(log, "cd"), FLUSH);
        rig.drain();

        assertThat(out.takeAnswer(4))
                .isEqualTo(new Ledger.Entry(2, 2, 1, OpsTable.APPEND.code(), Refusal.unknownRegion(99), true));
        assertThat(rig.appended(log)).isEqualTo("abcd");
    }

    @Test
    void anAppendPastTheEndNeitherHangsTheNextFenceNorMovesThePointer() {
        out.send(append(log, "abcdef"), append(log, "xxx"), FLUSH);
        rig.drain();
        assertThat(out.takeAnswer(3).first().status()).isEqualTo(Status.REGION_FULL);

        out.send(fenced(append(log, "gh")), FLUSH);
        rig.drain();
        assertThat(out.takeAnswer(5)).isNull();
        assertThat(rig.appended(log)).isEqualTo("abcdefgh");
    }

    @Test
    void aPointerOutsideItsRegionIsRefused() {
        out.send(append(new AppendOperands(log.pointerRegion(), 8, log.dataRegion(), 0, 8), "x"), FLUSH);
        rig.drain();

        assertThat(out.takeAnswer(2).first())
                .isEqualTo(new Refusal(Status.OUT_OF_BOUNDS, log.pointerRegion(), 8, 8, 8));
        assertThat(rig.word(log.dataRegion(), 0)).isZero();
    }

    @Test
    void aScatterWithABadThirdEntryAppliesNone() {
        int data = log.dataRegion();
        out.send(scatter(entry(data, 0, "ab"), entry(data, 2, "cd"), entry(data, 7, "ef")), FLUSH);
        rig.drain();

        assertThat(out.takeAnswer(2).first()).isEqualTo(new Refusal(Status.OUT_OF_BOUNDS, data, 7, 2, 8));
        assertThat(rig.word(data, 0)).isZero();
    }

    @Test
    void aScatterOntoACachedPointerIsNotOverwrittenByTheCache() {
        out.send(append(log, "abcd"), put(log.pointerRegion(), 0, word(1)), FLUSH);
        rig.drain();
        assertThat(rig.tail(log)).isEqualTo(1);
    }

    @Test
    void anUnawaitedFlushThenAFencedAppendThenAnAppendLoseNothing() {
        out.send(append(log, "ab"), FLUSH);
        out.send(fenced(append(log, "cd")));
        out.send(append(log, "ef"));
        rig.drain();
        assertThat(rig.appended(log)).isEqualTo("abcdef");
    }
}
