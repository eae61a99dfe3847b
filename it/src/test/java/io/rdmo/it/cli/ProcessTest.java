package io.rdmo.it.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What only a real process shows: signals, pipes, exit statuses and the launcher's heap. */
class ProcessTest extends ShellTest {
    private static final String APPEND = """
            {"op":"append","pointer":{"region":"q","offset":0},"region":"q","base":8,"text":"%s"}""";

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(strings = {"TERM", "INT"})
    void aSignalStopsTheWorkerCleanlyWithNoWarningOnTheWay(String signal) throws Exception {
        Shell.Job worker = shell.startWorker();
        shell.quietly("rdmo region create q --size 16 && echo '" + APPEND + "' | rdmo send");

        shell.signal(signal, worker);

        assertThat(worker.expect(0).out()).isEmpty();
        assertThat(worker.err().lines())
                .satisfiesExactly(
                        first -> assertThat(first)
                                .contains("ready: process " + worker.process().pid()),
                        second -> assertThat(second).endsWith("stopped"));
    }

    @Tag("slow")
    @Test
    void eachKindOfOutcomeHasItsExitStatus() throws Exception {
        String send = "echo '" + APPEND.formatted("12345") + "' | rdmo send --endpoint e";
        shell.quietly("rdmo region create q --size 16");

        assertThat(shell.start(send + " --timeout 10ms").expect(3).err()).contains("still pending");
        Shell.Job worker = shell.startWorker();
        assertThat(shell.start(send).expect(1).err()).contains("REGION_FULL");
        assertThat(shell.start("echo oops | rdmo send").expect(2).err()).contains("line 1");
        assertThat(shell.start("rdmo worker").expect(3).err())
                .contains("process " + worker.process().pid());
        assertThat(shell.quietly("rdmo read q --offset 8")).isEqualTo("12345\0\0\0");
    }

    @Test
    void aClosedPipeEndsAReadOfATebibyteQuietly() throws Exception {
        String out = shell.quietly("""
                rdmo region create big --size 1t >/dev/null
                { rdmo read big; echo $? >status; } | head -c 4
                cat status
                """);

        assertThat(out).isEqualTo("\0\0\0\0" + "0\n");
    }

    @Tag("slow")
    @Test
    void aConsumerWhosePipeClosesEndsQuietlyAndLeavesTheRest() throws Exception {
        shell.startWorker();
        String out = shell.quietly("""
                rdmo region create events --ring --size 4m >/dev/null
                seq 200000 | rdmo push events >/dev/null
                { rdmo tail events --consume --follow; echo $? >status; } | head -n 1
                cat status
                rdmo tail events --consume | awk 'END { print (NR > 150000), $0 }'
                """);

        assertThat(out).isEqualTo("1\n0\n1 200000\n");
    }

    @Tag("slow")
    @Test
    void aNamedPipeIsAStream() throws Exception {
        Shell.Job job = shell.start("""
                rdmo region create q --size 16
                mkfifo pipe
                printf '{"op":"flush"}\\noops\\n' >pipe &
                rdmo send pipe --no-wait
                """);

        assertThat(job.expect(2).err()).contains("pipe: line 2", "1 request enqueued");
    }

    @Tag("slow")
    @Test
    void theLongestFormsOfTheLargestPayloadFitTheHeapAndEndlessLinesAreRefused() throws Exception {
        String escaped = APPEND.formatted("\\u0001".repeat(8 << 20));
        String hex = APPEND.replace("text", "hex").formatted("01".repeat(8 << 20));
        Files.writeString(scratch.resolve("large"), escaped + "\n" + hex, StandardCharsets.UTF_16);
        String endless = "{ printf '%s'; yes '%s' | tr -d '\\n'; } 2>/dev/null | rdmo send --no-wait";

        assertThat(shell.quietly("rdmo region create q --size 17m && rdmo send large --no-wait"))
                .contains("2 requests enqueued");
        assertThat(shell.start(endless.formatted("{\"text\":\"", "é")).expect(2).err())
                .contains("line 1, field text: TOO_LARGE");
        assertThat(shell.start(endless.formatted("{\"status\":[", "10000,"))
                        .expect(2)
                        .err())
                .contains("line 1, field status", "the line is longer");
    }
}
