package io.rdmo.internal.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.cli.base.Exit;
import io.rdmo.internal.cli.base.Terminal;
import java.io.ByteArrayOutputStream;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.Test;

class WatchTest extends CommandTest {
    private static final String TIME = "\\d{4}-\\d\\d-\\d\\dT[\\d:.]+Z";

    private final ByteArrayOutputStream err = new ByteArrayOutputStream();

    /** Takes a step after each report, and closes the pipe after the one that follows the last. */
    private List<String> watch(String term, String options, Callable<?>... steps) {
        List<String> reports = new ArrayList<>();
        OutputStream out = new FilterOutputStream(OutputStream.nullOutputStream()) {
            @Override
            public void write(byte[] bytes, int start, int length) throws IOException {
                if (reports.size() > steps.length) {
                    throw new IOException("Broken pipe");
                }
                reports.add(new String(bytes, start, length, UTF_8));
                try {
                    var _ = reports.size() <= steps.length ? steps[reports.size() - 1].call() : null;
                } catch (Exception e) {
                    throw new AssertionError(e);
                }
            }
        };
        Terminal terminal = new Terminal(
                InputStream.nullInputStream(),
                out,
                new PrintStream(err, true, UTF_8),
                !term.isEmpty(),
                Map.of("RDMO_DIR", directory().toString(), "TERM", term));
        assertThat(Main.run(terminal, ("status --watch --interval 10ms " + options).split(" ")))
                .as("the status, with %s", err)
                .isZero();
        return reports;
    }

    private Result enqueue() {
        return piped(append("a"), "send", "--endpoint", "e", "--no-wait").expect(Exit.DONE);
    }

    @Test
    void aPipeGetsOnePlainReportAfterAnotherUntilItIsClosed() {
        createLog("64");

        List<String> reports = watch("", "", this::enqueue);

        assertThat(reports.getFirst()).matches(TIME + "\ntarget default: no worker is running; no endpoints\n");
        assertThat(reports.getLast())
                .matches("(?s)\n" + TIME + ": 0 requests a second\n.*")
                .endsWith(done("status"));
        assertThat(err.size()).isZero();
    }

    @Test
    void jsonIsALineForEachReportEvenOnAScreen() throws IOException {
        createLog("64");
        startWorker();

        List<String> reports =
                watch("xterm", "--json", () -> piped(append("a"), "send").expect(Exit.DONE));

        assertThat(reports.getFirst())
                .matches("\\{\"target\".*,\"time\":\"" + TIME + "\",\"applied_per_second\":null}\n");
        assertThat(reports.getLast()).matches("\\{.*\"applied\":2,.*\"applied_per_second\":\\d+}\n");
    }

    @Test
    void aScreenIsRedrawnUnlessItIsDumb() {
        assertThat(watch("xterm", "", () -> done("region", "create", "r", "--size", "8")))
                .allMatch(report -> report.startsWith("\033[H") && report.endsWith("\033[J"))
                .map(report -> report.contains("does not exist"))
                .containsExactly(true, false);
        assertThat(err.size()).isZero();
        assertThat(watch("dumb", "").getFirst()).doesNotContain("\033");
    }

    @Test
    void aRemarkIsMadeOnce() {
        watch("", "", () -> null, () -> null);

        assertThat(err.toString(UTF_8)).isEqualTo("rdmo: directory " + directory() + " does not exist\n");
    }

    @Test
    void aFailureAfterTheFirstReportIsShownAndOutlasted() throws IOException {
        createLog("64");
        Path bells = directory().resolve("bells");
        byte[] sound = Files.readAllBytes(bells);

        List<String> reports =
                watch("", "--json", () -> Files.writeString(bells, "garbage"), () -> Files.write(bells, sound));

        assertThat(reports.get(1)).matches("\\{\"time\":\"" + TIME + "\",\"error\":\".*bells.*\"}\n");
        assertThat(reports.get(2)).startsWith("{\"target\"");
    }

    @Test
    void aMistakeEndsItAtOnce() {
        createLog("64");

        assertThat(rdmo("status", "--watch", "--target", "other")
                        .expect(Exit.BAD_INPUT)
                        .err())
                .contains("has default");
        assertThat(rdmo("status", "--watch", "--interval", "0")
                        .expect(Exit.BAD_INPUT)
                        .err())
                .contains("10ms or more");
        assertThat(rdmo("status", "--interval", "1s").expect(Exit.BAD_INPUT).err())
                .contains("without --watch");
    }
}
