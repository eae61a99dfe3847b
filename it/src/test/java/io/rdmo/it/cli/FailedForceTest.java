package io.rdmo.it.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.store.Hold;
import io.rdmo.testing.Needs;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** One force fails and every later one succeeds, as on Linux, which reports a lost write once. */
@Tag("slow")
class FailedForceTest extends ShellTest {
    private static final String ADD =
            "echo '{\"op\":\"add\",\"region\":\"count\",\"offset\":0,\"value\":1}' | rdmo send --endpoint adder";

    @BeforeEach
    void enqueueAnAdd() throws IOException, InterruptedException {
        Needs.requireWrapper(List.of("strace", "-o", "/dev/null"), "strace");
        shell.start("rdmo region create count --size 8 && " + ADD + " --no-wait")
                .expect(0);
    }

    private Shell.Job startWorker(String injection, String options) throws IOException {
        return shell.start("exec strace -f --seccomp-bpf -o /dev/null " + injection + " rdmo worker " + options)
                .awaitLog("ready");
    }

    private void stop(Shell.Job worker) throws IOException, InterruptedException {
        shell.quietly("kill " + worker.err().replaceFirst("(?s).*ready: process (\\d+).*", "$1"));
    }

    private void assertHeldUntilResumed() throws IOException, InterruptedException {
        Shell.Job next = shell.startWorker();
        assertThat(shell.start(ADD + " --timeout 200ms").expect(3).err()).contains(Hold.FAILED_FORCE.explain());
        assertThat(shell.quietly("rdmo resume >/dev/null && " + ADD + " >/dev/null && rdmo read count | od -An -td8")
                        .strip())
                .isEqualTo("3");
        shell.signal("TERM", next);
        next.expect(0);
    }

    /** The engine's thread forces the journal first, and the region second. */
    @Test
    void underSyncItHoldsTheTargetAndIsNotTriedAgain() throws IOException, InterruptedException {
        Shell.Job worker = startWorker("-e trace=msync -e inject=msync:error=EIO:when=2", "--sync")
                .awaitLog("target default is held paused: cannot force");

        stop(worker);

        worker.expect(0);
        assertHeldUntilResumed();
    }

    @Test
    void ofTheControlFileItHoldsTheTargetBeforeAnythingIsWritten() throws IOException, InterruptedException {
        Shell.Job worker = startWorker("-e trace=msync -e inject=msync:error=EIO:when=1", "");

        stop(worker);

        assertThat(worker.expect(0).err()).contains("held paused: cannot force", "default/control to disk");
        assertHeldUntilResumed();
    }

    @Test
    void atAStopItIsAnErrorAndHoldsTheTarget() throws IOException, InterruptedException {
        Shell.Job worker = startWorker(
                "-P \"$RDMO_DIR/targets/default/regions/count.1\" -e trace=fdatasync -e inject=fdatasync:error=EIO:when=1",
                "");

        stop(worker);

        assertThat(worker.expect(3).err()).contains("regions/count.1 to disk: Input/output error");
        assertHeldUntilResumed();
    }

    @Test
    void inAClientItIsNeverToldAsAChangeThatDidNotHappen() throws IOException, InterruptedException {
        for (String change : List.of("pause", "resume", "region create late --size 8", "region drop late")) {
            Shell.Job client = shell.start(
                    "strace -f --seccomp-bpf -o /dev/null -e trace=msync -e inject=msync:error=EIO:when=1 rdmo "
                            + change);

            assertThat(client.expect(3).err()).as(change).contains("is stored, but then failed");
        }
    }

    @Test
    void onTheHostOfAnExposedFileItHoldsTheTarget() throws IOException, InterruptedException {
        Shell.Job worker =
                shell.start("exec rdmo worker --sync --listen 127.0.0.1:0").awaitLog("ready");
        String address = worker.err().replaceFirst("(?s).*listens on (\\S+).*", "$1");
        shell.start("exec strace -f --seccomp-bpf -o /dev/null -e trace=msync -e inject=msync:error=EIO:when=1"
                + " env -u RDMO_DIR rdmo expose far --file far.bin --size 8 --worker " + address);
        worker.awaitLog("has region far");
        String add = ADD.replace("count", "far");

        shell.start(add + " --no-wait").expect(0);

        worker.awaitLog("cannot be forced to its disk: Input/output error");
        assertThat(shell.start(add + " --timeout 200ms").expect(3).err()).contains(Hold.FAILED_FORCE.explain());
    }
}
