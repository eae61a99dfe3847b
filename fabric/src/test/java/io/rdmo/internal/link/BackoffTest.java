package io.rdmo.internal.link;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class BackoffTest {
    @Test
    void pausesDoubleToASecondAreSpreadAndStartAgain() {
        Backoff backoff = new Backoff();
        for (long millis : new long[] {10, 20, 40, 80, 160, 320, 640}) {
            assertThat(backoff.nextNanos()).isBetween(millis * 500_000, millis * 1_000_000);
        }
        assertThat(LongStream.generate(backoff::nextNanos).limit(100).distinct())
                .hasSizeGreaterThan(50)
                .allMatch(nanos -> nanos >= 500_000_000 && nanos <= 1_000_000_000);
        backoff.reset();
        assertThat(backoff.nextNanos()).isLessThanOrEqualTo(10_000_000);
    }
}
