package io.rdmo.it.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Types the commands of {@code docs/tutorial.md} into one shell, and expects the output that the page shows. */
@Tag("slow")
class TutorialTest extends ShellTest {
    private static final String PROMPT = "$ ";

    /** A worker that outlived the shell would be nobody's child, so closing the shell would not end that worker. */
    private static final String KILL_WORKER_AT_EXIT = "trap 'kill -9 $worker 2>/dev/null || true' EXIT\n";

    @Test
    void theCollectorGetsEachEventOnceThoughTheWorkerIsKilled() throws Exception {
        List<String> lines = Pattern.compile("```console\n(.*?)```", Pattern.DOTALL)
                .matcher(Files.readString(Shell.CHECKOUT.resolve("docs/tutorial.md")))
                .results()
                .flatMap(block -> block.group(1).lines())
                .toList();
        String commands = lines.stream()
                .filter(line -> line.startsWith(PROMPT))
                .map(line -> line.substring(PROMPT.length()))
                .collect(joining("\n"));
        String shown = lines.stream().filter(line -> !line.startsWith(PROMPT)).collect(joining("\n", "", "\n"));

        String printed = shell.quietly(KILL_WORKER_AT_EXIT + commands)
                .replace(scratch.toRealPath().toString(), "/home/you");

        assertThat(withoutVaryingFigures(printed))
                .isEqualTo(withoutVaryingFigures(shown))
                .contains("north 1002 MIDWAY", "north: each event once", "south: each event once");
    }

    /** Blanks the figures that depend on the moment of the kill, and the columns' widths, which follow the figures. */
    private static String withoutVaryingFigures(String output) {
        return output.replaceAll(" +", " ")
                .replaceFirst("(?m)^north 1002 \\d{3} \\d{3} [\\d.]+ KiB", "north 1002 MIDWAY")
                .replaceFirst("(?m)^events [\\d.]+ (B|KiB)", "events SOME");
    }
}
