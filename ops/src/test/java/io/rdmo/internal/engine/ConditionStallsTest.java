package io.rdmo.internal.engine;

import static io.rdmo.internal.harness.Call.add;
import static io.rdmo.internal.harness.Call.entry;
import static io.rdmo.internal.harness.Call.put;
import static io.rdmo.internal.harness.Call.scatter;
import static io.rdmo.internal.harness.Call.when;
import static io.rdmo.internal.harness.Call.word;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.harness.Initiator;
import io.rdmo.internal.harness.MemoryKind;
import io.rdmo.internal.harness.Rig;
import io.rdmo.internal.request.Refusal;
import org.junit.jupiter.api.Test;

/** Conditional requests whose words are still being fetched. */
class ConditionStallsTest {
    private final Rig rig = new Rig(MemoryKind.DELAYED);
    private final Initiator out = rig.endpoint();
    private final Initiator other = rig.endpoint();
    private final int words = rig.region(64);

    @Test
    void aWordThatWasFetchedForARefusedRequestHoldsNoPayloadOff() {
        rig.delayed().holdFetches(words, 8);
        out.send(when(words, 0, 0, add(words, 8, 1)));
        rig.drain();
        assertThat(out.applied()).isZero();

        other.send(add(words, 0, 1), put(words, 8, word(7)));
        rig.drain();
        rig.delayed().release();
        other.send(add(words, 8, 1));
        rig.drain();

        assertThat(out.unreported().first()).isEqualTo(Refusal.conditionFailed(words, 0, 1, 0));
        assertThat(rig.word(words, 8)).isEqualTo(8);
    }

    @Test
    void twoRequestsThatCoverEachOthersWordsFinishThoughTheirFetchesArriveInTurn() {
        out.send(when(words, 0, 0, scatter(entry(words, 0, word(1)), entry(words, 8, word(1)))));
        other.send(when(words, 8, 0, scatter(entry(words, 8, word(2)), entry(words, 0, word(2)))));
        rig.delayed().holdFetches(words, 0);
        rig.delayed().holdFetches(words, 8);
        rig.drain();

        for (int turn = 0; turn < 10; turn++) {
            long held = turn % 2 * 8L;
            rig.delayed().release();
            rig.delayed().holdFetches(words, held);
            for (int polls = 0; polls < 64; polls++) {
                rig.delayed().poll();
            }
            rig.delayed().holdFetches(words, 8 - held);
            rig.drain();
        }

        assertThat(out.applied() + other.applied()).isPositive();
        rig.delayed().release();
        rig.drain();
        assertThat(rig.read(words, 0, 16)).isEqualTo(word(1) + word(1));
        assertThat(other.unreported().first()).isEqualTo(Refusal.conditionFailed(words, 8, 1, 0));
    }
}
