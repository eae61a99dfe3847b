package io.rdmo;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;

class LimitTest extends Fixture {
    private static final String TOO_MANY_BYTES =
            " rejected: TOO_LARGE: 8,388,609 bytes are more than the limit of 8,388,608";

    @Test
    void oneByteMoreIsRejected() {
        byte[] payload = new byte[8 * MIB + 1];

        assertRejected(() -> out.append(tail, payload), Status.TOO_LARGE, "append" + TOO_MANY_BYTES);
        assertRejected(() -> out.append(tail, ByteBuffer.wrap(payload)), Status.TOO_LARGE, "append" + TOO_MANY_BYTES);
        assertRejected(
                () -> put(log, 0, "a").put(log, 1, payload, 0, 8 * MIB), Status.TOO_LARGE, "scatter" + TOO_MANY_BYTES);
        assertThat(out.sequence()).isZero();
    }

    @Test
    void aSegmentLongerThanAnIntIsNotTakenForAShortOne() {
        Region huge = target.create("huge", (1L << 32) + 1);

        String why = " rejected: TOO_LARGE: 4,294,967,297 bytes are more than the limit of 8,388,608";
        assertRejected(() -> out.append(tail, huge.bytes()), Status.TOO_LARGE, "append" + why);
        assertRejected(() -> new Scatter().put(huge, 0, huge.bytes()), Status.TOO_LARGE, "scatter" + why);
    }

    @Test
    void aRegionHasFromOneByteToEightTebibytes() {
        assertThat(target.create("least", 1).size()).isEqualTo(1);
        assertThat(target.create("most", 8L << 40).path().orElseThrow()).hasSize(8L << 40);
        for (long size : new long[] {0, -1, (8L << 40) + 1, Long.MAX_VALUE}) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> target.create("odd", size))
                    .withMessage("region odd cannot have " + size + " bytes: use 1 to 8 TiB");
        }
    }
}
