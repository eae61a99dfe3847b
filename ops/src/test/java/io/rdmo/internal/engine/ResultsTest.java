package io.rdmo.internal.engine;

import static io.rdmo.internal.harness.Call.add;
import static io.rdmo.internal.harness.Call.append;
import static io.rdmo.internal.harness.Call.asking;
import static io.rdmo.internal.harness.Call.entry;
import static io.rdmo.internal.harness.Call.fenced;
import static io.rdmo.internal.harness.Call.guarded;
import static io.rdmo.internal.harness.Call.put;
import static io.rdmo.internal.harness.Call.when;
import static io.rdmo.internal.harness.Call.word;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Status;
import io.rdmo.internal.harness.Initiator;
import io.rdmo.internal.harness.MemoryKind;
import io.rdmo.internal.harness.OnBothMemories;
import io.rdmo.internal.harness.Rig;
import io.rdmo.internal.harness.Tap;
import io.rdmo.internal.harness.Wiring;
import io.rdmo.internal.ops.AppendOperands;
import io.rdmo.internal.request.Refusal;
import io.rdmo.internal.request.ResultTable.Answer;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

@OnBothMemories
class ResultsTest {
    private final MemoryKind memory;
    private Rig rig;
    private Initiator out;
    private int words;

    ResultsTest(MemoryKind memory) {
        this.memory = memory;
        start(Durability.PROCESS_CRASH, Wiring.DIRECT);
    }

    private void start(Durability durability, Wiring wiring) {
        rig = new Rig(memory, durability, 1, wiring);
        out = rig.endpoint();
        words = rig.region(64);
    }

    @Test
    void aRunsSlotsWrapRoundTheTable() {
        out.send(asking(16_382, add(words, 0, 5)), asking(16_383, add(words, 0, 5)), asking(0, add(words, 0, 5)));
        rig.drain();

        assertThat(List.of(answer(16_382, 1), answer(16_383, 2), answer(0, 3)))
                .containsExactly(applied(0), applied(5), applied(10));
    }

    @Test
    void everyResultIsTheSameAfterACrashAtAnyStep() {
        int step = 0;
        do {
            start(Durability.PROCESS_CRASH, Wiring.DIRECT);
            AppendOperands log = rig.log(16);
            TestRing ring = new TestRing(rig);
            out.send(
                    asking(1, add(words, 0, 7)),
                    asking(2, add(words, 0, 1)),
                    asking(3, append(log, "abc")),
                    asking(4, append(log, "def")),
                    asking(5, ring.push("p")),
                    asking(6, guarded(words, 8, entry(words, 16, "row"))),
                    asking(7, when(words, 0, 8, put(words, 0, word(9)))),
                    asking(8, when(words, 0, 8, add(words, 0, 1))));
            rig.fuse().blowAfter(step++);
            rig.drain();

            long[] values = {0, 7, 0, 3, 16, 2, 0};
            for (int i = 0; i < values.length; i++) {
                assertThat(answer(i + 1, i + 1)).as("at step %d", step).isEqualTo(applied(values[i]));
            }
            assertThat(answer(8, 8).refusal()).isEqualTo(Refusal.conditionFailed(words, 0, 9, 8));
        } while (rig.fuse().crashes() > 0);
        assertThat(step).isGreaterThan(20);
    }

    @Test
    void aRefusalInAResultBreaksFencesUntilTheWorkerIsTold() {
        out.send(asking(1, when(words, 0, 1, add(words, 8, 1))), asking(2, fenced(add(words, 8, 10))));
        rig.drain();
        assertThat(answer(2, 2).refusal()).isEqualTo(Refusal.fenceBroken(1));
        assertThat(out.unreported()).isNull();

        out.tell(2);
        out.send(fenced(add(words, 8, 100)));
        rig.drain();

        assertThat(rig.word(words, 8)).isEqualTo(100);
    }

    @Test
    void aRequestThatWasStagedAndThenLostInAGapHasNoAnswer() {
        out.send(asking(1, add(words, 0, 1)));
        rig.whileDown(() -> out.queue().lose(0, 1));
        rig.fuse().observe(() -> {
            if (answer(1, 1) != null && rig.fuse().crashes() == 0) {
                rig.fuse().blowAfter(0);
            }
        });
        rig.drain();

        assertThat(out.unreported().first().status()).isEqualTo(Status.MALFORMED);
        assertThat(rig.word(words, 0)).isZero();
        assertThat(answer(1, 1)).isNull();
    }

    @Test
    void againstPowerLossResultsAreForcedBeforeTheJournalEntryAndOnlyIfThereAreAny() {
        List<String> calls = new ArrayList<>();
        start(Durability.POWER_LOSS, new Tap((name, call) -> {
            calls.add(name);
            return call.call();
        }));

        out.send(asking(1, add(words, 0, 1)));
        rig.drain();
        out.send(add(words, 0, 1));
        rig.drain();

        assertThat(calls)
                .filteredOn(name -> name.endsWith("forceResults") || name.equals("Journal.append"))
                .containsExactly("EndpointQueue.forceResults", "Journal.append", "Journal.append");
    }

    private Answer answer(int slot, long sequence) {
        return out.queue().results().answer(slot, sequence);
    }

    private static Answer applied(long value) {
        return new Answer(value, 0, null);
    }
}
