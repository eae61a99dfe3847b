package io.rdmo.internal.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.rdmo.internal.cli.base.Exit;
import io.rdmo.internal.store.Directory;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PipedInputStream;
import java.io.PipedOutputStream;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PushTest extends RingCommandTest {
    private List<String> records() {
        return drain().stream().map(bytes -> new String(bytes, ISO_8859_1)).toList();
    }

    private static InputStream inPiecesOf(int most, String bytes) {
        return new ByteArrayInputStream(bytes.getBytes(ISO_8859_1)) {
            @Override
            public synchronized int read(byte[] into, int start, int length) {
                return super.read(into, start, Math.min(most, length));
            }
        };
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3, 4096})
    void aRecordIsALinesBytesWithoutItsEnding(int piece) throws IOException {
        createRing("4k");
        startWorker();
        InputStream in = inPiecesOf(piece, "a\nb\r\n\n\r\n c\t\rd \r\r\n\377\0\nlast\r");

        Result result = run(in, false, environment(), "push", "events", "--endpoint", "e");

        assertThat(result).isEqualTo(new Result(Exit.DONE, "7 records enqueued on e: all applied\n", ""));
        assertThat(records()).containsExactly("a", "b", "", "", " c\t\rd \r", "\377\0", "last\r");
    }

    @Test
    void noInputIsNoRecord() throws IOException {
        createRing("4k");
        startWorker();

        assertThat(done("push", "events")).startsWith("0 records enqueued");
        assertThat(records()).isEmpty();
    }

    @Test
    void linesThatEndInALoneCarriageReturnAreOneRecordAndPointedOut() throws IOException {
        createRing("4k");
        startWorker();

        assertThat(piped("a\r\n", "push", "events").err()).isEmpty();
        assertThat(piped("b\rc\r", "push", "events").err()).contains("line 1 holds a CR");
        assertThat(records()).containsExactly("a", "b\rc\r");
    }

    @Test
    void aByteOrderMarkIsKeptAndPointedOut() throws IOException {
        createRing("4k");
        startWorker();

        assertThat(piped(Character.toString(0xFEFF) + "a\n", "push", "events").err())
                .contains("byte-order mark");
        assertThat(records()).containsExactly("\357\273\277a");
        assertThat(run(new ByteArrayInputStream("a".getBytes(UTF_16)), false, environment(), "push", "events")
                        .err())
                .contains("iconv");
        assertThat(records()).containsExactly("\376\377\0a");
    }

    @ParameterizedTest
    @ValueSource(strings = {"\nc\n", "\r\n", ""})
    void aLineThatCanNeverFitStopsItAfterTheLinesBefore(String rest) throws IOException {
        createRing("512");
        String largest = "x".repeat(120);
        InputStream in = inPiecesOf(1, "a\n" + largest + "\r\n" + largest + "y" + rest);

        Result result = run(in, false, environment(), "push", "events", "--endpoint", "e", "--no-wait");

        assertThat(result.expect(Exit.BAD_INPUT).err())
                .contains("line 3: TOO_LARGE", "the 120 bytes of a record in ring events", "2 records enqueued on e");
        startWorker();
        done("push", "events", "--endpoint", "e");
        assertThat(records()).containsExactly("a", largest);
    }

    @Test
    void theLargestRecordGoesInAmongSmallOnes() throws IOException {
        createRing("32m");
        startWorker();
        String lines = "a\n" + "x".repeat(8 << 20) + "\nb\n";

        piped(lines, "push", "events").expect(Exit.DONE);

        assertThat(done("tail", "events").equals(lines)).isTrue();
    }

    @Test
    void anEndlessLineIsReadNoFurtherThanTheLimit() {
        createRing("1g");
        AtomicLong taken = new AtomicLong();
        InputStream endless = new InputStream() {
            @Override
            public int read() {
                throw new UnsupportedOperationException();
            }

            @Override
            public int read(byte[] into, int start, int length) {
                taken.addAndGet(length);
                return length;
            }
        };

        assertThat(run(endless, false, environment(), "push", "events")
                        .expect(Exit.BAD_INPUT)
                        .err())
                .contains("line 1: TOO_LARGE", "8,388,608", "0 records enqueued");
        assertThat(taken).hasValue((8 << 20) + 2);
    }

    @Test
    void wholeLinesAreEnqueuedAsSoonAsTheInputPauses() throws IOException {
        createRing("4k");
        startWorker();
        CompletableFuture<Result> pushing;
        try (PipedOutputStream source = new PipedOutputStream()) {
            InputStream in = new PipedInputStream(source);
            pushing = inBackground(() -> run(in, false, environment(), "push", "events"));
            source.write("one\ntw".getBytes(UTF_8));
            source.flush();

            await().until(() -> done("tail", "events").equals("one\n"));
            source.write('o');
        }
        pushing.join().expect(Exit.DONE);
        assertThat(records()).containsExactly("one", "two");
    }

    @Test
    void aTimeoutSaysThatTheRingIsFullAndLosesNothing() throws IOException {
        createRing("512");
        startWorker();
        piped(numbers(0, 40), "push", "events", "--endpoint", "e", "--no-wait").expect(Exit.DONE);
        await().until(() -> done("status").contains("is full"));

        Result result = piped(numbers(40, 50), "push", "events", "--endpoint", "e", "--timeout", "10ms");

        assertThat(result.expect(Exit.UNAVAILABLE).err())
                .contains("still pending", "ring events is full, and has no reader", "10 records enqueued on e");
        assertThat(done("tail", "events", "--consume", "--count", "50")).isEqualTo(numbers(0, 50));
    }

    @Test
    void aFullBacklogSaysWhichLineWasTheFirstLeftOut() throws IOException {
        createRing("1m");
        try (Directory directory = Directory.open(directory())) {
            directory.target("default").control().setBacklogLimit(300_000);
        }
        String line = "x".repeat(200_000) + "\n";

        Result result = piped(line.repeat(3), "push", "events", "--endpoint", "e", "--timeout", "10ms");

        assertThat(result.expect(Exit.UNAVAILABLE).err())
                .contains("not enqueued, from line 2 on", "no worker is running", "1 record enqueued on e");
    }

    @Test
    void anEarlierWritersRefusalIsNotBlamedOnTheRecords() throws IOException {
        createLog("4");
        createRing("512");
        piped(append("too long"), "send", "--no-wait", "--endpoint", "e").expect(Exit.DONE);
        startWorker();

        Result result = piped("a\n", "push", "events", "--endpoint", "e").expect(Exit.REFUSED);

        assertThat(result.out()).isEqualTo("1 record enqueued on e: all applied; 1 of an earlier writer refused\n");
        assertThat(result.err()).contains("from an earlier writer: append 1 of e refused");
        assertThat(drain()).hasSize(1);
    }

    @Test
    void recordsForARingThatIsDroppedAreRefusedByLine() throws IOException {
        createRing("512");
        startWorker();
        CompletableFuture<Result> pushing = inBackground(() -> piped(numbers(0, 20), "push", "events"));
        await().until(() -> done("status").contains("is full"));

        done("region", "drop", "events");

        Result result = pushing.join().expect(Exit.REFUSED);
        assertThat(result.err()).contains("line 17: push 17 of", "UNKNOWN_REGION");
        assertThat(result.out()).contains("20 records enqueued", ": 4 refused");
    }

    @ParameterizedTest
    @ValueSource(strings = {"push", "tail"})
    void onlyARingWillDo(String command) {
        createLog("4k");
        createRing("4k");

        assertThat(piped("a", command, "log").expect(Exit.BAD_INPUT).err()).contains("log is not a ring");
        assertThat(piped("a", command, "evnets").expect(Exit.BAD_INPUT).err())
                .endsWith("ring evnets does not exist: target default has events\n");
        assertThat(done("status")).contains("no endpoints");
    }
}
