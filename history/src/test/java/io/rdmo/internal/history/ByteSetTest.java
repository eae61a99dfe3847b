package io.rdmo.internal.history;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.Arena;
import java.util.BitSet;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ByteSetTest {
    @ParameterizedTest
    @ValueSource(ints = {1, 63, 200, ByteSet.CHUNK_BYTES, 3 * ByteSet.CHUNK_BYTES + 77})
    void itHoldsWhatAPlainBitSetDoes(int size) {
        Random random = new Random(size);
        ByteSet set = new ByteSet(size, Arena.ofAuto()::allocate);
        BitSet model = new BitSet();
        for (int step = 0, end = 0; step < 300; step++) {
            int start = random.nextInt(4) == 0 ? end : place(random, size);
            end = Math.max(
                    start, random.nextBoolean() ? place(random, size) : Math.min(size, start + random.nextInt(130)));
            boolean adds = random.nextInt(3) > 0;
            model.set(start, end, adds);
            if (adds) {
                set.add(start, end);
            } else {
                set.remove(start, end);
            }
            if (step % 3 == 0) {
                BitSet found = new BitSet();
                set.forEach(true, 0, size, range -> found.set((int) range.offset(), (int) range.end()));
                assertThat(found.equals(model))
                        .as("the same after step %d", step)
                        .isTrue();
            }
        }
    }

    /** Often at the edge of a chunk. */
    private static int place(Random random, int size) {
        int anywhere = random.nextInt(size + 1);
        return switch (random.nextInt(4)) {
            case 0 -> anywhere & -ByteSet.CHUNK_BYTES;
            case 1 -> size;
            default -> anywhere;
        };
    }
}
