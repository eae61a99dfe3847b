package io.rdmo.internal.cli.status;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.backend.EndpointStatus;
import java.util.List;
import org.junit.jupiter.api.Test;

class AppliedRateTest {
    @Test
    void theRateCountsNewEndpointsAndForgetsDroppedOnes() {
        AppliedRate rate = new AppliedRate();

        assertThat(rate.next(List.of(applied(1, 100), applied(2, 5000)), 0)).isEmpty();
        assertThat(rate.next(List.of(applied(1, 130), applied(3, 20)), 500_000_000))
                .hasValue(100);
    }

    private static EndpointStatus applied(long id, long sequence) {
        return new EndpointStatus.Sound("e", id, sequence, sequence, 0, 0, null, null, false, false, null, List.of());
    }
}
