package io.rdmo.internal.history.page;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RegionMapTest {
    @ParameterizedTest
    @ValueSource(longs = {100, 9000, 1L << 40})
    void howeverOftenItsCellsHaveGrownEachHasJustTheWritesThatTouchIt(long spread) {
        Random random = new Random(spread);
        List<TimelineRow> lanes = List.of(new TimelineRow("a"), new TimelineRow("b"));
        List<RegionMap.Write> all = new ArrayList<>();
        RegionMap map = new RegionMap(1);
        for (int i = 0; i < 500; i++) {
            long offset = 5 * spread + random.nextLong(-1 - spread * i / 500, 1 + spread * i / 500);
            Sample sample = new Sample(i, lanes.get(random.nextInt(2)), 1, i, 0, 0, "APPLIED", OptionalLong.empty());
            all.add(new RegionMap.Write(sample, offset, 1 + random.nextInt(40)));
            map.add(all.getLast());
        }

        assertThat(map.lastIndex() - map.firstIndex()).isLessThan(RegionMap.CELLS);
        for (long index = map.firstIndex(); index <= map.lastIndex(); index++) {
            long start = index * map.cellBytes();
            List<RegionMap.Write> touching = all.reversed().stream()
                    .filter(write ->
                            write.offset() < start + map.cellBytes() && write.offset() + write.length() > start)
                    .toList();
            RegionMap.Cell cell = map.at(index);
            assertThat(cell == null ? 0 : cell.writes).isEqualTo(touching.size());
            if (cell != null) {
                assertThat(cell.newest)
                        .containsExactlyElementsOf(
                                touching.stream().limit(RegionMap.MAX_KEPT).toList());
                assertThat(cell.isShared)
                        .isEqualTo(touching.stream()
                                        .map(write -> write.request().lane())
                                        .distinct()
                                        .count()
                                > 1);
            }
        }
    }
}
