package io.rdmo.it.clients;

import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Region;
import io.rdmo.Target;
import io.rdmo.internal.cli.Commands;
import io.rdmo.internal.memory.Layouts;
import io.rdmo.testing.ClientSandbox;
import io.rdmo.testing.Jvm;
import io.rdmo.testing.Replays;
import io.rdmo.testing.Seeds;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Kills Python producers and their worker, while a relay cuts every connection. {@code -Drdmo.kills} sets how often. */
@Tag("storm")
class PythonStormTest {
    private static final Path SCRIPT =
            Path.of(System.getProperty("rdmo.checkout"), "it/src/test/resources/io/rdmo/it/clients/storm_producer.py");
    private static final int KILLS = Integer.getInteger("rdmo.kills", 10);
    private static final int RECORD_BYTES = 16;
    private static final int BATCH_REQUESTS = 20;

    @RegisterExtension
    final ClientSandbox sandbox = new ClientSandbox();

    @Test
    void nothingIsLostOrDoubledAndBlameNamesTheProducer() throws Exception {
        Python.require("redis");
        SplittableRandom random = new SplittableRandom(Seeds.next("PythonStormTest"));
        Target target = sandbox.open().target("default");
        Region words = target.create("words", 4096);
        Region log = target.create("log", KILLS * (8L << 20));
        Jvm worker = startWorker();
        List<Producer> producers = new ArrayList<>();
        for (String style : List.of("calls", "pipelines", "batches", "stock")) {
            producers.add(new Producer(producers.size() + 1, style, random.nextLong()));
        }

        for (int kill = 0; kill < KILLS; kill++) {
            for (Producer producer : producers) {
                producer.awaitProgress();
            }
            Thread.sleep(random.nextInt(50));
            if (kill % (producers.size() + 1) == producers.size()) {
                worker.kill();
                worker = startWorker();
            } else {
                producers.get(kill % (producers.size() + 1)).killAndRestart();
            }
        }
        for (Producer producer : producers) {
            producer.finish();
        }

        for (Producer producer : producers) {
            producer.check(words, log);
        }
        assertThat(words.counter(0))
                .isEqualTo(producers.stream()
                        .mapToLong(each -> (each.safe - each.safe / 4) * RECORD_BYTES)
                        .sum());
        worker.finish();
        Replays.assertMatch(sandbox.directory(), "default", "words", "log");
    }

    private Jvm startWorker() throws IOException {
        Jvm worker = Jvm.brief(sandbox, WorkerMain.class, "unix:" + sandbox.file("resp"));
        worker.await("ready");
        return worker;
    }

    /** One endpoint, its relay, and the process that now writes to it. */
    private final class Producer {
        private final int id;
        private final String style;
        private final CuttingRelay relay;
        private Jvm process;

        /** The last number that any process of this producer was told is enqueued. */
        private long safe;

        Producer(int id, String style, long seed) throws IOException {
            this.id = id;
            this.style = style;
            relay = sandbox.own(new CuttingRelay(sandbox.file(style), sandbox.file("resp"), seed));
            start();
        }

        private void start() throws IOException {
            process = Jvm.run(
                    sandbox,
                    Python.command(SCRIPT.toString(), sandbox.file(style).toString(), Integer.toString(id), style));
            long resumed = Long.parseLong(process.await("resumed "));
            assertThat(resumed).as("where %s resumed", style).isGreaterThanOrEqualTo(safe);
            if (style.equals("batches")) {
                assertThat(resumed % BATCH_REQUESTS)
                        .as("the requests of a torn batch")
                        .isZero();
            }
        }

        private long readSafe() throws IOException {
            List<String> lines = process.linesStarting("safe ");
            safe = lines.isEmpty() ? safe : Long.parseLong(lines.getLast().substring("safe ".length()));
            return safe;
        }

        void awaitProgress() throws IOException {
            long before = readSafe();
            eventually().until(() -> !process.isAlive() || readSafe() > before);
            assertThat(process.errors()).isEmpty();
        }

        void killAndRestart() throws IOException {
            process.kill();
            readSafe();
            start();
        }

        void finish() throws IOException, InterruptedException {
            awaitProgress();
            eventually().until(() -> !process.isAlive() || relay.cutsInMidReply() >= 10);
            process.finish();
            readSafe();
        }

        void check(Region words, Region log) {
            MemorySegment records = log.bytes().asSlice(0, words.counter(0));
            long number = 0;
            long lastOffset = -1;
            for (long offset = 0; offset < records.byteSize(); offset += RECORD_BYTES) {
                if (records.get(Layouts.I64, offset) == id) {
                    number += number % 4 == 3 ? 2 : 1;
                    assertThat(records.get(Layouts.I64, offset + 8)).as(style).isEqualTo(number);
                    lastOffset = offset;
                }
            }
            long adds = safe / 4;
            assertThat(number).as("the last append of %s", style).isEqualTo(safe % 4 == 0 ? safe - 1 : safe);
            assertThat(words.counter(8L * id)).as("the sum of %s", style).isEqualTo(2 * adds * (adds + 1));
            assertThat(Commands.run(sandbox.directory(), "blame", "log", "--offset", Long.toString(lastOffset))
                            .out())
                    .contains("memory matches the record", "append " + style + ":");
        }
    }

    /** Serves a directory, with that address for RESP, until its input ends. */
    static final class WorkerMain {
        private WorkerMain() {}

        public static void main(String[] arguments) throws IOException {
            try (Worker _ = Worker.builder().resp(arguments[1]).start(Path.of(arguments[0]))) {
                IO.println("ready");
                IO.readln();
            }
        }
    }
}
