package io.rdmo.internal.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.rdmo.Rdmo;
import io.rdmo.internal.cli.base.Exit;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TailTest extends RingCommandTest {
    private void fill(String size, String lines) throws IOException {
        createRing(size);
        startWorker();
        piped(lines, "push", "events").expect(Exit.DONE);
    }

    /** Does something just after its first write. */
    private static ByteArrayOutputStream outputThatThen(Runnable meanwhile) {
        return new ByteArrayOutputStream() {
            @Override
            public synchronized void write(byte[] bytes, int start, int length) {
                super.write(bytes, start, length);
                if (size() == length) {
                    meanwhile.run();
                }
            }
        };
    }

    @Test
    void onlyConsumeReleasesAndNoWorkerIsNeeded() throws IOException {
        fill("4k", numbers(0, 9));
        stopWorker();

        assertThat(done("tail", "events")).isEqualTo(numbers(0, 9));
        assertThat(done("tail", "events", "--count", "2")).isEqualTo(numbers(0, 2));
        assertThat(done("tail", "events", "--consume", "--count", "0")).isEmpty();
        assertThat(done("tail", "events", "--consume", "--count", "3")).isEqualTo(numbers(0, 3));
        assertThat(done("tail", "events")).isEqualTo(numbers(3, 9));
        assertThat(done("tail", "events", "--consume")).isEqualTo(numbers(3, 9));
        assertThat(done("tail", "events")).isEmpty();
        assertThat(done("tail", "events", "--consume")).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"tail events", "tail events --consume"})
    void whatArrivesAfterTheStartIsLeftForTheNext(String command) throws IOException {
        fill("1m", numbers(0, 20_000));
        ByteArrayOutputStream out = outputThatThen(() -> push("late".getBytes(UTF_8)));

        into(out, command.split(" ")).expect(Exit.DONE);

        assertThat(out.toString(UTF_8)).isEqualTo(numbers(0, 20_000));
        assertThat(done("tail", "events")).endsWith("late\n");
    }

    @Test
    void manyLapsOfLinesComeBackAsTheyWentIn() throws IOException {
        fill("4k", "");
        CompletableFuture<Result> tail = inBackground(() -> rdmo("tail", "events", "--consume", "--count", "20000"));

        piped(numbers(0, 20_000), "push", "events").expect(Exit.DONE);

        assertThat(tail.join()).isEqualTo(new Result(Exit.DONE, numbers(0, 20_000), ""));
    }

    @ParameterizedTest
    @CsvSource({"'--count 5', 2 of 5 printed", "'--follow --consume', 2 printed"})
    void aTimeoutComesAfterTheRecordsThatThereWere(String options, String message) throws IOException {
        fill("4k", "a\nb\n");
        stopWorker();

        Result result = rdmo(("tail events --timeout 10ms " + options).split(" "));

        assertThat(result.expect(Exit.UNAVAILABLE).out()).isEqualTo("a\nb\n");
        assertThat(result.err()).contains("timed out after 10ms", "ring events", message, "no worker is running");
    }

    @ParameterizedTest
    @ValueSource(strings = {"tail events --follow", "tail events --follow --consume"})
    void aFollowerWritesBeforeItSleepsAndEndsWithItsRing(String command) throws IOException {
        fill("4k", "a\n");
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        CompletableFuture<Result> tail = inBackground(() -> into(out, command.split(" ")));
        await().until(() -> out.toString(UTF_8).equals("a\n"));

        push("b".getBytes(UTF_8));
        done("region", "drop", "events");

        assertThat(tail.join().expect(Exit.UNAVAILABLE).err()).isEqualTo("rdmo: ring events has been dropped\n");
        assertThat(out.toString(UTF_8)).isEqualTo("a\nb\n");
    }

    @ParameterizedTest
    @CsvSource({"Broken pipe, 0", "No space left on device, 3"})
    void whatCouldNotBeWrittenIsNotReleased(String failure, int status) throws IOException {
        fill("1m", numbers(0, 40_000));
        ByteArrayOutputStream written = new ByteArrayOutputStream();
        OutputStream takesOneWrite = new OutputStream() {
            @Override
            public void write(int b) {
                throw new UnsupportedOperationException();
            }

            @Override
            public void write(byte[] bytes, int start, int length) throws IOException {
                if (written.size() > 0) {
                    throw new IOException(failure);
                }
                written.write(bytes, start, length);
            }
        };

        into(takesOneWrite, "tail", "events", "--consume", "--follow").expect(status);

        assertThat(written.size()).isPositive();
        assertThat(written.toString(UTF_8) + done("tail", "events")).isEqualTo(numbers(0, 40_000));
    }

    @Test
    void aSecondConsumerIsRefusedByNameAndAWatcherIsNot() throws IOException {
        fill("4k", "a\n");
        try (Rdmo rdmo = Rdmo.open(directory())) {
            rdmo.target("default").region("events").reader();

            assertThat(rdmo("tail", "events", "--consume")
                            .expect(Exit.UNAVAILABLE)
                            .err())
                    .contains(
                            "ring events already has a reader",
                            "process " + ProcessHandle.current().pid());
            assertThat(done("tail", "events")).isEqualTo("a\n");
        }
    }

    @Test
    void aWatcherThatIsOvertakenSaysSoAndGoesOnFromTheOldestHeld() throws IOException {
        fill("512", "first\n");
        ByteArrayOutputStream out = outputThatThen(() -> {
            piped(numbers(0, 40), "push", "events", "--no-wait").expect(Exit.DONE);
            done("tail", "events", "--consume", "--count", "39");
        });

        Result result = into(out, "tail", "events", "--count", "3");

        assertThat(out.toString(UTF_8)).isEqualTo("first\n38\n39\n");
        assertThat(result.expect(Exit.DONE).err()).contains("overtaken", "between positions 16 and 624");
    }

    @Test
    void jsonGivesEachPositionEndpointAndExactPayload() throws IOException {
        fill("4k", "");
        push("é \"q\" \\\n\177".getBytes(UTF_8), new byte[] {-1, 0}, new byte[0]);
        String expected = """
                {"position":24,"endpoint":"api","text":"é \\"q\\" \\\\\\u000a\\u007f"}
                {"position":40,"endpoint":"api","base64":"/wA="}
                {"position":48,"endpoint":"api","text":""}
                """;

        assertThat(done("tail", "events", "--json")).isEqualTo(expected);
        assertThat(done("tail", "events", "--json", "--consume")).isEqualTo(expected);
    }
}
