package io.rdmo.it.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** On a small file system of its own, in a mount namespace that ends with the test. */
@Tag("slow")
class FullDiskTest extends ShellTest {
    private static final String APPEND = """
            {"op":"append","pointer":{"region":"tail","offset":0},"region":"log","text":"%s"}
            """;

    @Test
    void theClientAndTheWorkerSayThatItIsFullAndGoOnWhenItIsNot() throws Exception {
        String unshare = "unshare --mount $([ \"$(id -u)\" = 0 ] || echo --map-root-user) ";
        assumeTrue(shell.start(unshare + "true").process().waitFor() == 0 || "true".equals(System.getenv("CI")));
        var records = IntStream.range(0, 300)
                .mapToObj(i -> "%05d".formatted(i).repeat(2000))
                .toList();
        Files.writeString(
                scratch.resolve("script"),
                records.stream().map(APPEND::formatted).collect(Collectors.joining()));
        Files.writeString(scratch.resolve("steps"), """
                set -e
                mkdir disk && mount -t tmpfs -o size=32m rdmo disk
                export RDMO_DIR=$PWD/disk/state
                fill() { cat /dev/zero >>disk/filler 2>/dev/null || true; }
                halted() { until rdmo status | grep 'halted: .*No space left'; do kill -0 $worker; done; }
                rdmo region create tail --size 8
                rdmo region create log --size 16m
                rdmo send script --endpoint early --no-wait

                fill
                rdmo send script --endpoint late --no-wait || echo "opening gave $?"
                rdmo worker 2>worker.log &
                worker=$!
                halted
                rm disk/filler
                rdmo send --endpoint early </dev/null

                rdmo pause
                fill
                truncate -s -2000k disk/filler
                rdmo send script --endpoint late --no-wait || echo "writing gave $?"
                fill
                rdmo resume
                halted
                rm disk/filler
                rdmo send script --endpoint late --resume
                rdmo read log --length 6000001 >memory
                kill $worker
                wait $worker
                """);

        Shell.Job job = shell.start(unshare + "sh steps").expect(0);

        assertThat(job.out()).contains("opening gave 3", "writing gave 3");
        assertThat(job.err())
                .containsPattern("cannot make .*: No space left on device")
                .containsPattern("not enqueued, from line \\d+ on: .*: No space left on device");
        assertThat(Files.readString(scratch.resolve("worker.log"))).contains("No space left on device");
        assertThat(Files.readString(scratch.resolve("memory")))
                .isEqualTo(String.join("", records).repeat(2) + "\0");
    }
}
