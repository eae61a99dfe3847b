package io.rdmo.it.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.testing.Needs;
import java.nio.file.Files;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class HistoryTest extends ShellTest {
    private static final String LOG = """
            rdmo region create tails --size 8 >/dev/null
            rdmo region create log --size 1m >/dev/null
            yes '{"op":"append","pointer":{"region":"tails","offset":0},"region":"log","text":"x"}' | head -9000 >script
            rdmo send script --endpoint a >/dev/null
            """;

    /** Runs the page's console blocks as one script, whose output must be theirs but for times and processes. */
    @Test
    void theWalkThroughFindsTheBadProducer() throws Exception {
        String page = Files.readString(Shell.CHECKOUT.resolve("docs/history.md"));
        List<String> lines = Pattern.compile("```console\n(.*?)```", Pattern.DOTALL)
                .matcher(page)
                .results()
                .flatMap(block -> block.group(1).lines())
                .toList();
        StringBuilder script = new StringBuilder("exec 2>&1\n");
        StringBuilder expected = new StringBuilder();
        for (String line : lines) {
            boolean isTyped = line.startsWith("$ ") || line.startsWith("> ");
            (isTyped ? script : expected)
                    .append(line.substring(isTyped ? 2 : 0))
                    .append('\n');
        }
        shell.startWorker();

        assertThat(timeless(shell.quietly(script.toString())))
                .isEqualTo(timeless(expected.toString()))
                .containsPattern("scatter west:\\d+ WHO at WHEN; the last to write there");
    }

    private static String timeless(String text) {
        return text.replaceAll("\\d{4}-\\d\\d-\\d\\dT[\\d:.]+Z", "WHEN").replaceAll("\\(\\d+@[^)]*\\)", "WHO");
    }

    @Test
    void aClosedPipeEndsEachCommandQuietlyEvenOneThatFollows() throws Exception {
        shell.startWorker();

        assertThat(shell.quietly(LOG + """
                        { rdmo inspect --follow; echo $? >status; } | head -1
                        rdmo blame tails --offset 0 --limit 9000 | head -1
                        cat status
                        """))
                .hasLineCount(3)
                .contains("a:1 ", "memory matches")
                .endsWith("\n0\n");
    }

    @Test
    void allFourWorkOnAPlainCopyOnAReadOnlyFileSystem() throws Exception {
        Needs.requireWrapper(List.of("unshare", "-rm"), "mount namespaces");
        Shell.Job worker = shell.startWorker();
        shell.quietly(LOG);
        shell.signal("KILL", worker);

        Shell.Job job = shell.start("""
                        cp -a state copy && rm -r state
                        export RDMO_DIR=copy
                        unshare -rm sh -ec '
                          mount --bind -o ro copy copy
                          ! touch copy/probe 2>/dev/null || exit 9
                          rdmo inspect | wc -l
                          rdmo replay --verify
                          rdmo blame log --offset 77
                          rdmo export again'
                        """).expect(0);

        assertThat(job.out()).startsWith("9001\n").contains("log: memory matches", "append a:78 ");
        assertThat(scratch.resolve("again/bells")).exists();
    }
}
