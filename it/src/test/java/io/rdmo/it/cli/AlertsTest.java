package io.rdmo.it.cli;

import io.rdmo.testing.Needs;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The manual's alert rules, run by promtool on the series in {@code alerts-test.yml}. */
class AlertsTest extends ShellTest {
    @Test
    void eachRuleFiresForItsTroubleAndNoneForAHealthyOrRestartedWorker() throws Exception {
        Needs.requireWrapper(List.of("sh", "-c", "hash promtool"), "promtool");
        Files.writeString(scratch.resolve("rules.yml"), new Page("docs/monitoring.md").block("yaml", "groups:"));
        try (var cases = getClass().getResourceAsStream("alerts-test.yml")) {
            Files.copy(cases, scratch.resolve("cases.yml"));
        }

        shell.start("promtool test rules cases.yml >&2").expect(0);
    }
}
