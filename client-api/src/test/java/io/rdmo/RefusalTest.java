package io.rdmo;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rdmo.internal.memory.RegionShape;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RefusalTest extends Fixture {
    @Test
    void whatLiesOutsideARegionIsRejectedAtOnce() {
        assertRejected(
                () -> put(table, 62, "abc"),
                Status.OUT_OF_BOUNDS,
                "scatter rejected: OUT_OF_BOUNDS: 3 bytes at offset 62 lie outside table (64 bytes)");
        assertRejected(
                () -> tails.pointer(4096, log),
                Status.OUT_OF_BOUNDS,
                "pointer rejected: OUT_OF_BOUNDS: 8 bytes at offset 4,096 lie outside tails (4,096 bytes)");
        assertRejected(
                () -> tails.pointer(0, table).slice(60, 5),
                Status.OUT_OF_BOUNDS,
                "slice rejected: OUT_OF_BOUNDS: 5 bytes at offset 60 lie outside table (64 bytes)");
    }

    @ParameterizedTest
    @ValueSource(longs = {-8, Long.MIN_VALUE, Long.MAX_VALUE, Long.MAX_VALUE - 7, 1L << 32})
    void noOffsetWrapsRoundIntoARegion(long offset) {
        List<Executable> calls = List.of(
                () -> put(table, offset, "0123456789"),
                () -> tails.pointer(offset, log),
                () -> tail.slice(offset, 16),
                () -> tail.slice(16, offset));

        for (Executable call : calls) {
            assertThat(assertThrows(RejectedException.class, call).status()).isEqualTo(Status.OUT_OF_BOUNDS);
        }
    }

    @Test
    void aMisalignedPointerAndAnUnknownRegionAreRejectedAtOnce() {
        assertRejected(
                () -> tails.pointer(4, log),
                Status.MISALIGNED,
                "pointer rejected: MISALIGNED: the word at offset 4 of tails is not on a multiple of 8");
        String unknown = "region lost rejected: UNKNOWN_REGION: target collector has no region of that name";
        assertRejected(() -> target.region("lost"), Status.UNKNOWN_REGION, unknown);
        assertRejected(() -> target.dropRegion("lost", PATIENCE), Status.UNKNOWN_REGION, unknown);
    }

    @Test
    void aRingTakesNoScatterAndNoAppend() throws IOException {
        sandbox.store().target("collector").createRegion("events", 4096, RegionShape.Kind.RING, null);
        Region ring = target.region("events");

        String why = " rejected: WRONG_KIND: region events is a ring, which only a push can write";
        assertRejected(() -> put(ring, 0, "a"), Status.WRONG_KIND, "scatter" + why);
        assertRejected(() -> ring.pointer(0, log), Status.WRONG_KIND, "pointer" + why);
        assertRejected(() -> tails.pointer(0, ring), Status.WRONG_KIND, "slice" + why);
    }

    @Test
    void aRegionOfAnotherTargetIsNeverTakenForOneOfThis() {
        Region foreign = rdmo.target("other").create("tails", 4096);
        Pointer pointer = foreign.pointer(0, foreign);
        List<Executable> calls = List.of(
                () -> out.append(pointer, bytes("a")),
                () -> out.scatter(put(foreign, 0, "a")),
                () -> put(table, 0, "a").put(foreign, 0, bytes("a")),
                () -> tails.pointer(0, foreign));

        for (Executable call : calls) {
            assertThat(assertThrows(IllegalArgumentException.class, call))
                    .hasMessage("a region of target other cannot be used with another target, collector");
        }
        assertThat(out.sequence()).isZero();
    }
}
