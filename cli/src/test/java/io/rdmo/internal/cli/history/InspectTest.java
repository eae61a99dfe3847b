package io.rdmo.internal.cli.history;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.Endpoint;
import io.rdmo.RefusedException;
import io.rdmo.Region;
import io.rdmo.Scatter;
import io.rdmo.Target;
import io.rdmo.internal.cli.Commands;
import io.rdmo.internal.history.History;
import io.rdmo.internal.history.ProgressListener;
import io.rdmo.internal.os.Boot;
import io.rdmo.testing.HistoryFixture;
import io.rdmo.worker.Worker;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class InspectTest extends HistoryFixture {
    private List<String> requests(String options) {
        return fields(done("inspect --json " + options), "endpoint", "sequence");
    }

    /** a: append, refused append, broken fence, flush. b: scatter, push, add, flush. c: a pending append. */
    private void recordSomeOfEverything() {
        sandbox.startWorker();
        assertThatThrownBy(() -> as("a", out -> {
                    out.append(tail, bytes("hello"));
                    out.append(words.pointer(8, log).slice(MIB, 2), bytes("big"));
                    out.fence().append(tail, bytes("done"));
                }))
                .isInstanceOf(RefusedException.class);
        as("b", out -> {
            out.scatter(new Scatter()
                    .guard(words.guard(16))
                    .put(table, 64, bytes("row"))
                    .put(log, 100, new byte[] {1}));
            out.push(ring, bytes("door"));
            out.add(words, 24, -7);
        });
        sandbox.stopWorker();
        try (Endpoint out = target.endpoint("c")) {
            out.append(tail, bytes("later"));
        }
    }

    @Test
    void eachRequestHasItsWriterItsStatusAndWhereItLanded() throws IOException {
        recordSomeOfEverything();
        String process = Boot.process();

        assertThat(done("inspect").lines().map(line -> line.substring(25).replace(" (" + process + ")", "")))
                .containsExactly(
                        "a:1 APPLIED append pointer(words@0) log \"hello\" -> log@0+5 words@0=5",
                        "a:2 REGION_FULL append pointer(words@8) log base=1048576 capacity=2 \"big\"",
                        "a:3 FENCE_BROKEN fenced append pointer(words@0) log \"done\"",
                        "a:4 APPLIED flush",
                        "b:1 APPLIED scatter entries(table@64 \"row\", log@100 0x01) guard(words@16)"
                                + " -> table@64+3 log@100+1 words@16=2",
                        "b:2 APPLIED push ring \"door\" -> ring@256+16 ring@64=16 ring@72=16",
                        "b:3 APPLIED add words@24 value=-7 -> words@24=-7",
                        "b:4 APPLIED flush",
                        "c:1 PENDING append pointer(words@0) log \"later\"");
        String json = done("inspect --json");
        assertThat(fields(json, "pid", "host")).containsOnly(process.replace('@', ' '));
        assertThat(fields(json, "time").stream().map(Instant::parse))
                .isSorted()
                .allMatch(time -> time.isAfter(Instant.now().minus(PATIENCE)));
        assertThat(json.lines().findFirst().orElseThrow())
                .startsWith(
                        "{\"op\":\"append\",\"pointer\":{\"region\":\"words\",\"offset\":0},\"region\":\"log\",\"text\":\"hello\",")
                .endsWith("\"landed\":[{\"region\":\"log\",\"offset\":0,\"length\":5},"
                        + "{\"region\":\"words\",\"offset\":0,\"length\":8,\"value\":5}]}");
    }

    @Tag("slow")
    @Test
    void filtersLetThroughOnlyWhatTheyName() {
        recordSomeOfEverything();

        assertThat(requests("--endpoint c,b --op APPEND --op push")).containsExactly("b 2", "c 1");
        assertThat(requests("--status refused")).containsExactly("a 2", "a 3");
        assertThat(requests("--status region_full,pending")).containsExactly("a 2", "c 1");
        assertThat(requests("--region log")).containsExactly("a 1", "a 2", "a 3", "b 1", "c 1");
        assertThat(requests("--region log --offset 4 --length 96")).containsExactly("a 1");
        assertThat(requests("--region log --offset 5")).containsExactly("b 1");
        assertThat(requests("--region words --offset 23 --length 2")).containsExactly("b 1", "b 3");
        assertThat(requests("--since 1h")).hasSize(9);
        assertThat(requests("--before 1h")).isEmpty();
        List<String> times = fields(done("inspect --json"), "time");
        String moment = times.get(4);
        assertThat(fields(done("inspect --json --since " + moment), "time"))
                .isEqualTo(times.subList(times.indexOf(moment), 9));
        assertThat(fields(done("inspect --json --before " + moment), "time"))
                .isEqualTo(times.subList(0, times.indexOf(moment)));
    }

    @Tag("slow")
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            inspect --endpoint z           | endpoint z does not exist
            inspect --region z             | region z does not exist
            inspect --op jump              | use append, scatter, flush, push, add
            inspect --status fine          | use APPLIED, PENDING, REFUSED, UNKNOWN_REGION
            inspect --offset 4             | --offset has no effect without --region
            inspect --region log --length 0 | at least 1
            inspect --since 2026-02-30     | is not a moment
            inspect --since 1m --before 2m | earlier than
            inspect --target z             | target z does not exist
            inspect --html x --json        | neither --json nor --follow
            inspect --worker 127.0.0.1:1   | history is in the worker's directory
            """)
    void aMistakeIsNamed(String line, String message) {
        assertThat(rdmo(2, line).err()).contains(message);
    }

    @Test
    void aTargetThatNoWorkerHasSeenHasNothingToShow() {
        assertThat(done("inspect")).isEmpty();
        assertThat(done("replay --verify")).contains("log: memory matches in the 4 MiB compared");
    }

    @Test
    void pausesAndRestartsStandBetweenTheRequestsThatTheyCameBetween() throws IOException {
        sandbox.startWorker();
        as("a", _ -> {});
        target.pause(PATIENCE);
        try (Endpoint out = target.endpoint("a")) {
            out.startFlush();
        }
        sandbox.restartWorker();
        target.pause(PATIENCE);
        target.resume();
        as("a", _ -> {});
        done("pause --endpoint a");
        as("b", _ -> {});
        sandbox.stopWorker();

        assertThat(fields(done("inspect --json"), "event", "endpoint", "sequence"))
                .containsExactly(
                        "- a 1",
                        "pause null -",
                        "restart null -",
                        "resume null -",
                        "- a 2",
                        "- a 3",
                        "pause a -",
                        "- b 1");
        assertThat(done("inspect")).contains("-- restart: worker " + Boot.process() + " started; the last had stopped");
        assertThat(fields(done("inspect --json --endpoint b"), "event"))
                .containsExactly("pause", "restart", "resume", "-");
        assertThat(fields(done("inspect --json --op flush"), "event")).containsOnly("-");
    }

    @Test
    void itsJsonSentAgainMakesTheSameMemoryWhateverThePayloads() throws IOException {
        sandbox.startWorker();
        Random random = new Random(1);
        List<byte[]> payloads = new ArrayList<>(Stream.of(
                        "",
                        "\u001b[2J",
                        "a\nb\r\t\"\\",
                        "\u202eabc",
                        "\u009b1m",
                        "\ufeffx",
                        "é😀",
                        "x".repeat(31) + "é")
                .map(HistoryFixture::bytes)
                .toList());
        for (int length : new int[] {1, 64, 65, 70_000}) {
            payloads.add(new byte[length]);
            random.nextBytes(payloads.getLast());
        }
        as("a", out -> {
            for (byte[] payload : payloads) {
                out.append(tail, payload);
                out.scatter(new Scatter().put(log, 2 * MIB + payload.length, payload));
            }
            out.fence().add(words, 8, Long.MIN_VALUE);
            out.scatter(new Scatter().guard(words.guard(16)).put(table, 0, payloads.get(1)));
        });
        sandbox.restartWorker();
        as("a", _ -> {});
        Target again = sandbox.open().target("again");
        Stream.of(words, log, table).forEach(region -> again.create(region.name(), region.size()));

        String json = done("inspect --json");
        done("send --target again " + Files.writeString(sandbox.file("recording"), json));

        assertThat(json).contains("\"event\":\"restart\"", "\"hex\"", "\"base64\"", "é😀", "\"fence\":true");
        assertThat(done("inspect")).contains("\"" + "x".repeat(31) + "\"... (33 bytes)", "0x1b5b324a");
        for (Region region : List.of(words, log, table)) {
            assertThat(again.region(region.name()).bytes().mismatch(region.bytes()))
                    .as(region.name())
                    .isEqualTo(-1);
        }
    }

    @Test
    void anEndpointThatIsMadeAgainUnderAReaderDoesNotLendItsRequestsToTheOldOne() throws IOException {
        sandbox.startWorker();
        put("a", 0, "old");
        put("a", 0, "old");
        try (History history = new History(sandbox.store().target("default"), ProgressListener.NONE)) {
            long id = history.applied().keySet().iterator().next();
            assertThat(history.find(id, 1, 0, Long.MAX_VALUE)).isNotNull();

            target.dropEndpoint("a", PATIENCE);
            put("a", 0, "new");
            put("a", 0, "new");

            assertThat(history.find(id, 3, 0, Long.MAX_VALUE)).isNull();
            assertThat(history.whyLost(id)).isEqualTo("the endpoint was dropped with its queue");
        }
    }

    @Test
    void followingPrintsEachRequestOnceAcrossJournalFilesAndLetsThemExpire() throws Exception {
        sandbox.startWorker(Worker.builder().retainBytes(MIB));
        as("early", _ -> {});
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        FutureTask<Integer> follower = new FutureTask<>(
                () -> Commands.run(sandbox.directory(), out, "inspect", "--json", "--follow", "--op", "flush")
                        .status());
        Thread thread = Thread.ofPlatform().start(follower);
        try {
            eventually().until(() -> out.toString(UTF_8).contains("early"));
            ageOutTheStart();
            as("late", _ -> {});
            eventually().until(() -> out.toString(UTF_8).contains("late"));
        } finally {
            thread.interrupt();
        }

        assertThat(follower.get()).isZero();
        assertThat(fields(out.toString(UTF_8), "sequence")).hasSize(131);
        assertThat(fields(out.toString(UTF_8), "endpoint", "sequence")).doesNotHaveDuplicates();
    }

    @Tag("slow")
    @Test
    void retentionWaitsForASlowReaderAndThenCatchesUp() throws Exception {
        sandbox.startWorker(Worker.builder().retainBytes(MIB));
        put("a", 0, "first");
        try (History history = new History(sandbox.store().target("default"), ProgressListener.NONE)) {
            as(
                    "filler",
                    out -> IntStream.range(0, 128).forEach(_ -> {
                        out.scatter(new Scatter().put(log, 0, new byte[64 << 10]));
                        out.flush(PATIENCE);
                    }));
            // A worker that stops has finished each sweep that it was asked for.
            sandbox.stopWorker();
            sandbox.startWorker(Worker.builder().retainBytes(MIB));
            as("b", _ -> {});

            history.requireRetained();
            assertThat(done("inspect --endpoint a")).contains("\"first\"");
        }
        eventually().until(() -> !Files.exists(journalFile(1)));
        assertThat(rdmo(0, "inspect --endpoint b").err()).contains("older history has expired");
    }

    @Test
    void aReaderThatRetentionHasOvertakenSaysSo() throws Exception {
        sandbox.startWorker(Worker.builder().retainBytes(8 * MIB));
        as(
                "filler",
                out -> IntStream.range(0, 64).forEach(_ -> {
                    out.scatter(new Scatter().put(log, 0, new byte[64 << 10]));
                    out.flush(PATIENCE);
                }));
        try (History history = new History(sandbox.store().target("default"), ProgressListener.NONE)) {
            Files.delete(journalFile(1));

            assertThatThrownBy(history::requireRetained).hasMessageContaining("expired while it was being read");
        }
    }
}
