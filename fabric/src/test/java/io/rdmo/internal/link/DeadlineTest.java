package io.rdmo.internal.link;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import org.junit.jupiter.api.Test;

class DeadlineTest {
    private static final Duration FOREVER = ChronoUnit.FOREVER.getDuration();

    @Test
    void noTimeoutOverflows() {
        assertThat(Deadline.after(FOREVER).leftNanos()).isGreaterThan(Long.MAX_VALUE / 2);
        assertThat(Deadline.after(FOREVER.negated()).hasPassed()).isTrue();
        assertThat(Deadline.after(Duration.ZERO).hasPassed()).isTrue();
    }

    @Test
    void itCountsFromItsStart() {
        assertThat(new Deadline(System.nanoTime() - 2000, 1000).leftNanos()).isLessThanOrEqualTo(-1000);
    }

    @Test
    void aLimitCanOnlyBringItNearer() {
        Deadline day = Deadline.after(Duration.ofDays(1));
        assertThat(day.within(FOREVER)).isEqualTo(day);
        assertThat(day.within(Duration.ofHours(1)).nanos())
                .isEqualTo(Duration.ofHours(1).toNanos());
    }
}
