package io.rdmo.it.process;

import static io.rdmo.testing.Sandbox.eventually;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Pointer;
import io.rdmo.Target;
import io.rdmo.testing.Jvm;
import io.rdmo.testing.Needs;
import io.rdmo.testing.WorkerSandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** As in containers, every party is process 1, so a process id says nothing of who is alive. */
@Tag("slow")
class NamespaceTest {
    private static final List<String> UNSHARE = List.of("unshare", "--pid", "--fork", "--mount-proc", "--kill-child");
    private static final String LAUNCHER =
            Path.of(System.getProperty("rdmo.checkout"), "rdmo").toString();
    private static final int ROUND = 50_000;

    @RegisterExtension
    final WorkerSandbox sandbox = new WorkerSandbox();

    @BeforeEach
    void requireNamespaces() throws InterruptedException {
        Needs.requireWrapper(UNSHARE, "unshare, and the right to make a PID namespace");
    }

    private Jvm contain(Class<?> main, String... arguments) throws IOException {
        return Jvm.under(sandbox, UNSHARE, Jvm.CLASS_PATH, main, arguments);
    }

    private static void killProcessOne(Jvm jvm) throws IOException {
        assertThat(Files.readAllLines(Path.of("/proc/" + jvm.pid() + "/status")))
                .anyMatch(line -> line.startsWith("NSpid:") && line.endsWith("\t1"));
        jvm.kill();
    }

    @Test
    void partiesThatAreAllProcessOneAreKilledAndRestartedWithNothingLostOrRepeated() throws Exception {
        Records records = new Records(Records.tail(sandbox.open().target("collector")));
        Jvm worker = contain(WorkerMain.class, "0");
        Jvm[] producers = {contain(Producer.class, "0"), contain(Producer.class, "1")};
        long total = 0;
        for (int victim = 0; victim < producers.length; victim++) {
            worker.await("ready");
            for (Jvm producer : producers) {
                producer.await("from ");
            }
            for (Jvm producer : producers) {
                producer.tell(total + ROUND);
            }
            int watched = victim;
            long from = total;
            eventually().until(() -> records.has(watched, from + 1));
            killProcessOne(producers[victim]);
            killProcessOne(worker);
            total += ROUND;
            worker = contain(WorkerMain.class, "0");
            producers[victim] = contain(Producer.class, "" + victim);
            producers[victim].tell(total);
        }
        for (Jvm producer : producers) {
            producer.finish();
        }
        worker.finish();

        records.catchUp();
        assertThat(List.of(records.count(0), records.count(1))).containsOnly(total);
    }

    @Test
    void aSecondWorkerOrWriterIsRefusedThoughItHasTheSameProcessId() throws Exception {
        Jvm worker = contain(WorkerMain.class);
        Jvm producer = contain(Producer.class, "0");
        worker.await("ready");
        producer.await("from ");

        Jvm secondWorker = contain(WorkerMain.class);
        Jvm secondProducer = contain(Producer.class, "0");
        secondWorker.finish(1);
        secondProducer.finish(1);

        assertThat(secondWorker.errors()).contains("has a worker running (process 1)");
        assertThat(secondProducer.errors()).contains("already has a writer (process 1)");
        producer.finish();
    }

    @Test
    void theLauncherRunsAsProcessOneSeveralTimesAtOnceWithNoWarning() throws Exception {
        // It may have to build, and says so.
        Jvm.run(sandbox, List.of(LAUNCHER, "--help")).finish(0);
        Target target = sandbox.open().target("default");
        Pointer tail = target.create("tails", 8).pointer(0, target.create("log", 64));
        Path script = Files.writeString(sandbox.file("script"), """
                {"op":"append","pointer":{"region":"tails","offset":0},"region":"log","text":"ab"}
                """);

        for (int life = 0; life < 2; life++) {
            Jvm worker = launch("worker");
            eventually().until(() -> worker.errors().contains("ready") || !worker.isAlive());
            Jvm sender = launch("send", script.toString(), "--endpoint", "e");
            sender.finish(0);

            assertThat(sender.errors()).isEmpty();
            assertThat(worker.errors().lines()).singleElement().asString().contains("ready: process 1 ");
            if (life == 0) {
                worker.close();
            } else {
                worker.signal("TERM");
                worker.finish(0);
            }
        }

        assertThat(tail.bytes().toArray(JAVA_BYTE)).asString().isEqualTo("abab");
    }

    private Jvm launch(String... arguments) throws IOException {
        List<String> command = new ArrayList<>(UNSHARE);
        command.addAll(List.of(LAUNCHER, "--dir", sandbox.directory().toString()));
        command.addAll(List.of(arguments));
        return Jvm.run(sandbox, command);
    }
}
