package io.rdmo.internal.engine;

import static io.rdmo.internal.harness.Call.add;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.harness.MemoryKind;
import io.rdmo.internal.harness.Rig;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class ManyCountersTest {
    @Test
    void offsetsOnBothSidesOf32BitsReachTheirOwnWords() {
        Rig sparse = new Rig(MemoryKind.DELAYED);
        int table = sparse.region(1L << 33);
        List<Long> offsets = List.of(0L, 1L << 31, (1L << 32) - 8, 1L << 32, (1L << 33) - 8);
        sparse.endpoint()
                .send(offsets.stream()
                        .map(offset -> add(table, offset, -1 - offset / 8))
                        .toList());
        sparse.drain();
        assertThat(offsets).allMatch(offset -> sparse.word(table, offset) == -1 - offset / 8);
    }

    @Test
    void moreCountersThanTheCacheHoldsEachTakeTheirAddsOnceThroughACrash() {
        Rig mapped = new Rig(MemoryKind.MAPPED);
        int counters = 40_000;
        int table = mapped.region(counters * 8L);
        mapped.endpoint()
                .send(LongStream.range(0, 2L * counters)
                        .mapToObj(i -> add(table, i % counters * 8, i))
                        .toList());
        mapped.fuse().blowAfter(20_000);
        mapped.drain();

        assertThat(mapped.fuse().crashes()).isEqualTo(1);
        assertThat(LongStream.range(0, counters).filter(i -> mapped.word(table, i * 8) != 2 * i + counters))
                .isEmpty();
        assertThat(Journalled.groups(mapped).stream()
                        .mapToInt(group -> group.words().size())
                        .max())
                .hasValue(32_768);
    }
}
