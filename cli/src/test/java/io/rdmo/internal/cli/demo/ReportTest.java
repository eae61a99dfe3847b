package io.rdmo.internal.cli.demo;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.cli.base.Exit;
import io.rdmo.internal.cli.base.Terminal;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class ReportTest {
    @Test
    void aFailedCheckIsShownInPlaceOfTheRateAndExitsWithOne() throws IOException {
        Report.Crash crash = new Report.Crash(5, 1, Duration.ZERO);
        Report report = new Report(2, 10, 64, 4, crash, Duration.ofSeconds(1), Optional.of("row 3 is wrong"));
        ByteArrayOutputStream out = new ByteArrayOutputStream();

        int status =
                DemoCommand.show(report, new Terminal(InputStream.nullInputStream(), out, System.err, false, Map.of()));

        assertThat(status).isEqualTo(Exit.REFUSED);
        assertThat(out.toString(UTF_8)).contains("FAILED   row 3 is wrong").doesNotContain("checked", "records/s");
    }
}
