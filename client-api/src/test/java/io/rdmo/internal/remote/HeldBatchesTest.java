package io.rdmo.internal.remote;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.protocol.BatchFrames;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HeldBatchesTest {
    private record Batch(int number, int place, int length) {}

    @ParameterizedTest(name = "seed {0}")
    @ValueSource(ints = {0, 1, 2, 3, 4})
    void batchesComeOutInOrderAndNeverMoveOrOverlap(int seed) {
        Random random = new Random(seed);
        List<Batch> model = new ArrayList<>();
        int sent = 0;
        int wraps = 0;
        try (HeldBatches held = new HeldBatches()) {
            for (int number = 0; number < 20_000; number++) {
                int length = 64 + 8 * random.nextInt(1 << random.nextInt(18));
                int step = random.nextInt(100);
                if (step < 45 && model.stream().mapToInt(Batch::length).sum() + length <= BatchFrames.MAX_HELD_BYTES) {
                    int place = held.add(number, length);
                    assertThat(model).noneMatch(old -> old.place < place + length && place < old.place + old.length);
                    wraps += !model.isEmpty() && place < model.getLast().place ? 1 : 0;
                    held.bytes().set(JAVA_INT, place, number);
                    model.add(new Batch(number, place, length));
                } else if (step < 65 && sent < model.size()) {
                    int place = held.takeUnsent();
                    assertThat(new Batch(held.type(place), place, held.length(place)))
                            .isEqualTo(model.get(sent++));
                } else if (step < 97 && !model.isEmpty()) {
                    assertThat(held.bytes().get(JAVA_INT, held.oldest())).isEqualTo(model.removeFirst().number);
                    held.removeOldest();
                    sent = Math.max(0, sent - 1);
                } else if (step == 97) {
                    held.rewind();
                    sent = 0;
                } else if (step == 98) {
                    int limit = number - random.nextInt(20);
                    held.keepWhile(place -> held.type(place) < limit);
                    model.removeIf(batch -> batch.number >= limit);
                    sent = Math.min(sent, model.size());
                }
                assertThat(held.isEmpty()).isEqualTo(model.isEmpty());
                assertThat(held.hasUnsent()).isEqualTo(sent < model.size());
            }
        }
        assertThat(wraps).isPositive();
    }
}
