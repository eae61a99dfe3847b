package io.rdmo.it.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Scripts past their limits, in a process with a heap of 256 MiB. */
@Tag("slow")
class ScriptHeapTest extends ShellTest {
    private static final String APPEND = """
            {"op":"append","pointer":{"region":"q","offset":0},"region":"q","base":8,"text":"%s"}
            """;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {"status":     | [     | it is nested deeper than the limit of 16
            {"status":     | {"a": | it is nested deeper than the limit of 16
            {"op":"flush"} | ' '   | the line is longer than the limit of 64 Mi characters
            """)
    void aFileWithALinePastALimitIsRefusedByLineAndNothingIsEnqueued(String start, String repeated, String reason)
            throws Exception {
        String line = start + repeated.repeat((65 << 20) / repeated.length());
        Files.writeString(scratch.resolve("bad"), APPEND.formatted("bad") + line);
        Files.writeString(scratch.resolve("good"), APPEND.formatted("good"));
        shell.quietly("rdmo region create q --size 16");

        Shell.Job job = shell.start("RDMO_JAVA_OPTS=-Xmx256m rdmo send bad --endpoint e --no-wait");

        assertThat(job.expect(2).err()).contains("line 2", reason);
        shell.startWorker();
        shell.quietly("rdmo send good --endpoint e");
        assertThat(shell.quietly("rdmo read q --offset 8")).isEqualTo("good\0\0\0\0");
    }
}
