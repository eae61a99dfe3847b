package io.rdmo.it.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.util.Iterator;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Runs every block of {@code docs/backup.md} in turn, and starts and stops the worker where its text says to. */
@Tag("slow")
class BackupTest extends ShellTest {
    private static final String COUNTER = "rdmo read hits | od -An -td8";

    private Iterator<String> blocks;

    /** Runs the next block and then some more lines, and returns the last line of their output. */
    private String runBlock(String more) throws IOException, InterruptedException {
        String out = shell.start("set -e\n" + blocks.next() + more).expect(0).out();
        return out.lines().reduce("", (_, last) -> last).strip();
    }

    private void stop(Shell.Job worker) throws IOException, InterruptedException {
        shell.signal("TERM", worker);
        worker.expect(0);
    }

    @Test
    void aBackupIsRestoredAndMovedWithEachRequestCountedOnce() throws Exception {
        blocks = Pattern.compile("```sh\n(.*?)```", Pattern.DOTALL)
                .matcher(Files.readString(Shell.CHECKOUT.resolve("docs/backup.md")))
                .results()
                .map(block -> block.group(1))
                .iterator();
        Shell.Job worker = shell.startWorker();

        runBlock("");
        assertThat(runBlock("")).as("the backup's check").contains("hits: memory matches");
        assertThat(runBlock(COUNTER)).as("after more requests").isEqualTo("5");
        stop(worker);

        assertThat(runBlock(COUNTER)).as("restored").isEqualTo("3");
        worker = shell.startWorker();
        assertThat(runBlock("")).as("after the producer has resumed").isEqualTo("5");

        String resend = "rdmo send hits.jsonl --endpoint web --resume\n";
        assertThat(runBlock(COUNTER)).as("one target restored").isEqualTo("3");
        shell.start(resend).expect(0);
        stop(worker);

        assertThat(runBlock(COUNTER)).as("moved").isEqualTo("5");
        shell.start("exec rdmo worker --dir moved").awaitLog("ready");
        assertThat(shell.start("set -e; export RDMO_DIR=moved\n" + resend + COUNTER)
                        .expect(0)
                        .out())
                .endsWith(" 5\n");
        assertThat(blocks).isExhausted();
    }
}
