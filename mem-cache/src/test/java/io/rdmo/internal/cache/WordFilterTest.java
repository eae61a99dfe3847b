package io.rdmo.internal.cache;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WordFilterTest {
    private record Place(int generation, long word) {}

    private final WordFilter filter = new WordFilter();

    /** So few blocks share no mask. */
    @ParameterizedTest
    @ValueSource(longs = {0, (1L << 32) - 4096, Long.MAX_VALUE - 8191})
    void withinAFewBlocksItAnswersAsAPlainSetDoes(long base) {
        SplittableRandom random = new SplittableRandom(base);
        Set<Place> plain = new HashSet<>();
        for (int step = 0; step < 10_000; step++) {
            int generation = random.nextInt(1, 3);
            int length = 1 + random.nextInt(random.nextInt(8) == 0 ? 1200 : 20);
            long offset = base + random.nextInt(8192 - length);
            List<Place> words = LongStream.rangeClosed(offset / 8, (offset + length - 1) / 8)
                    .mapToObj(word -> new Place(generation, word))
                    .toList();
            assertThat(filter.mayTouch(generation, offset, length))
                    .as("step %d", step)
                    .isEqualTo(!Collections.disjoint(plain, words));
            if (random.nextInt(200) == 0) {
                filter.clear();
                plain.clear();
            } else if (random.nextInt(3) == 0) {
                filter.add(generation, offset, length);
                plain.addAll(words);
            }
        }
    }

    @Test
    void withMoreBlocksThanMasksItStillHasEveryWordAndClearsThemAll() {
        long[] offsets = new SplittableRandom(1).longs(100_000, 0, 1L << 50).toArray();
        for (long offset : offsets) {
            filter.add(1, offset, 1);
        }
        assertThat(LongStream.of(offsets).filter(offset -> !filter.mayTouch(1, offset & -8, 8)))
                .isEmpty();

        filter.clear();
        filter.add(1, 0, 1);
        assertThat(LongStream.of(offsets).filter(offset -> filter.mayTouch(1, offset, 1)))
                .isEmpty();
    }
}
