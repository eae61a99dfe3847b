package io.rdmo.internal.memory;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RegionTableTest {
    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4})
    void itAgreesWithAMapThatKeepsOneGenerationForEachSlot(int seed) {
        Random random = new Random(seed);
        RegionTable<Integer> table = new RegionTable<>();
        Map<Integer, Integer> bySlot = new HashMap<>();
        int[] generations =
                random.ints(40, 0, 64).map(n -> 1 + (n << random.nextInt(11))).toArray();
        for (int step = 0; step < 500; step++) {
            int generation = generations[random.nextInt(generations.length)];
            if (random.nextBoolean()) {
                table.put(generation, generation);
                bySlot.put(RegionShape.slot(generation), generation);
            } else {
                table.remove(generation);
                bySlot.remove(RegionShape.slot(generation), generation);
            }
            for (int each : generations) {
                assertThat(table.get(each)).isEqualTo(bySlot.containsValue(each) ? each : null);
            }
        }
    }
}
