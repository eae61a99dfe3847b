package io.rdmo.internal.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.List;
import org.junit.jupiter.api.Test;

class RegionShapeTest {
    @Test
    void containsAgreesWithArithmeticThatCannotOverflow() {
        long[] values = {Long.MIN_VALUE, -1, 0, 1, 8, 9, 1L << 32, Long.MAX_VALUE - 8, Long.MAX_VALUE};
        for (long size : new long[] {0, 8, 1L << 32, Long.MAX_VALUE}) {
            RegionShape region = new RegionShape(1, size, RegionShape.Kind.PLAIN);
            for (long offset : values) {
                for (long length : values) {
                    boolean inside = offset >= 0 && length >= 0 && Long.compareUnsigned(offset + length, size) <= 0;
                    assertThat(region.contains(offset, length))
                            .as("%d bytes at %d of %d", length, offset, size)
                            .isEqualTo(inside);
                }
            }
        }
    }

    @Test
    void eachKindKeepsItsCode() {
        assertThat(RegionShape.Kind.values()).extracting(RegionShape.Kind::code).containsExactly(0, 1);
        assertThat(List.of(RegionShape.Kind.of(0), RegionShape.Kind.of(1)))
                .containsExactly(RegionShape.Kind.PLAIN, RegionShape.Kind.RING);
        assertThatIllegalArgumentException().isThrownBy(() -> RegionShape.Kind.of(2));
    }
}
