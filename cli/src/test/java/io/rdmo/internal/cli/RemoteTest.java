package io.rdmo.internal.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.rdmo.FabricOptions;
import io.rdmo.Result;
import io.rdmo.internal.cli.base.Exit;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.Hold;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class RemoteTest extends ListeningTest {
    @Test
    void aScriptIsSentResumedAndRefusedAsOnOneHost() {
        assertThat(done(far("region create tails --size 64")))
                .isEqualTo(done("region", "create", "tails", "--size", "64"));
        done(far("region create log --size 4"));

        Result stopped = piped(append("a") + "oops\n", far("send --endpoint e")).expect(Exit.BAD_INPUT);
        assertThat(stopped.err()).contains("line 2", "1 request enqueued on e, up to line 1");
        Result resumed = piped(append("a") + append("b") + append("too long"), far("send --endpoint e --resume"));

        assertThat(resumed.expect(Exit.REFUSED).out()).isEqualTo("2 requests enqueued on e: 1 refused\n");
        assertThat(resumed.err()).contains("line 3: append 3 of e refused: REGION_FULL");
        assertThat(bothWays("read log").out()).isEqualTo("ab\0\0");
    }

    @Test
    void resultsAreKeptAndPrintedWithTheirLinesAsOnOneHost() {
        createLog("32k");
        String line = appendWith("\"text\":\"a\",\"result\":true");
        piped(line.repeat(3), far("send --endpoint e --no-wait")).expect(Exit.DONE);

        Result resumed = piped(line.repeat(20_000), far("send --endpoint e --resume"));

        assertThat(resumed.expect(Exit.DONE).out())
                .hasLineCount(20_000)
                .startsWith("{\"line\":1,\"sequence\":1,\"status\":\"APPLIED\",\"value\":0}\n")
                .endsWith("{\"line\":20000,\"sequence\":20000,\"status\":\"APPLIED\",\"value\":19999}\n");
    }

    @Test
    void aSendThatDoesNotWaitReturnsWithEverythingInTheWorkersQueue() {
        createLog("8m");
        assertThat(done(far("pause"))).isEqualTo("paused target default\n");

        piped(append("x".repeat(4000)).repeat(1000), far("send --endpoint e --no-wait"))
                .expect(Exit.DONE);

        assertThat(done("status", "--json")).contains("\"enqueued\":1000,\"applied\":0,", "\"writer\":false");
        assertThat(done(far("resume"))).isEqualTo("resumed target default\n");
        piped("", far("send --endpoint e")).expect(Exit.DONE);
        assertThat(bothWays("read log --offset 3000000 --length 1000001").out())
                .isEqualTo("x".repeat(1_000_000) + "\0");
    }

    @Test
    void aSendThatLosesItsWorkerSaysWhatMayBeLostAndResumesExactly() throws IOException {
        createLog("8");
        InputStream in = losingTheWorker(append("a"), append("b"));

        Result result = run(in, false, environment(), far("send --endpoint e --no-wait --timeout 100ms"));

        assertThat(result.expect(Exit.UNAVAILABLE).out()).isEmpty();
        assertThat(result.err())
                .startsWith("rdmo: sent and not confirmed: ")
                .endsWith(" to 2 may not have been queued; go on with --endpoint e --resume\n");
        listen();
        piped(append("a") + append("b"), far("send --endpoint e --resume")).expect(Exit.DONE);
        assertThat(log()).isEqualTo("ab");
    }

    @Test
    void aPushThatLosesItsWorkerDoesNotCallItsRecordsEnqueued() {
        done(far("region create events --ring --size 1k"));
        InputStream in = losingTheWorker("first line\n", "second line\n");

        Result result = run(in, false, environment(), far("push events --endpoint e --timeout 100ms"));

        assertThat(result.expect(Exit.UNAVAILABLE).err())
                .contains("may not have been queued; line 1 was request 1, no line after 2 was sent")
                .doesNotContain("still pending");
        assertThat(done("status", "--json")).contains("\"enqueued\":1,");
    }

    /** Input whose second part comes once the worker has queued the first, and has then stopped. */
    private InputStream losingTheWorker(String first, String second) {
        InputStream late = new ByteArrayInputStream(second.getBytes(UTF_8)) {
            @Override
            public synchronized int read(byte[] into, int start, int length) {
                await().until(() -> done("status", "--json").contains("\"enqueued\":1,"));
                stopWorker();
                return super.read(into, start, length);
            }
        };
        return new SequenceInputStream(new ByteArrayInputStream(first.getBytes(UTF_8)), late);
    }

    @Test
    void theStatusAndTheListAreTheSameFromAfar() throws IOException {
        createLog("2");
        done(far("region create events --ring --size 1k"));
        done(far("region create spare --ring --size 1k"));
        piped("one\n", far("push events --endpoint door")).expect(Exit.DONE);
        piped(append("too long") + append("a"), far("send --endpoint e --no-wait"))
                .expect(Exit.DONE);
        await().until(() -> log().equals("a"));
        assertThat(done(far("pause --endpoint e"))).isEqualTo("paused endpoint e\n");
        piped(append("b"), far("send --endpoint e --no-wait")).expect(Exit.DONE);
        Files.write(directory().resolve("targets/default/endpoints/door/gaps"), new byte[100]);

        assertThat(bothWays("status --json").out())
                .contains(
                        "\"enqueued\":3,\"applied\":2,",
                        "\"status\":\"REGION_FULL\"",
                        "\"paused\":true",
                        "\"held_bytes\":16")
                .contains("{\"name\":\"door\",\"error\":");
        assertThat(bothWays("status").out()).contains("a worker is running", "1 standing");
        assertThat(bothWays("region list --json").out()).hasLineCount(4).doesNotContain("host");
        assertThat(bothWays("region list").out()).hasLineCount(5);
    }

    @Test
    void pausesAndDropsReachTheWorker() {
        createLog("8");
        done(far("pause"));
        piped(append("a"), far("send --endpoint e --no-wait")).expect(Exit.DONE);

        assertThat(bothWays("resume --endpoint e").err()).contains("target default is still paused");
        assertThat(piped("", far("send --timeout 10ms"))
                        .expect(Exit.UNAVAILABLE)
                        .err())
                .contains("this will wait: the target is paused", "enqueued and still pending");
        bothWays("endpoint drop e").expect(Exit.BAD_INPUT);
        assertThat(done(far("endpoint drop e --force"))).isEqualTo("dropped endpoint e\n");
        assertThat(done(far("region drop log"))).isEqualTo("dropped region log\n");
        assertThat(bothWays("pause --endpoint e").err()).contains("endpoint e does not exist");
        assertThat(bothWays("read log").expect(Exit.BAD_INPUT).err()).contains("has tails");
    }

    @Test
    void aRegionGrowsThroughTheWorker() {
        createLog("8");

        assertThat(done(far("region grow log --size 1k"))).contains("region log has 1 KiB", "up from 8");

        assertThat(bothWays("region list --json").out()).contains("\"size\":1024");
        assertThat(bothWays("region grow log --size 8").expect(Exit.BAD_INPUT).err())
                .contains("cannot shrink");
    }

    @Test
    void aMistypedTargetIsNamedAndNotMade() {
        done(far("region create r --size 8 --target collector"));

        for (String command : List.of(
                "read r",
                "region drop r",
                "region grow r --size 16",
                "region list",
                "endpoint drop e",
                "send",
                "push r",
                "tail r",
                "pause",
                "resume",
                "status")) {
            assertThat(rdmo(far(command + " --target colector"))
                            .expect(Exit.BAD_INPUT)
                            .err())
                    .isEqualTo("rdmo: target colector does not exist: the worker at " + address + " has collector\n");
        }
        assertThat(directory().resolve("targets").toFile().list()).containsExactly("collector");
    }

    @Test
    void aHeldRingIsResumedOnlyWhereItCanBeMendedFromHistory() throws IOException {
        done("region", "create", "events", "--size", "512", "--ring");
        stopWorker();
        try (Directory store = Directory.open(directory())) {
            store.target("default").hold(Hold.REBOOT);
        }
        listen();

        assertThat(rdmo(far("resume")).expect(Exit.BAD_INPUT).err()).contains("ring events", "the worker's host");
        assertThat(rdmo("tail", "events").expect(Exit.UNAVAILABLE).err()).contains("is held");

        done("resume");
        assertThat(done("tail", "events")).isEmpty();
    }

    @Test
    void whatNeedsTheWorkersHostSaysSo() {
        for (String command : List.of("resume --skip-damage", "region create r --size 8 --file r")) {
            assertThat(rdmo(far(command)).expect(Exit.BAD_INPUT).err()).contains("needs the worker's host");
        }
        assertThat(directory().resolve("targets")).isEmptyDirectory();
    }

    @Test
    void tailWatchesAndConsumesARingOfTheWorkers() {
        done(far("region create events --ring --size 1k"));
        piped("a\nb\nc\n", "push", "events").expect(Exit.DONE);

        assertThat(bothWays("tail events --json").out()).hasLineCount(3).contains("\"text\":\"c\"");
        assertThat(done(far("tail events --consume --count 1"))).isEqualTo("a\n");
        Result followed = rdmo(far("tail events --follow --timeout 200ms"));
        assertThat(followed.out()).isEqualTo("b\nc\n");
        assertThat(followed.err()).contains("timed out after 200ms", "with 2 printed");

        done(far("reader create events audit"));
        assertThat(rdmo(far("tail events --consume")).expect(Exit.BAD_INPUT).err())
                .contains("named readers (audit)");
        assertThat(done(far("tail events --consume --reader audit"))).isEqualTo("b\nc\n");
        assertThat(bothWays("tail events").out()).isEmpty();
    }

    @Test
    void aWrongOrMissingTokenIsNotTriedAgain() throws IOException {
        String token = "0123456789abcdef";
        listen(FabricOptions.defaults().withTokenFile(Path.of(file(token))));

        assertThat(rdmo(far("pause --timeout 1h")).expect(Exit.UNAVAILABLE).err())
                .contains("it needs a token");
        assertThat(rdmo(far("pause --timeout 1h --token-file " + file(token + "0")))
                        .expect(Exit.UNAVAILABLE)
                        .err())
                .contains("it has another token");
        assertThat(done(far("status --token-file " + file(token + " \r\n\r\n"))))
                .contains("a worker is running");
    }

    @Test
    void aWorkerThatIsNotThereIsUnavailable() throws IOException {
        try (Socket deaf = new Socket()) {
            deaf.bind(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0));
            address = "127.0.0.1:" + deaf.getLocalPort();

            assertThat(rdmo(far("send --timeout 0")).expect(Exit.UNAVAILABLE).err())
                    .startsWith("rdmo: cannot reach the worker at " + address);
        }
    }

    @Test
    void namedReadersAreCreatedListedAndDroppedFromAnotherHost() {
        done("region", "create", "shared", "--ring", "--size", "512");
        done(far("reader create shared a"));
        piped("one\n", far("push shared --endpoint door")).expect(Exit.DONE);
        done(far("reader create shared b --at-tail"));

        assertThat(bothWays("reader list shared").out()).contains("a     0         16 B", "b     16        0 B");
        assertThat(bothWays("status --json").out()).contains("\"readers\":[{\"name\":\"a\"", "\"waits_for\":[]");
        done(far("reader drop shared a"));
        assertThat(bothWays("reader drop shared a").expect(Exit.BAD_INPUT).err())
                .contains("ring shared has b");
    }
}
