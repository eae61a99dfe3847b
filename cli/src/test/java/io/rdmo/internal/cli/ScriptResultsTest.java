package io.rdmo.internal.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.rdmo.internal.cli.base.Exit;
import io.rdmo.internal.cli.base.Terminal;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PipedInputStream;
import java.io.PipedOutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("slow")
class ScriptResultsTest extends CommandTest {
    private static final String TICKET = json("{'op':'add','region':'tails','offset':8,'value':1,'result':true}\n");
    private static final String FAILING =
            json("{'op':'scatter','entries':[],'if':{'region':'tails','offset':16,'equals':5},'result':true}\n");
    private static final String FENCED = appendWith(json("'text':'f','fence':true,'result':true"));

    @BeforeEach
    void createRegions() {
        createLog("64");
        done("region", "create", "ring", "--size", "1k", "--ring");
    }

    private static String json(String text) {
        return text.replace('\'', '"');
    }

    private static String printed(long line, long sequence, String status, Object value) {
        return json("{'line':%d,'sequence':%d,'status':'%s','value':%s}\n").formatted(line, sequence, status, value);
    }

    private static String tickets(int count) {
        return IntStream.rangeClosed(1, count)
                .mapToObj(line -> printed(line, line, "APPLIED", line - 1))
                .collect(Collectors.joining());
    }

    private int send(InputStream in, OutputStream out, OutputStream err) {
        return Main.run(
                new Terminal(in, out, new PrintStream(err, true, UTF_8), false, environment()),
                "send",
                "--endpoint",
                "e");
    }

    @Test
    void eachOpPrintsItsValueAndARefusalInAResultIsNoFailure() throws IOException {
        startWorker();
        String script = append("ab") + json("""
                {'op':'append','pointer':{'region':'tails','offset':0},'region':'log','text':'c','result':true}

                {'op':'add','region':'tails','offset':8,'value':-7,'result':true}
                {'op':'push','region':'ring','text':'x','result':false}
                {'op':'push','region':'ring','text':'y','result':true,'if':{'region':'tails','offset':8,'equals':-7}}
                {'op':'scatter','entries':[],'guard':{'region':'tails','offset':16},'result':true}
                {'op':'scatter','entries':[],'result':true}
                {'op':'flush','result':true}
                {'op':'flush','result':true,'if':{'region':'tails','offset':8,'equals':0}}
                """);

        Result result = rdmo("send", file(script), "--endpoint", "e").expect(Exit.DONE);

        assertThat(result.out())
                .isEqualTo(printed(2, 2, "APPLIED", 2)
                        + printed(4, 3, "APPLIED", 0)
                        + printed(6, 5, "APPLIED", 32)
                        + printed(7, 6, "APPLIED", 2)
                        + printed(8, 7, "APPLIED", null)
                        + printed(9, 8, "APPLIED", null)
                        + printed(10, 9, "CONDITION_FAILED", -7));
        assertThat(result.err())
                .isEqualTo("rdmo: 9 requests enqueued on e: 1 refused in a result, which is no failure\n");
    }

    @Test
    void aFailedConditionWithNoResultIsReportedByTheFlush() throws IOException {
        startWorker();

        Result result = piped(FAILING.replace("true", "false"), "send", "--endpoint", "e");

        assertThat(result.expect(Exit.REFUSED).out()).isEqualTo("1 request enqueued on e: 1 refused\n");
        assertThat(result.err()).contains("line 1: ", "CONDITION_FAILED", "is 0, and not 5");
    }

    @Test
    void aRefusalBreaksAFenceBeyondTheLimitOfOutstandingResultsUntilAFlushLine() throws IOException {
        startWorker();
        String script = FAILING + TICKET.repeat(40_000) + FENCED + json("{'op':'flush'}\n") + FENCED;

        String out = done("send", file(script));

        assertThat(out.lines()).hasSize(40_003);
        assertThat(out)
                .endsWith(printed(40_001, 40_001, "APPLIED", 39_999)
                        + printed(40_002, 40_002, "FENCE_BROKEN", null)
                        + printed(40_004, 40_004, "APPLIED", 0));
    }

    @Test
    void aPipeGetsEachResultBeforeItsNextLineAndARefusalThatItHasSeenBreaksNoFence() throws IOException {
        startWorker();
        PipedInputStream in = new PipedInputStream();
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        CompletableFuture<Integer> status;
        try (PipedOutputStream lines = new PipedOutputStream(in)) {
            status = CompletableFuture.supplyAsync(() -> send(in, out, OutputStream.nullOutputStream()));
            lines.write(FAILING.getBytes(UTF_8));
            lines.flush();
            await().until(() -> out.toString(UTF_8).equals(printed(1, 1, "CONDITION_FAILED", 0)));
            lines.write(FENCED.getBytes(UTF_8));
            lines.flush();
            await().until(() -> out.toString(UTF_8).endsWith(printed(2, 2, "APPLIED", 0)));
        }
        assertThat(status.join()).isEqualTo(Exit.DONE);
    }

    @Test
    void aClosedOutputStopsTheSendAndAResumePrintsExactlyTheRest() throws IOException {
        startWorker();
        String script = TICKET.repeat(20_000);
        ByteArrayOutputStream head = new ByteArrayOutputStream();
        ByteArrayOutputStream err = new ByteArrayOutputStream();
        OutputStream closing = new OutputStream() {
            @Override
            public void write(int b) throws IOException {
                write(new byte[] {(byte) b}, 0, 1);
            }

            @Override
            public void write(byte[] bytes, int start, int length) throws IOException {
                if (head.size() > 10_000) {
                    throw new IOException("Broken pipe");
                }
                head.write(bytes, start, length);
            }
        };

        int status = send(new ByteArrayInputStream(script.getBytes(UTF_8)), closing, err);
        Result resumed = piped(script, "send", "--endpoint", "e", "--resume").expect(Exit.DONE);

        assertThat(status).isEqualTo(Exit.UNAVAILABLE);
        assertThat(err.toString(UTF_8)).contains("standard output is closed", "--resume, which prints the results");
        assertThat(head.toString(UTF_8) + resumed.out()).isEqualTo(tickets(20_000));
    }

    @Test
    void resumesThatTimeOutKeepEachResultsLineAndARefusalStillBreaksTheFence() throws IOException {
        String start = "\n" + FAILING + json("{'event':'pause'}\n") + append("a");
        piped(start, "send", "--endpoint", "e", "--timeout", "20ms").expect(Exit.UNAVAILABLE);
        String more = start + "\n" + TICKET;
        piped(more, "send", "--endpoint", "e", "--resume", "--timeout", "20ms").expect(Exit.UNAVAILABLE);
        startWorker();

        assertThat(piped(more + FENCED, "send", "--endpoint", "e", "--resume").out())
                .isEqualTo(printed(2, 1, "CONDITION_FAILED", 0)
                        + printed(6, 3, "APPLIED", 0)
                        + printed(7, 4, "FENCE_BROKEN", null));
        Result again = piped(more + FENCED, "send", "--endpoint", "e", "--resume");
        assertThat(again.expect(Exit.DONE).out()).isEmpty();
    }

    @Test
    void withoutWaitingResultsAreKeptForAResumeWhichNeedsAName() throws IOException {
        String script = file(TICKET.repeat(3));
        assertThat(rdmo("send", script, "--no-wait").expect(Exit.BAD_INPUT).err())
                .contains("line 1, field result: ", "add --endpoint", "nothing was enqueued");
        Result queued = rdmo("send", script, "--no-wait", "--endpoint", "e").expect(Exit.DONE);
        startWorker();

        assertThat(queued.out()).isEmpty();
        assertThat(queued.err()).contains("3 results kept");
        assertThat(done("send", script, "--endpoint", "e", "--resume")).isEqualTo(tickets(3));
    }

    @Test
    void anEarlierWritersResultsGoToStandardErrorOnceASendAsksForItsOwn() throws IOException {
        piped(TICKET, "send", "--no-wait", "--endpoint", "e").expect(Exit.DONE);
        startWorker();

        Result plain = piped(append("a"), "send", "--endpoint", "e").expect(Exit.DONE);
        Result asking = piped(TICKET, "send", "--endpoint", "e").expect(Exit.DONE);

        assertThat(plain.out()).isEqualTo("1 request enqueued on e: all applied\n");
        assertThat(plain.err()).contains("an earlier writer left 1 result on e");
        assertThat(asking.out())
                .startsWith(json("{'line':1,"))
                .endsWith(json("'value':1}\n"))
                .hasLineCount(1);
        assertThat(asking.err()).contains("from an earlier writer: the result of request 1 is APPLIED, value 0");
    }

    @Test
    void theResultsBeforeABadLineArePrinted() throws IOException {
        startWorker();

        assertThat(piped(TICKET + "oops\n", "send").expect(Exit.BAD_INPUT).out())
                .isEqualTo(tickets(1));
    }

    @Test
    void aResultThatIsLostToDamageIsPrintedAsUnknownAndOnlyOnce() throws IOException {
        piped(TICKET, "send", "--no-wait", "--endpoint", "e").expect(Exit.DONE);
        startWorker();
        await().until(() -> done("status", "--json").contains(json("'applied':1,")));
        stopWorker();
        var results = directory().resolve("targets/default/endpoints/e/results");
        byte[] bytes = Files.readAllBytes(results);
        bytes[131_136] ^= 1;
        Files.write(results, bytes);
        startWorker();

        Result lost = piped(TICKET, "send", "--endpoint", "e", "--resume").expect(Exit.UNAVAILABLE);

        assertThat(lost.out()).isEqualTo(printed(1, 1, "UNKNOWN", null));
        assertThat(lost.err()).contains("1 result lost", "rdmo inspect");
        assertThat(piped(TICKET, "send", "--endpoint", "e", "--resume")
                        .expect(Exit.DONE)
                        .out())
                .isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            'result':1                                          | result: expected true or false
            'if':true                                           | if: expected an object
            'if':{'region':'tails','offset':0}                  | if.equals: it is missing
            'if':{'offset':0,'equals':0}                        | if.region: it is missing
            'if':{'region':'tails','offset':0,'equals':'0'}     | if.equals: expected a whole number
            'if':{'region':'tails','offset':0,'value':0}        | if.value: unknown field: use region, offset, equals
            'if':{'region':'tails','offset':4,'equals':0}       | if.offset: condition rejected: MISALIGNED
            'if':{'region':'tails','offset':64,'equals':0}      | if.offset: condition rejected: OUT_OF_BOUNDS
            'if':{'region':'ring','offset':0,'equals':0}        | if.region: condition rejected: WRONG_KIND
            'if':{'region':'none','offset':0,'equals':0}        | if.region: UNKNOWN_REGION
            """)
    void aBadValueNamesItsFieldAndNothingIsEnqueued(String field, String fault) throws IOException {
        Result result = rdmo("send", file(TICKET + json("{'op':'flush'," + field + "}")));

        assertThat(result.expect(Exit.BAD_INPUT).err()).contains("line 2, field " + fault, "nothing was enqueued");
    }
}
