package io.rdmo.internal.remote;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SendPacerTest {
    private static final int BATCH_BYTES = SendPacer.GATHERED_BYTES / 4;
    private static final int BURST = SendPacer.HEAVY_BYTES / BATCH_BYTES;

    private final SendPacer pacer = new SendPacer();
    private long now;

    @Test
    void aBurstGoesAtOnceAndThenEveryFourthBatchTakesTheOthersAlong() {
        assertThat(gathered(BURST, 0)).isZero();
        assertThat(gathered(40, 0)).isEqualTo(30);
    }

    @Test
    void aSlowStreamNeverGathers() {
        assertThat(gathered(100 * BURST, BATCH_BYTES * SendPacer.SLOWEST_NANOS_PER_BYTE))
                .isZero();
    }

    @Test
    void aFlushGoesAtOnceAndEndsTheStream() {
        gathered(2 * BURST, 0);

        assertThat(pacer.mayGather(64, true, now)).isFalse();
        assertThat(gathered(BURST, 0)).isZero();
    }

    @Test
    void aPauseEndsTheStreamHoweverLongItWas() {
        gathered(1000 * BURST, 0);
        now += TimeUnit.SECONDS.toNanos(1);

        assertThat(gathered(BURST, 0)).isZero();
    }

    private long gathered(int batches, long nanosApart) {
        return IntStream.range(0, batches)
                .filter(_ -> pacer.mayGather(BATCH_BYTES, false, now += nanosApart))
                .count();
    }
}
