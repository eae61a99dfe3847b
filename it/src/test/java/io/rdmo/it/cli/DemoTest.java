package io.rdmo.it.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class DemoTest extends ShellTest {
    private static final String DEMO = "mkdir tmp && TMPDIR=tmp exec rdmo demo";

    @Test
    void itSurvivesAKillWithRequestsInFlightAndLeavesNothingBehind() throws Exception {
        String out = shell.quietly(DEMO);

        assertThat(out)
                .hasLineCount(4)
                .contains("2,000,000 records", "exactly once", "records/s")
                .containsPattern("with [1-9][\\d,]* requests in flight");
        assertThat(scratch.resolve("tmp")).isEmptyDirectory();
        assertThat(scratch.resolve("state")).doesNotExist();
    }

    @Test
    void anInterruptEndsItsChildrenAndRemovesItsDirectory() throws Exception {
        Shell.Job demo = shell.start(DEMO);
        List<ProcessHandle> children = await().atMost(Shell.PATIENCE)
                .until(() -> demo.process().children().filter(DemoTest::isJvm).toList(), jvms -> jvms.size() == 3);

        shell.signal("INT", demo);

        assertThat(demo.expect(130).err()).isEmpty();
        assertThat(children).noneMatch(ProcessHandle::isAlive);
        assertThat(scratch.resolve("tmp")).isEmptyDirectory();
    }

    private static boolean isJvm(ProcessHandle process) {
        return process.info().command().orElse("").endsWith("/java");
    }
}
