package io.rdmo.internal.os;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import org.junit.jupiter.api.Test;

class TickerTest {
    private static boolean hasThread() {
        return Thread.getAllStackTraces().keySet().stream()
                .anyMatch(thread -> thread.getName().equals("rdmo-ticker"));
    }

    @Test
    void everyTickThatIsWatchedEndsAndTheThreadEndsWhenNoneIs() {
        for (int round = 0; round < 2; round++) {
            long tick = Ticker.watch();

            await().until(() -> !Ticker.isCurrent(tick));
            await().until(() -> !hasThread());
        }
        assertThat(Ticker.isCurrent(Ticker.NONE)).isFalse();
    }
}
