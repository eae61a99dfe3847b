package io.rdmo.internal.worker;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class PacerTest {
    private final Pacer pacer = new Pacer();

    private void stream(int groups, long bytes) {
        for (int i = 0; i < groups; i++) {
            pacer.committed(bytes, false);
        }
    }

    @Test
    void onlyAHeavyStreamIsWorthASleep() {
        stream(100_000, 128);
        assertThat(pacer.wantsSleep()).isFalse();

        stream(100, 64 << 10);
        assertThat(pacer.wantsSleep()).isTrue();
    }

    @Test
    void aHeavyStreamStaysHeavyThroughAnOccasionalLightGroupButNotThroughATrickle() {
        for (int batch = 0; batch < 100; batch++) {
            stream(50, 5000);
            stream(1, 48);
        }
        assertThat(pacer.wantsSleep()).isTrue();

        stream(50, 48);
        assertThat(pacer.wantsSleep()).isFalse();
    }

    @Test
    void aFullGroupIsFollowedAtOnce() {
        stream(100, 64 << 10);

        pacer.committed(1 << 20, true);

        assertThat(pacer.isPausing()).isFalse();
        assertThat(pacer.wantsSleep()).isFalse();
    }

    @Test
    void aFlushEndsThePacingUntilTheStreamHasRunForAWhileAgain() {
        stream(100, 64 << 10);

        pacer.committed(0, false);
        stream(10, 64 << 10);

        assertThat(pacer.isPausing()).isFalse();
        assertThat(pacer.wantsSleep()).isFalse();
    }
}
