package io.rdmo.internal.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.rdmo.FabricOptions;
import io.rdmo.Rdmo;
import io.rdmo.Result;
import io.rdmo.internal.cli.base.Exit;
import io.rdmo.internal.os.Boot;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.URI;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

class ExposeTest extends ListeningTest {
    private FutureTask<Result> expose(String name, String options) {
        FutureTask<Result> command = new FutureTask<>(() -> rdmo(far("expose " + name + " " + options)));
        Thread.ofPlatform().daemon().start(command);
        await().until(() -> command.isDone() || done(far("region list")).contains("\n" + name + " "));
        assertThat(command).isNotDone();
        return command;
    }

    private void endByDropping(String name, FutureTask<Result> command) throws Exception {
        assertThat(done(far("region drop " + name))).contains("and kept", " of " + Boot.process());
        assertThat(command.get().expect(Exit.UNAVAILABLE).err())
                .isEqualTo("rdmo: region " + name + " is no longer exposed: it has been dropped\n");
    }

    @Test
    void aFileIsMadePrivateWrittenByTheWorkerAndShownWithItsHost() throws Exception {
        Path file = scratch.toRealPath().resolve("log.bin");
        done("region", "create", "tails", "--size", "8");
        FutureTask<Result> command = expose("log", "--size 6 --file " + file);

        piped(append("hello"), "send").expect(Exit.DONE);

        assertThat(file).hasContent("hello\0");
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
                .isEqualTo("rw-------");
        assertThat(bothWays("read log").out()).isEqualTo("hello\0");
        String json = "{\"name\":\"log\",\"path\":\"" + file
                + "\",\"size\":6,\"generation\":2,\"kind\":\"plain\",\"host\":\"" + Boot.process() + "\"}";
        assertThat(bothWays("region list --json").out()).contains(json);
        assertThat(bothWays("status --json").out()).contains("\"exposed\":[" + json + "]");
        assertThat(bothWays("region list").out()).contains(file + " of " + Boot.process());
        assertThat(bothWays("status").out()).contains(file + " of " + Boot.process());
        endByDropping("log", command);
    }

    @Test
    void aFileThatIsARingIsExposedAsOneWithItsRecords() throws Exception {
        Path file = scratch.resolve("events.ring");
        FutureTask<Result> first = expose("events", "--ring --size 1k --file " + file);
        piped("one\n", far("push events --endpoint door")).expect(Exit.DONE);
        endByDropping("events", first);

        FutureTask<Result> second = expose("events", "--file " + file);
        piped("two\n", far("push events --endpoint door")).expect(Exit.DONE);

        assertThat(bothWays("status --json").out()).contains("{\"name\":\"events\",\"held_bytes\":32,");
        assertThat(bothWays("tail events --json").out()).hasLineCount(2).contains("\"endpoint\":\"door\"");
        assertThat(done(far("tail events --consume"))).isEqualTo("one\ntwo\n");
        assertThat(done(far("tail events"))).isEmpty();
        endByDropping("events", second);
    }

    @Test
    void memoryThatIsOutOfReachIsListedAndItsReadersAreToldWhatToDo() throws IOException {
        try (Arena arena = Arena.ofShared();
                Rdmo rdmo = Rdmo.connect(address, FabricOptions.defaults())) {
            rdmo.target("default").exposeRing("events", arena.allocate(1024, 8));
        }

        assertThat(bothWays("region list --json").out()).contains("\"path\":null", "\"host\":\"" + Boot.process());
        assertThat(done("status", "--json")).contains("\"rings\":[],\"exposed\":[{\"name\":\"events\"");
        assertThat(rdmo("read", "events").expect(Exit.BAD_INPUT).err()).contains("read it with --worker");
        assertThat(rdmo(far("read events")).expect(Exit.UNAVAILABLE).err()).contains("is not exposed");
        assertThat(rdmo("tail", "events").expect(Exit.BAD_INPUT).err()).contains("watch it with --worker");
        assertThat(rdmo(far("tail events")).expect(Exit.UNAVAILABLE).err()).contains("is not exposed");
        assertThat(rdmo("tail", "events", "--consume").expect(Exit.BAD_INPUT).err())
                .contains("consume it with --worker");
        assertThat(rdmo("reader", "create", "events", "a")
                        .expect(Exit.BAD_INPUT)
                        .err())
                .contains("through the worker's address");
        for (String command : List.of("tail events --consume", "reader create events a")) {
            assertThat(rdmo(far(command)).expect(Exit.UNAVAILABLE).err()).contains("is not exposed");
        }
    }

    @Test
    void theMetricsHaveTheReadersOfAnExposedRingOnTheWorkersHost() throws Exception {
        stopWorker();
        Worker worker = startWorker(
                Worker.builder().listen("127.0.0.1:0", FabricOptions.defaults()).http("127.0.0.1:0"));
        address = worker.address().orElseThrow();
        FutureTask<Result> command = expose("events", "--ring --size 512 --file " + scratch.resolve("events.ring"));
        done(far("reader create events a"));
        piped("one\n".repeat(17), far("push events --endpoint door --no-wait")).expect(Exit.DONE);

        URL metrics = URI.create("http://" + worker.httpAddress().orElseThrow() + "/metrics")
                .toURL();
        await().untilAsserted(() -> {
            try (InputStream page = metrics.openStream()) {
                assertThat(new String(page.readAllBytes(), StandardCharsets.UTF_8))
                        .contains(
                                "rdmo_ring_fill_ratio{ring=\"events\",target=\"default\"} 1.0",
                                "rdmo_reader_lag_bytes{reader=\"a\",ring=\"events\",target=\"default\"} 256.0",
                                "rdmo_reader_blocking{reader=\"a\",ring=\"events\",target=\"default\"} 1.0");
            }
        });
        done(far("tail events --consume --reader a --follow --count 17"));
        endByDropping("events", command);
    }

    @Test
    void namedReadersOutlastOneExposureOfTheirFileOrTheirMemory() throws Exception {
        Path file = scratch.resolve("events.ring");
        FutureTask<Result> first = expose("events", "--ring --size 1k --file " + file);
        done(far("reader create events a"));
        piped("one\n", far("push events --endpoint door")).expect(Exit.DONE);
        endByDropping("events", first);

        FutureTask<Result> second = expose("events", "--size 1k --file " + file);

        assertThat(bothWays("status --json").out()).contains("{\"name\":\"a\",\"position\":0,\"lag_bytes\":16,");
        assertThat(done(far("tail events --consume --reader a"))).isEqualTo("one\n");
        endByDropping("events", second);

        try (Arena arena = Arena.ofShared()) {
            MemorySegment memory = arena.allocate(1024, 8);
            for (boolean isNew : new boolean[] {true, false}) {
                try (Rdmo rdmo = Rdmo.connect(address, FabricOptions.defaults())) {
                    assertThat(rdmo.target("default")
                                    .exposeRing("events", memory)
                                    .createReader("a"))
                            .isEqualTo(isNew);
                }
            }
        }
    }

    @Test
    void anUnfitFileIsLeftAsItIsAndMakesNoTarget() throws IOException {
        String text = "x".repeat(600);
        String file = file(text);

        assertThat(refusal("--file " + file + " --size 1k")).contains("has 600 bytes, not 1024");
        assertThat(refusal("--file " + file + " --ring")).contains("holds something other than a ring");
        assertThat(refusal("--file " + file("x") + " --ring")).contains("is 1: a ring has 512 B");
        assertThat(refusal("--file " + file(""))).contains("is empty: give --size");
        assertThat(refusal("--file " + scratch.resolve("new"))).contains("does not exist: give --size");
        assertThat(refusal("--size 8 --file " + scratch)).contains("is not a regular file");
        assertThat(refusal("--size 8 --file " + scratch.resolve("no/new"))).contains("there is no directory");
        assertThat(Path.of(file)).hasContent(text);
        assertThat(directory().resolve("targets")).isEmptyDirectory();
    }

    @Test
    void aFileMadeForAnExposureThatIsRefusedIsRemoved() {
        done("region", "create", "r", "--size", "8");

        assertThat(refusal("--size 8 --file " + scratch.resolve("new"))).contains("region r");
        assertThat(scratch.resolve("new")).doesNotExist();
    }

    private String refusal(String options) {
        return rdmo(far("expose r " + options)).expect(Exit.BAD_INPUT).err();
    }
}
