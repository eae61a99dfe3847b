package io.rdmo;

import static io.rdmo.internal.memory.Layouts.I64;
import static io.rdmo.testing.Sandbox.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;

/** Counters, guards, and waiting for a word. */
class WordTest extends Fixture {
    @Test
    void aWordThatIsMisalignedOutsideOrOfAnotherTargetIsRejected() {
        String misaligned = " rejected: MISALIGNED: the word at offset 4 of table is not on a multiple of 8";
        String outside = " rejected: OUT_OF_BOUNDS: 8 bytes at offset %d lie outside table (64 bytes)";

        assertRejected(() -> out.add(table, 4, 1), Status.MISALIGNED, "add" + misaligned);
        assertRejected(() -> table.counter(4), Status.MISALIGNED, "counter" + misaligned);
        assertRejected(() -> table.guard(4), Status.MISALIGNED, "guard" + misaligned);
        assertRejected(() -> out.add(table, 64, 1), Status.OUT_OF_BOUNDS, "add" + outside.formatted(64));
        assertRejected(() -> out.add(table, -8, 1), Status.OUT_OF_BOUNDS, "add" + outside.formatted(-8));
        assertRejected(
                () -> table.guard(0).read(table, 57, new byte[8], PATIENCE),
                Status.OUT_OF_BOUNDS,
                "read" + outside.formatted(57));
        Region far = rdmo.target("far").create("table", 64);
        assertThatIllegalArgumentException().isThrownBy(() -> out.add(far, 0, 1));
        assertThatIllegalArgumentException().isThrownBy(() -> put(table, 8, "a").guard(far.guard(0)));
        assertThatIllegalArgumentException().isThrownBy(() -> out.scatter(new Scatter().guard(far.guard(0))));
        assertThat(out.sequence()).isZero();
    }

    @Test
    void aReadUnderAnOddGuardTimesOutAndSaysWhy() {
        table.bytes().set(I64, 0, 3);

        assertThatThrownBy(() -> table.guard(0).read(table, 8, new byte[8], MOMENT))
                .isInstanceOf(UnavailableException.class)
                .hasMessageContaining("for the guard at offset 0 of table to be even: ")
                .hasMessageContaining("no worker");
    }
}
