package io.rdmo.it.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.engine.Journal;
import io.rdmo.internal.ops.AppendOperands;
import io.rdmo.internal.request.BatchLayout;
import io.rdmo.internal.request.BatchWriter;
import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.Test;

/** What the fuzzer has found in batches. */
class ForgedBatchTest {
    @Test
    void aBatchThatClaimsToKnowItsOwnRefusalsBreaksItsFenceAfterARestartToo() {
        BatchWriter batch = new BatchWriter();
        SmallTarget.append(batch, new AppendOperands(1, 0, 2, 0, 0), 4);
        batch.fence();
        SmallTarget.append(batch, new AppendOperands(1, 0, 2, 0, 64), 4);
        batch.seal(1, 0, 0, Long.MAX_VALUE, BatchLayout.NO_CHECKPOINT);
        SmallTarget first = new SmallTarget(SmallTarget.bytesOf(batch), null);
        first.run();

        Journal.Last last = new Journal.Last(MemorySegment.ofArray(first.records.getFirst()), false);
        SmallTarget restarted = new SmallTarget(SmallTarget.bytesOf(batch), last);
        restarted.run();

        assertThat(first.progress.refused).isEqualTo(2);
        assertThat(restarted.progress.refused).isEqualTo(2);
        assertThat(restarted.memory()).containsOnly(0);
    }
}
