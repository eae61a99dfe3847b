package io.rdmo.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rdmo.Endpoint;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.Target;
import io.rdmo.testing.Needs;
import io.rdmo.worker.Worker;
import java.io.StringReader;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import javax.xml.xpath.XPathFactory;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.xml.sax.InputSource;

class BenchTest {
    private static final int BYTES = 1 << 20;

    @TempDir
    Path directory;

    /** The loads that are left out differ from one of these only in a number, their route, or where their files are. */
    @Tag("slow")
    @ParameterizedTest
    @EnumSource(
            names = {
                "APPEND_64_SINGLE",
                "APPEND_1K_SINGLE",
                "APPEND_64",
                "APPEND_64K",
                "APPEND_64_SHARED",
                "ROUNDTRIP",
                "APPEND_64_SYNC_WAITING",
                "SCATTER_64",
                "APPEND_64_SPREAD",
                "STALLS",
                "ROUNDTRIP_STEADY",
                "APPEND_64_METRICS",
                "SCATTER_64_GUARDED",
                "RING_64",
                "ADD_HOT",
                "ADD_RESULTS",
                "ADD_ROUNDTRIP",
                "SCATTER_64_CONDITIONAL",
                "NET_APPEND_64_TLS",
                "NET_ROUNDTRIP",
                "NET_APPEND_64_SHARED",
                "RING_64_REMOTE",
                "DPU_APPEND_1M",
                "DPU_SCATTER_64_FABRIC"
            })
    void everyLoadWritesWhatItChecks(Case measured) throws Exception {
        runTwoRounds(new RdmoTrial(measured, Contender.RDMO, directory, BYTES, WorkerProcess::embed));
    }

    @Tag("slow")
    @ParameterizedTest
    @EnumSource(names = {"ENDPOINTS_64", "RECOVERY", "REPLAY", "BLAME", "SCALE_POINTERS"})
    void everyCaseWithATrialOfItsOwnWritesWhatItChecks(Case measured) throws Exception {
        runTwoRounds(new Trials(measured, directory, BYTES).open(Contender.RDMO));
    }

    @Tag("slow")
    @ParameterizedTest
    @CsvSource({"RDMO,RESP_PUSH_SYNC", "RDMO,RESP_PYTHON", "REDIS_XADD,RESP_PUSH_PIPELINED", "REDIS_XADD,RESP_PYTHON"})
    void bothSidesOfACaseOverRespWriteWhatTheyCheck(Contender system, Case measured) throws Exception {
        Needs.requireWrapper(
                List.of("sh", "-c", "hash redis-server redis-benchmark && \"$0\" -c 'import redis'", RespLoad.PYTHON),
                "redis-server, redis-benchmark and redis-py");
        runTwoRounds(new Trials(measured, directory, BYTES).open(system));
    }

    @Test
    void aRecordOutOfPlaceOrAMissingOneFailsTheCheckOverResp() {
        RespLoad load = new RespLoad(Case.RESP_PYTHON, Contender.RDMO, 0, 10);
        byte[] twelve = ("0".repeat(62) + "12").getBytes(StandardCharsets.US_ASCII);

        load.check(1, 2, twelve);
        assertThatThrownBy(() -> load.check(1, 3, twelve)).hasMessageContaining("is not what was sent");
        assertThatThrownBy(() -> load.checkCount(9)).hasMessageContaining("9 records were written");
    }

    private static void runTwoRounds(Trial trial) throws Exception {
        try (trial) {
            assertThat(trial.round(0).get(Trial.MAIN)).isPositive();
            assertThat(trial.round(1).get(Trial.MAIN)).isPositive();
        }
    }

    @Tag("slow")
    @ParameterizedTest
    @CsvSource({
        "COPY,APPEND_64K",
        "PING_PONG,STALLS",
        "READ,BLAME",
        "AERON_BATCHED,APPEND_64",
        "AERON_CONCURRENT,APPEND_64_SHARED",
        "AERON_ARCHIVE,APPEND_64_KEPT",
        "CHRONICLE,ROUNDTRIP",
        "CHRONICLE,APPEND_64_KEPT",
        "RDMO_WAITING,NET_APPEND_1M_TLS",
        "SOCKET,NET_ROUNDTRIP",
        "SOCKET_TLS,NET_APPEND_1M_TLS",
        "FABRIC,NET_ROUNDTRIP_FABRIC",
        "FABRIC,DPU_APPEND_1M_FABRIC",
        "REDIS_XREADGROUP,RING_64_REMOTE",
        "REDIS_INCRBY,ADD_RESULTS",
        "REDIS,APPEND_64_SYNC_WAITING"
    })
    void everyPeerWritesWhatItChecks(Contender peer, Case measured) throws Exception {
        assumeTrue(
                peer.missing().isEmpty() || "true".equals(System.getenv("CI")),
                peer.missing().orElse(""));
        runTwoRounds(
                peer.flags().isEmpty()
                        ? new Trials(measured, directory, BYTES).open(peer)
                        : TrialProcess.start(peer, measured, directory, BYTES, List.of()));
    }

    @Tag("slow")
    @Test
    void eachNamedReaderOfARingIsCheckedAndTheWorkersTimeIsGiven() throws Exception {
        try (Trial trial = new RingReadersTrial(directory, BYTES, 2)) {
            Map<String, Double> figures = trial.round(0);

            assertThat(figures.get(Trial.MAIN)).isNotNegative();
            assertThat(figures.get("records_per_second")).isPositive();
        }
    }

    @Tag("slow")
    @Test
    void bothProcessesOfTheCaseWithSmallPagesRefuseHugeOnesAndCanBeProfiled() throws Exception {
        List<String> flags = Profile.flags(directory.resolve("profile"), 0);
        try (Child trial =
                TrialProcess.start(Contender.RDMO, Case.APPEND_64_SMALL_PAGES, directory.resolve("d"), BYTES, flags)) {
            assertThat(trial.round(0).get(Trial.MAIN)).isPositive();
            long worker = trial.process().children().findAny().orElseThrow().pid();
            for (long process : List.of(trial.process().pid(), worker)) {
                assertThat(Files.readAllLines(Path.of("/proc/" + process + "/status")))
                        .contains("THP_enabled:\t0");
            }
        }
        assertThat(RecordingFile.readAllEvents(directory.resolve("profile-RdmoTrial.jfr")))
                .isNotEmpty();
        assertThat(RecordingFile.readAllEvents(directory.resolve("profile-WorkerProcess.jfr")))
                .isNotEmpty();
    }

    @Test
    void aPauseCountsAgainstEveryRoundTripThatItHoldsUpButIsOneStallOfAStream() {
        Map<String, Double> held = withOnePause(Latencies.Pace.FROM_WHEN_DUE);

        assertThat(held.get(Trial.MAIN)).isLessThanOrEqualTo(200);
        assertThat(held.get("slowest")).isBetween(1e6, 1.001e6);
        assertThat(held.get("p99")).isBetween(0.9e6, 1e6);
        assertThat(withOnePause(Latencies.Pace.BACK_TO_BACK)).containsEntry("p99", 100.0);
        assertThat(withOnePause(Latencies.Pace.STREAM))
                .containsEntry("calls_over_100_us", 1.0)
                .containsEntry(Trial.MAIN, held.get("slowest"));
    }

    /** Times a thousand calls, one of which takes a millisecond, by a clock that steps 100 ns at each look. */
    private static Map<String, Double> withOnePause(Latencies.Pace pace) {
        AtomicLong clock = new AtomicLong();
        Map<String, Double> figures = new Latencies(pace, () -> clock.addAndGet(100))
                .measure(1000, record -> clock.addAndGet(record == 500 ? 1_000_000 : 0));
        assertThat(clock.get()).isGreaterThan(999 * pace.periodNanos);
        return figures;
    }

    @Test
    void aLogOfManyThreadsFailsItsCheckIfOneThreadsRecordsChangePlaces() {
        MemorySegment log = MemorySegment.ofArray(new byte[2 * Senders.THREADS * 64]);
        AtomicLong tail = new AtomicLong();
        Senders senders = new Senders(Senders.THREADS, 2 * Senders.THREADS, new Payloads(64, 1));
        senders.run(own ->
                (_, _, _) -> MemorySegment.copy(own.pool, 0, log, ValueLayout.JAVA_BYTE, tail.getAndAdd(128), 128));
        senders.check(log);

        byte[] first = log.asSlice(0, 64).toArray(ValueLayout.JAVA_BYTE);
        log.copyFrom(log.asSlice(64, 64)).asSlice(64).copyFrom(MemorySegment.ofArray(first));
        assertThatThrownBy(() -> senders.check(log)).hasMessage("record 0 is not at offset 0");
    }

    @Tag("slow")
    @Test
    void backlogsThatFitInOneTurnShowAsUnevenShares() throws Exception {
        try (Trial trial = new EndpointsTrial(directory, BYTES, true)) {
            assertThat(trial.round(0)).containsEntry("least_share", 0.0).containsEntry("greatest_share", 2.0);
        }
    }

    @Test
    void oneWrongByteFailsTheCheckOfEveryLoad() throws Exception {
        try (Worker _ = Worker.start(directory);
                Rdmo rdmo = Rdmo.open(directory)) {
            Target target = rdmo.target("bench");
            Region words = target.create("words", Laps.OF_A_STREAM * SpreadAppends.POINTERS * Long.BYTES);
            Region data = target.create("data", BYTES);
            Endpoint out = target.endpoint();
            Payloads payloads = new Payloads(64, 1);
            Laps laps = Laps.over(BYTES, 64);
            for (Load load : List.of(
                    new Appends(words, data, laps, Calls.BATCHED),
                    new SpreadAppends(words, data, laps, Calls.BATCHED),
                    new Scatters(data, null, laps, Calls.BATCHED))) {
                words.bytes().fill((byte) 0);
                load.send(out, payloads);
                load.check(payloads);

                byte last = data.bytes().get(ValueLayout.JAVA_BYTE, BYTES - 1);
                data.bytes().set(ValueLayout.JAVA_BYTE, BYTES - 1, (byte) ~last);

                assertThatThrownBy(() -> load.check(payloads)).hasMessageContaining("is not at offset " + (BYTES - 64));
            }
        }
    }

    @Test
    void aWrongCounterOrRecordFailsItsCheck() throws Exception {
        try (Worker _ = Worker.start(directory);
                Rdmo rdmo = Rdmo.open(directory)) {
            Target target = rdmo.target("bench");
            Endpoint out = target.endpoint();
            Region words = target.create("words", 8192);
            Payloads payloads = new Payloads(8, 1);
            Load adds = new Adds(words, Laps.one(5000));
            adds.send(out, payloads);
            adds.check(payloads);
            out.add(words, 8184, 1);
            out.flush(Load.PATIENCE);
            assertThatThrownBy(() -> adds.check(payloads)).hasMessageStartingWith("counter 1023 is not");

            out.push(target.createRing(ReaderProcess.RING, 4096), new byte[64]);
            try (Trial reader = new ReaderProcess(directory, 1)) {
                assertThatThrownBy(() -> ReaderProcess.check(reader.round(1), new Payloads(64, 1), 1))
                        .hasMessageContaining("did not see what was pushed");
            }
        }
    }

    @Test
    void aResultGivesTheMedianOfEachFigureAsJson() {
        var rounds = List.of(
                Map.of(Trial.MAIN, 900.0, "p99", 3.0),
                Map.of(Trial.MAIN, 100.0, "p99", 1.0),
                Map.of(Trial.MAIN, 200.0, "p99", 2.0));

        assertThat(new Measurement(Case.ROUNDTRIP, Contender.RDMO, rounds).json())
                .isEqualTo("{\"case\":\"roundtrip\",\"system\":\"rdmo\",\"median\":200.000,\"unit\":\"ns\","
                        + "\"min\":100.000,\"max\":900.000,\"p99\":2.000}");
    }

    @Test
    void aRateMustReachItsGoalAndATimeMustStayUnderIt() {
        Case.Goal twice = new Case.Goal(Contender.AERON, 2);

        assertThat(result(Case.APPEND_64, 3).verdict(twice, result(Case.APPEND_64, 1)))
                .endsWith("is met");
        assertThat(result(Case.APPEND_64, 1).verdict(twice, result(Case.APPEND_64, 1)))
                .endsWith("is MISSED");
        assertThat(result(Case.ROUNDTRIP, 1).verdict(twice, result(Case.ROUNDTRIP, 1)))
                .endsWith("is met");
        assertThat(result(Case.ROUNDTRIP, 3).verdict(twice, result(Case.ROUNDTRIP, 1)))
                .endsWith("is MISSED");
    }

    @Test
    void aVerdictGivesTheFirstRoundApartAndTellsTheGoalFromTheAim() {
        Measurement rdmo = new Measurement(
                Case.APPEND_64, Contender.RDMO, List.of(Map.of(Trial.MAIN, 8.0, Measurement.FIRST_ROUND, 1.0)));
        Measurement peer = new Measurement(
                Case.APPEND_64,
                Contender.AERON_BATCHED,
                List.of(Map.of(Trial.MAIN, 10.0, Measurement.FIRST_ROUND, 4.0)));

        assertThat(rdmo.verdict(Case.APPEND_64.goals.getFirst(), peer))
                .endsWith(
                        "rdmo is 0.80 times aeron-batched (0.25 in the first round); the goal of at least 0.75 is met; the aim of 1.0 is not");
    }

    @ParameterizedTest
    @CsvSource({"1000,met", "1001,MISSED"})
    void aTailMustStayWithinTenTimesTheMedian(double tail, String verdict) {
        var rounds = List.of(Map.of(Trial.MAIN, 100.0, "p99.9", tail));

        assertThat(new Measurement(Case.ROUNDTRIP_STEADY, Contender.RDMO, rounds).tailVerdict())
                .endsWith(verdict);
    }

    @ParameterizedTest
    @CsvSource({"APPEND_64,4,4.00,160", "APPEND_64,0.5,0.50,-80", "ROUNDTRIP,4,0.25,-160", "APPEND_64,1000,1000.00,240"
    })
    void aBarGoesRightWhereRdmoIsFaster(Case measured, double median, String label, int length) throws Exception {
        Chart chart = new Chart();

        chart.add(result(measured, median), new Measurement(measured, Contender.RDMO_TENTH, rounds(3)));
        chart.add(result(measured, median), new Measurement(measured, Contender.AERON, rounds(1)));

        String bar = "//*[@stroke-width=14]";
        assertThat(find(chart, "count(" + bar + ")")).isEqualTo("1");
        assertThat(find(chart, bar + "/@x2 - " + bar + "/@x1")).isEqualTo(Integer.toString(length));
        assertThat(find(chart, bar + "/following-sibling::*")).isEqualTo(label);
    }

    private static String find(Chart chart, String path) throws Exception {
        return XPathFactory.newInstance().newXPath().evaluate(path, new InputSource(new StringReader(chart.svg())));
    }

    private static Measurement result(Case measured, double median) {
        return new Measurement(measured, Contender.RDMO, rounds(median));
    }

    private static List<Map<String, Double>> rounds(double median) {
        return List.of(Map.of(Trial.MAIN, median));
    }
}
