package io.rdmo;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FlushAnswersTest {
    @Test
    void theWaitForRoomCountsAgainstAFlushsTimeout(@TempDir Path directory) {
        Duration day = Duration.ofDays(1);
        try (Rdmo rdmo = Rdmo.open(directory)) {
            Endpoint out = rdmo.target("collector").endpoint("sensor");
            long flush = out.startFlush();

            assertThat(assertThrows(PendingException.class, () -> out.session.flushes.await(flush, day, day.toNanos())))
                    .hasMessageStartingWith("timed out after 86400s waiting for flush 1");
        }
    }
}
