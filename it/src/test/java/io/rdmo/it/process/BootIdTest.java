package io.rdmo.it.process;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Endpoint;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.Target;
import io.rdmo.internal.cli.Commands;
import io.rdmo.testing.Jvm;
import io.rdmo.testing.Needs;
import io.rdmo.testing.WorkerSandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** LXC and systemd-nspawn mount a boot id of its own into each container. */
@Tag("slow")
class BootIdTest {
    @RegisterExtension
    final WorkerSandbox sandbox = new WorkerSandbox();

    /** Enqueues an add, and flushes it when its input ends. */
    static final class Adder {
        private Adder() {}

        public static void main(String[] arguments) {
            try (Rdmo rdmo = Rdmo.open(Path.of(arguments[0]));
                    Endpoint out = rdmo.target("default").endpoint("adder")) {
                out.add(rdmo.target("default").create("count", 8), 0, 1);
                IO.println("enqueued");
                IO.readln();
                out.flush(PATIENCE);
            }
        }
    }

    private Jvm inContainer(Class<?> main) throws IOException, InterruptedException {
        Path id = Files.writeString(Files.createTempFile(sandbox.file(""), "boot", ""), UUID.randomUUID() + "\n");
        List<String> container = List.of(
                "unshare",
                "--mount",
                "sh",
                "-c",
                "mount --bind \"$0\" /proc/sys/kernel/random/boot_id && exec \"$@\"",
                id.toString());
        Needs.requireWrapper(container, "mount namespaces");
        return Jvm.brief(sandbox, container, main);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void writersInContainersAreServedWhoeverComesFirst(boolean workerIsFirst) throws Exception {
        if (workerIsFirst) {
            sandbox.startWorker();
        }
        Jvm first = inContainer(Adder.class);
        first.await("enqueued");
        if (!workerIsFirst) {
            sandbox.startWorker();
        }

        first.finish();
        inContainer(Adder.class).finish();

        assertThat(sandbox.open().target("default").region("count").counter(0)).isEqualTo(2);
        assertThat(Commands.run(sandbox.directory(), "status").out()).doesNotContain("halted", "gap");
    }

    @Test
    void aKilledWorkersNextContainerIsNoRebootToAClientThatLivedThroughIt() throws Exception {
        Target target = sandbox.open().target("default");
        Region count = target.create("count", 8);
        Jvm worker = inContainer(WorkerMain.class);
        worker.await("ready");
        Endpoint out = target.endpoint("adder");

        for (int adds = 1; adds <= 3; adds++) {
            out.add(count, 0, 1);
            out.flush(PATIENCE);
            assertThat(count.counter(0)).isEqualTo(adds);
            worker.kill();
            worker = inContainer(WorkerMain.class);
        }
    }
}
