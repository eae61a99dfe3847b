package io.rdmo.internal.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.rdmo.Endpoint;
import io.rdmo.Pointer;
import io.rdmo.Rdmo;
import io.rdmo.Target;
import io.rdmo.internal.cli.base.Exit;
import java.io.IOException;
import java.io.PipedInputStream;
import java.io.PipedOutputStream;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SendTest extends CommandTest {
    private static final String FLUSH = "{\"op\":\"flush\"}\n";

    private static String fenced(String text) {
        return appendWith("\"fence\":true,\"text\":\"" + text + "\"");
    }

    @Test
    void aScriptOfManyBatchesIsAppliedInOrder() throws IOException {
        createLog("1m");
        startWorker();
        String script =
                IntStream.range(0, 20_000).mapToObj(i -> append(i + ",")).collect(Collectors.joining());

        Result result = rdmo("send", file(script), "--endpoint", "e").expect(Exit.DONE);

        assertThat(result.out()).isEqualTo("20000 requests enqueued on e: all applied\n");
        assertThat(result.err()).isEmpty();
        assertThat(log())
                .isEqualTo(IntStream.range(0, 20_000).mapToObj(i -> i + ",").collect(Collectors.joining()));
    }

    @Test
    void aBaseWithoutACapacityReachesTheEndOfTheRegion() throws IOException {
        createLog("8");
        startWorker();

        Result result =
                piped(appendWith("\"base\":5,\"text\":\"abc\"") + appendWith("\"base\":5,\"text\":\"d\""), "send");

        assertThat(result.expect(Exit.REFUSED).err()).contains("line 2: ", "3-byte slice");
        assertThat(done("read", "log")).isEqualTo("\0\0\0\0\0abc");
    }

    @Test
    void aScriptMayUseMorePointersThanAreKept() throws IOException {
        int pointers = 10_000;
        done("region", "create", "tails", "--size", Integer.toString(8 * pointers));
        done("region", "create", "log", "--size", Integer.toString(2 * pointers));
        startWorker();
        String script = IntStream.range(0, 2 * pointers)
                .mapToObj(i -> appendWith(
                                "\"base\":%d,\"capacity\":2,\"text\":\"%d\"".formatted(i % pointers * 2, i / pointers))
                        .replace("\"offset\":0", "\"offset\":" + i % pointers * 8))
                .collect(Collectors.joining());

        piped(script, "send").expect(Exit.DONE);

        assertThat(log()).isEqualTo("01".repeat(pointers));
    }

    @Test
    void aRefusalNamesItsLineAndBreaksALaterFence() throws IOException {
        createLog("4");
        startWorker();

        Result result = piped(append("a") + "\n\n" + append("too long") + append("b") + fenced("c"), "send", "-");

        assertThat(result.expect(Exit.REFUSED).err()).contains("line 4: append 2 of ", "REGION_FULL");
        assertThat(result.out()).contains("2 refused");
        assertThat(log()).isEqualTo("ab");
    }

    @Test
    void anEarlierWritersRefusalIsNotBlamedOnTheScriptAndStillBreaksItsFence() throws IOException {
        createLog("4");
        piped(append("too long"), "send", "--no-wait", "--endpoint", "e").expect(Exit.DONE);
        startWorker();

        Result applied = piped(append("a"), "send", "--endpoint", "e").expect(Exit.REFUSED);
        piped(append("too long"), "send", "--no-wait", "--endpoint", "e").expect(Exit.DONE);
        Result broken =
                piped(append("b") + fenced("c"), "send", "--endpoint", "e").expect(Exit.REFUSED);

        assertThat(applied.out()).isEqualTo("1 request enqueued on e: all applied; 1 of an earlier writer refused\n");
        assertThat(applied.err()).contains("from an earlier writer: append 1 of e refused: REGION_FULL");
        assertThat(broken.out()).isEqualTo("2 requests enqueued on e: 1 refused; 1 of an earlier writer refused\n");
        assertThat(broken.err()).contains("line 2: append 8 of e refused: FENCE_BROKEN");
        assertThat(piped(append("d"), "send", "--endpoint", "e")
                        .expect(Exit.DONE)
                        .out())
                .isEqualTo("1 request enqueued on e: all applied\n");
        assertThat(log()).isEqualTo("abd");
    }

    @Test
    void aFlushLineReportsItsRefusalsAndLaterFencesHold() throws IOException {
        createLog("4");
        startWorker();

        Result result = rdmo("send", file(append("too long") + FLUSH + fenced("c") + append("far too long")));

        assertThat(result.expect(Exit.REFUSED).err().lines())
                .satisfiesExactly(
                        first -> assertThat(first).contains("line 1: append 1 "),
                        second -> assertThat(second).contains("line 4: append 4 "));
        assertThat(log()).isEqualTo("c");
    }

    @Test
    void withoutWaitingAFlushLineIsOnlyEnqueued() {
        createLog("4");

        assertThat(piped(append("a") + FLUSH + append("b"), "send", "--no-wait", "--endpoint", "e")
                        .expect(Exit.DONE)
                        .out())
                .isEqualTo("3 requests enqueued on e\n");
        assertThat(done("status", "--json")).contains("\"enqueued\":3,");
    }

    @Test
    void aStreamStopsAtABadLineAndResumesThere() throws IOException {
        createLog("8");
        startWorker();
        String start = append("a") + "\n" + append("b");

        Result stopped = piped(start + "oops\n" + append("d"), "send", "--endpoint", "e");

        assertThat(stopped.expect(Exit.BAD_INPUT).err())
                .contains("standard input: line 4", "2 requests enqueued on e, up to line 3");
        piped(start + append("c") + append("d"), "send", "--endpoint", "e", "--resume")
                .expect(Exit.DONE);
        assertThat(log()).isEqualTo("abcd");
    }

    @Test
    void aStreamsLinesAreEnqueuedWhenItGoesQuietEvenInsideTheNextLine() throws IOException {
        createLog("8");
        startWorker();
        PipedInputStream in = new PipedInputStream();
        CompletableFuture<Result> send;
        try (PipedOutputStream out = new PipedOutputStream(in)) {
            send = CompletableFuture.supplyAsync(() -> run(in, false, environment(), "send"));
            out.write((append("a") + append("b").substring(0, 10)).getBytes(UTF_8));
            out.flush();
            await().until(() -> log().equals("a"));

            out.write(append("b").substring(10).getBytes(UTF_8));
            out.flush();
            await().until(() -> log().equals("ab"));
        }
        send.join().expect(Exit.DONE);
    }

    @Test
    void aTimeoutAtAFlushLineSaysWhatIsPendingAndAResumeSendsTheRest() throws IOException {
        createLog("8");
        String script = file(append("a") + FLUSH + append("b"));

        Result pending = rdmo("send", script, "--endpoint", "e", "--timeout", "10ms");

        assertThat(pending.expect(Exit.UNAVAILABLE).err())
                .contains("enqueued and still pending", "no worker is running", "up to line 2", "--resume");
        startWorker();
        assertThat(done("send", script, "--endpoint", "e", "--resume")).startsWith("1 request enqueued");
        Result again = rdmo("send", script, "--endpoint", "e", "--resume").expect(Exit.DONE);
        assertThat(again.out()).startsWith("0 requests enqueued");
        assertThat(again.err()).contains("every line was skipped", "without --resume");
        assertThat(log()).isEqualTo("ab");
    }

    @Test
    void aTimeoutOnAFullBacklogSaysWhatIsNotEnqueued() {
        createLog("8");
        try (Rdmo rdmo = Rdmo.open(directory())) {
            Target target = rdmo.target("default");
            Pointer tail = target.region("tails").pointer(0, target.region("log"));
            Endpoint endpoint = target.endpoint("e");
            byte[] mebibyte = new byte[1 << 20];
            for (int i = 0; i < 255; i++) {
                endpoint.append(tail, mebibyte);
            }
        }

        Result result = piped(
                append("a") + append("b".repeat(1 << 20)), "send", "--endpoint", "e", "--no-wait", "--timeout", "10ms");

        assertThat(result.expect(Exit.UNAVAILABLE).err())
                .contains(
                        "not enqueued, from line 2 on: timed out after 10ms", "1 request enqueued on e, up to line 1");
    }

    @Test
    void aSendWithoutResumeStartsItsCountAgainBeforeItsFirstLine() throws IOException {
        createLog("8");
        startWorker();
        piped(append("a") + append("b"), "send", "--endpoint", "e").expect(Exit.DONE);

        assertThat(piped("oops\n", "send", "--endpoint", "e")
                        .expect(Exit.BAD_INPUT)
                        .err())
                .contains("no line was enqueued: send it again without --resume");
        piped(append("c"), "send", "--endpoint", "e", "--resume").expect(Exit.DONE);

        assertThat(log()).isEqualTo("abc");
    }

    @Test
    void aScriptShorterThanTheCheckpointIsNotTheOneToResume() throws IOException {
        createLog("8");
        done("send", file(append("a") + append("b")), "--endpoint", "e", "--no-wait");

        Result result = rdmo("send", file(append("c")), "--endpoint", "e", "--resume");

        assertThat(result.expect(Exit.BAD_INPUT).err()).contains("ends at line 1", "up to line 2");
        assertThat(done("status", "--json")).contains("\"enqueued\":2,").containsPattern("\"checkpoint\":2\\d{6},");
    }

    @Test
    void anotherScriptIsNotResumedAtTheLineThatTheLastOneReached() throws IOException {
        createLog("8");
        done("send", file(append("a") + append("b")), "--endpoint", "e", "--no-wait");

        Result result = rdmo("send", file(append("c") + append("d") + append("e")), "--endpoint", "e", "--resume");

        assertThat(result.expect(Exit.BAD_INPUT).err()).contains("its first 2 lines are not those");
        assertThat(done("status", "--json")).contains("\"enqueued\":2,");
    }

    @Test
    void aScriptSavedAgainWithOtherLineEndingsIsStillTheOneToResume() throws IOException {
        createLog("8");
        startWorker();
        done("send", file(append("a") + append("b")), "--endpoint", "e");

        String saved = (append("a") + append("b") + append("c")).replace("\n", "\r\n");
        done("send", file(saved), "--endpoint", "e", "--resume");

        assertThat(log()).isEqualTo("abc");
    }

    @Test
    void aScriptThatCannotBeOpenedIsBadInput() {
        createLog("8");

        assertThat(rdmo("send", scratch + "/absent").expect(Exit.BAD_INPUT).err())
                .contains("absent", "No such file");
        rdmo("send", scratch.toString()).expect(Exit.BAD_INPUT);
    }
}
