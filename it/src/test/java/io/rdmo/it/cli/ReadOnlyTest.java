package io.rdmo.it.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.rdmo.Endpoint;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.Target;
import io.rdmo.testing.Needs;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The commands on a read-only mount, in a namespace that ends with the test. */
@Tag("slow")
class ReadOnlyTest extends ShellTest {
    private static final String READ_ONLY = "exec unshare --mount sh -ec 'mount --bind -o ro state state; %s'";
    private static final String FINGERPRINT = "find state -type f -size -2M -exec cksum {} + | sort";

    private Path state;

    @BeforeEach
    void fillARing() throws Exception {
        Needs.requireWrapper(List.of("unshare", "--mount"), "root, and unshare");
        state = scratch.resolve("state");
        push("first");
    }

    private void push(String record) throws IOException {
        try (Worker _ = Worker.start(state);
                Rdmo rdmo = Rdmo.open(state)) {
            Target target = rdmo.target("default");
            Region ring = target.createRing("events", 4096);
            try (Endpoint out = target.endpoint("sensor")) {
                out.push(ring, record.getBytes(StandardCharsets.UTF_8));
                out.flush(Shell.PATIENCE);
            }
        }
    }

    @Test
    void everyCommandThatOnlyReadsGivesWhatItDoesWithTheRightToWriteAndChangesNothing() throws Exception {
        String commands = """
                rdmo status --json; rdmo target list; rdmo region list; rdmo read events 2>&1 | cksum
                rdmo tail events --json; rdmo inspect; rdmo replay --verify 2>&1; rdmo blame events --offset 264
                rm -rf copy; rdmo export copy --all; rdmo tail events --dir copy
                """;
        String before = shell.quietly(FINGERPRINT);

        String usual = shell.start("set -e; " + commands).expect(0).out();

        assertThat(shell.quietly(FINGERPRINT)).isEqualTo(before);
        assertThat(shell.start(READ_ONLY.formatted(commands)).expect(0).out())
                .isEqualTo(usual)
                .contains("\"text\":\"first\"")
                .doesNotContain("Read-only");
    }

    @Test
    void tailAndStatusFollowWhatAWorkerDoesThroughAnotherMount() throws Exception {
        Shell.Job tail = shell.start(READ_ONLY.formatted("exec rdmo tail events --count 2"));
        Shell.Job watch = shell.start(READ_ONLY.formatted("exec rdmo status --watch --json"));
        await().atMost(Shell.PATIENCE)
                .until(() -> !tail.out().isEmpty() && !watch.out().isEmpty());

        push("second");

        assertThat(tail.expect(0).out()).isEqualTo("first\nsecond\n");
        await().atMost(Shell.PATIENCE).until(() -> watch.out().contains("\"applied\":4"));
    }

    @Test
    void aCommandThatWritesSaysWhyItCannotAndSoDoesTheDoctor() throws Exception {
        for (String command : List.of("worker", "push events", "tail events --consume", "pause")) {
            assertThat(shell.start(READ_ONLY.formatted("rdmo " + command))
                            .expect(3)
                            .err())
                    .hasLineCount(1)
                    .contains("cannot change " + state, "Read-only file system", "mount it read-write");
        }
        assertThat(shell.start(READ_ONLY.formatted("rdmo doctor")).expect(0).out())
                .containsPattern("WARN +permissions .* is on a read-only mount");
        assertThat(shell.start(READ_ONLY.formatted("rdmo doctor --dir " + state + "/new"))
                        .expect(1)
                        .out())
                .containsPattern("FAIL +permissions .* is on a read-only mount");
    }
}
