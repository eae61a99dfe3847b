package io.rdmo.it.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class KilledSendTest extends ShellTest {
    private static final int LINES = 200_000;
    private static final String TICKET =
            "{\"op\":\"add\",\"region\":\"tickets\",\"offset\":0,\"value\":1,\"result\":true}\n";
    /** Sends the first lines through a pipe that stays open, so the send cannot end before it is killed. */
    private Shell.Job sendFirst(int lines) throws IOException {
        return shell.start("""
            mkfifo in$$
            { head -n %d tickets.jsonl; exec tail -f --pid=$$ /dev/null; } >in$$ &
            exec rdmo send --endpoint e --resume <in$$
            """.formatted(lines));
    }

    @Test
    void sendsThatAreKilledAndResumedPrintEveryResultAndAddEachLineOnce() throws Exception {
        Files.writeString(scratch.resolve("tickets.jsonl"), TICKET.repeat(LINES));
        shell.start("rdmo region create tickets --size 8").expect(0);
        shell.startWorker();
        Set<String> printed = new LinkedHashSet<>();

        for (int third = 1; third <= 2; third++) {
            Shell.Job send = sendFirst(third * LINES / 3);
            await().atMost(Shell.PATIENCE)
                    .pollInterval(Duration.ofMillis(2))
                    .until(() -> Files.size(send.outFile()) > 0);
            send.process().destroyForcibly();
            String out = send.expect(137).out();
            printed.addAll(out.substring(0, out.lastIndexOf('\n') + 1).lines().toList());
        }
        printed.addAll(shell.start("rdmo send tickets.jsonl --endpoint e --resume")
                .expect(0)
                .out()
                .lines()
                .toList());

        assertThat(printed.toArray())
                .isEqualTo(IntStream.rangeClosed(1, LINES)
                        .mapToObj(line -> "{\"line\":%d,\"sequence\":%d,\"status\":\"APPLIED\",\"value\":%d}"
                                .formatted(line, line, line - 1))
                        .toArray());
        assertThat(shell.quietly("rdmo read tickets | od -An -td8").strip()).isEqualTo("" + LINES);
    }
}
