package io.rdmo.internal.engine;

import static io.rdmo.internal.harness.Call.FLUSH;
import static io.rdmo.internal.harness.Call.add;
import static io.rdmo.internal.harness.Call.append;
import static io.rdmo.internal.harness.Call.put;
import static io.rdmo.internal.harness.Call.word;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Status;
import io.rdmo.internal.harness.Initiator;
import io.rdmo.internal.harness.MemoryKind;
import io.rdmo.internal.harness.OnBothMemories;
import io.rdmo.internal.harness.Rig;
import io.rdmo.internal.ops.AppendOperands;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;

@OnBothMemories
class AddTest {
    private final Rig rig;
    private final int counts;
    private final Initiator out;

    AddTest(MemoryKind kind) {
        rig = new Rig(kind);
        counts = rig.region(64);
        out = rig.endpoint();
    }

    @Test
    void aThousandAddsAreOneStore() {
        List<Long> stores = new ArrayList<>();
        rig.memory().observe((_, offset, _) -> stores.add(offset));
        out.send(Collections.nCopies(500, add(counts, 8, 3)));
        rig.endpoint().send(Collections.nCopies(500, add(counts, 8, -1)));
        rig.drain();
        assertThat(rig.word(counts, 8)).isEqualTo(1000);
        assertThat(stores).containsExactly(8L);
    }

    @Test
    void valuesOnBothSidesOf32BitsAddAndWrap() {
        long sum = 0;
        for (long edge : new long[] {0, Integer.MIN_VALUE, Integer.MAX_VALUE, 1L << 32, Long.MAX_VALUE}) {
            for (long value : new long[] {edge - 1, edge, edge + 1}) {
                out.send(add(counts, 8, value));
                rig.drain();
                sum += value;
                assertThat(rig.read(counts, 0, 24)).isEqualTo(word(0) + word(sum) + word(0));
            }
        }
    }

    @Test
    void aBadAddInARunIsRefusedAlone() {
        out.send(add(counts, 0, 1), add(counts, 4, 1), add(counts, 0, 2), add(counts, 64, 1), add(counts, 0, 4), FLUSH);
        rig.drain();
        assertThat(rig.read(counts, 0, 16)).isEqualTo(word(7) + word(0));
        var answer = out.takeAnswer(6);
        assertThat(List.of(answer.firstSequence(), answer.count())).containsExactly(2L, 2L);
        assertThat(answer.first().status()).isEqualTo(Status.MISALIGNED);
    }

    @Test
    void addsScattersAndAppendsOnOneWordKeepTheirOrder() {
        AppendOperands log = new AppendOperands(counts, 0, counts, 8, 56);
        out.send(
                add(counts, 0, 9),
                put(counts, 0, word(1)),
                add(counts, 0, 1),
                append(log, "ab"),
                add(counts, 0, -1),
                append(log, "c"));
        rig.drain();
        assertThat(rig.appended(log)).isEqualTo("\0\0ac");
    }

    @Test
    void theOwnerMayRewriteACounterAfterAFlushOrInAPause() {
        out.send(add(counts, 0, 5), FLUSH);
        rig.drain();
        rig.setWord(counts, 0, 100);
        out.send(add(counts, 0, 1));
        rig.drain();
        assertThat(rig.word(counts, 0)).isEqualTo(101);

        rig.engine().setPaused(true);
        rig.setWord(counts, 0, 200);
        rig.engine().setPaused(false);
        out.send(add(counts, 0, 1));
        rig.drain();
        assertThat(rig.word(counts, 0)).isEqualTo(201);
    }
}
