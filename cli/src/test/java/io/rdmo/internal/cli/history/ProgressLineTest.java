package io.rdmo.internal.cli.history;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import org.junit.jupiter.api.Test;

class ProgressLineTest {
    private final ByteArrayOutputStream screen = new ByteArrayOutputStream();

    @Test
    void aLongJobGetsABarThatIsWipedAtItsEnd() {
        try (ProgressLine progress = new ProgressLine(new PrintStream(screen, true, UTF_8), true)) {
            progress.begin("reading history");
            await().until(() -> {
                progress.reach(0.42);
                return screen.toString(UTF_8).contains("42%");
            });
        }

        assertThat(screen.toString(UTF_8))
                .contains("reading history", "[===")
                .endsWith("\r\033[K")
                .doesNotContain("\n");
    }
}
