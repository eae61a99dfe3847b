package io.rdmo.internal.engine;

import static io.rdmo.internal.harness.Call.FLUSH;
import static io.rdmo.internal.harness.Call.append;
import static io.rdmo.internal.harness.Call.fenced;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.rdmo.Status;
import io.rdmo.internal.harness.Initiator;
import io.rdmo.internal.harness.MemoryKind;
import io.rdmo.internal.harness.OnBothMemories;
import io.rdmo.internal.harness.Rig;
import io.rdmo.internal.ops.AppendOperands;
import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.request.BatchLayout;
import io.rdmo.internal.request.Ledger;
import io.rdmo.internal.request.Progress;
import io.rdmo.internal.request.Refusal;
import io.rdmo.internal.request.StatusCodes;
import org.junit.jupiter.api.Test;

/** Batches that were damaged, and that an operator has told the worker to go on without. */
@OnBothMemories
class GapsTest {
    private final Rig rig;
    private final Initiator out;
    private final AppendOperands log;

    GapsTest(MemoryKind kind) {
        rig = new Rig(kind);
        out = rig.endpoint();
        log = rig.log(8);
    }

    @Test
    void theNextFlushReportsTheLostRequestsAndLaterOnesGoOn() {
        out.send(append(log, "a"));
        out.send(append(log, "b"), append(log, "c"));
        out.send(append(log, "d"));
        out.send(append(log, "e"), FLUSH);
        out.queue().lose(1, 2);
        rig.drain();

        Ledger.Entry answer = out.takeAnswer(6);
        assertThat(answer).isEqualTo(new Ledger.Entry(2, 4, 3, BatchLayout.NO_OP, Refusal.lost(2, 4), true));
        assertThat(answer.first().status()).isEqualTo(Status.MALFORMED);
        assertThat(answer.first().describe(String::valueOf))
                .isEqualTo("requests 2 to 4 were lost to damage in the queue");
        assertThat(rig.appended(log)).isEqualTo("ae");
        assertThat(out.backlogBytes()).isZero();
    }

    @Test
    void aGapBreaksALaterFence() {
        out.send(append(log, "data"));
        out.send(fenced(append(log, "done")));
        out.queue().lose(0, 1);
        rig.drain();

        assertThat(Journalled.groups(rig).getLast().runs())
                .containsExactly(new GroupRecord.Run(1, 2, 1, StatusCodes.codeOf(Status.FENCE_BROKEN)));
        assertThat(rig.tail(log)).isZero();
    }

    @Test
    void anEmptyGapLeavesTheBacklogAndRefusesNothing() {
        out.send(append(log, "a"));
        out.send();
        out.queue().lose(1, 1);
        rig.drain();

        assertThat(out.applied()).isEqualTo(1);
        assertThat(out.backlogBytes()).isZero();
        assertThat(out.unreported()).isNull();
    }

    @Test
    void whatHadRunBeforeItsBatchWasLostIsNotRefused() {
        out.send(append(log, "a"), fenced(append(log, "b")));
        while (out.applied() == 0) {
            rig.step();
        }
        out.queue().lose(0, 1);
        rig.restart();
        rig.drain();

        assertThat(out.unreported()).isEqualTo(new Ledger.Entry(2, 2, 1, BatchLayout.NO_OP, Refusal.lost(2, 2), false));
        assertThat(rig.appended(log)).isEqualTo("a");
    }

    @Test
    void aLostFlushStillLetsTheOwnerRewriteAPointer() {
        out.send(append(log, "abc"));
        out.send(FLUSH);
        out.queue().lose(1, 1);
        rig.drain();
        rig.setTail(log, 1);
        out.send(append(log, "d"));
        rig.drain();
        assertThat(rig.appended(log)).isEqualTo("ad");
    }

    @Test
    void billionsOfLostRequestsAreRefusedInOneGroup() {
        long lost = 5_000_000_000L;
        Progress progress = new Progress();
        rig.engine().add(new OneGap(lost), progress);
        rig.drain();

        assertThat(Journalled.requestsByGroup(rig)).containsExactly(lost);
        assertThat(progress.ledger.between(0, lost))
                .isEqualTo(new Ledger.Entry(1, lost, lost, BatchLayout.NO_OP, Refusal.lost(1, lost), false));
        assertThat(new long[] {progress.sequence, progress.refused, progress.volume, progress.position})
                .containsExactly(lost, lost, OneGap.VOLUME, OneGap.POSITION);
    }

    @Test
    void recoverySaysSoIfItNeedsALostRequest() {
        out.send(append(log, "a"));
        rig.crashOnceJournalled();
        out.queue().lose(0, 1);
        assertThatIllegalStateException()
                .isThrownBy(rig::drain)
                .withMessageContaining("request 1 of endpoint number 1 was lost to damage");
    }

    @Test
    void aGapCannotRunBackwards() {
        assertThatIllegalArgumentException().isThrownBy(() -> new BatchCursor().openGap(5, 3, 0, 0));
    }

    private static final class OneGap implements EndpointQueue {
        static final long VOLUME = 1L << 40;
        static final long POSITION = 7;

        private final long lastSequence;
        private boolean opened;

        OneGap(long lastSequence) {
            this.lastSequence = lastSequence;
        }

        @Override
        public long id() {
            return 2;
        }

        @Override
        public boolean next(BatchCursor cursor) {
            if (opened) {
                return false;
            }
            cursor.openGap(1, lastSequence, VOLUME, POSITION);
            opened = true;
            return true;
        }

        @Override
        public void settle(Progress progress) {}

        @Override
        public void rewind(Progress progress) {}

        @Override
        public void forceBatches() {}

        @Override
        public void forceProgress() {}
    }
}
