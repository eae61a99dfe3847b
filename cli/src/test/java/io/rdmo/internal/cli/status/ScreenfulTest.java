package io.rdmo.internal.cli.status;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ScreenfulTest {
    @Test
    void aReportIsWrappedAndCutToTheWindow() {
        String report = "a".repeat(25) + "\n" + "b".repeat(20) + "\nc\nd\n";

        assertThat(ReportLoop.screenful(report, new TerminalSize(5, 20)).replaceAll("\033\\[\\d?[A-Z]", ""))
                .isEqualTo("a".repeat(20) + "\naaaaa\n" + "b".repeat(20) + "\n... and 2 more lines\n");
        assertThat(ReportLoop.screenful(report, new TerminalSize(6, 20)))
                .contains("d\n")
                .doesNotContain("more");
    }
}
