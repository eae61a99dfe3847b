package io.rdmo.it.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rdmo.Endpoint;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.Target;
import io.rdmo.worker.Worker;
import java.io.StringReader;
import java.lang.foreign.ValueLayout;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import javax.xml.xpath.XPathFactory;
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

    @ParameterizedTest
    @EnumSource(
            mode = EnumSource.Mode.EXCLUDE,
            names = {
                "IDLE",
                "IDLE_LINKS",
                "MEMORY",
                "ENDPOINTS_64_NEW",
                "DPU_APPEND_64_SPREAD",
                "NET_APPEND_1M",
                "IDLE_READER",
                "APPEND_8",
                "SCALE_BLAME",
                "SCALE_REPLAY",
                "SCALE_ENDPOINTS",
                "SCALE_REQUESTS"
            })
    void everyCaseWritesWhatItChecks(Case measured) throws Exception {
        try (Trial trial = Contender.RDMO.open(measured, directory, BYTES)) {
            assertThat(trial.round(0).get(Trial.MAIN)).isPositive();
            assertThat(trial.round(1).get(Trial.MAIN)).isPositive();
        }
    }

    @ParameterizedTest
    @CsvSource({
        "UCX,APPEND_64",
        "LIMIT,APPEND_64",
        "COPY,APPEND_1K",
        "PING_PONG,ROUNDTRIP_STEADY",
        "READ,BLAME",
        "AERON,APPEND_8",
        "AERON_ARCHIVE,APPEND_1K",
        "CHRONICLE,ROUNDTRIP",
        "CHRONICLE,APPEND_64_SINGLE",
        "CHRONICLE_UNREAD,APPEND_64_SINGLE",
        "FABRIC,NET_ROUNDTRIP",
        "FABRIC,DPU_APPEND_1M",
        "UCX_TCP,NET_APPEND_64",
        "REDIS,APPEND_64_SYNC"
    })
    void everyPeerRunsInAProcessOfItsOwn(Contender peer, Case measured) throws Exception {
        assumeTrue(
                peer.missing().isEmpty() || "true".equals(System.getenv("CI")),
                peer.missing().orElse(""));
        try (Trial trial = TrialProcess.start(peer, measured, directory, BYTES)) {
            assertThat(trial.round(0).get(Trial.MAIN)).isPositive();
            if (peer == Contender.AERON_ARCHIVE) {
                // Its second recording starts in the middle of the publication.
                assertThat(trial.round(1).get(Trial.MAIN)).isPositive();
            }
        }
    }

    @Test
    void atASteadyPaceAPauseCountsAgainstEveryRoundTripThatItHoldsUp() {
        AtomicLong clock = new AtomicLong();
        Latencies paced = new Latencies(10, clock::incrementAndGet);
        Latencies unpaced = new Latencies(0, clock::incrementAndGet);

        Map<String, Double> held = paced.measure(1000, record -> clock.addAndGet(record == 500 ? 1000 : 0));

        assertThat(clock.get()).isBetween(9990L, 10_000L);
        assertThat(held).containsEntry(Trial.MAIN, 1.0).containsEntry("slowest", 1001.0);
        assertThat(held.get("p99")).isBetween(900.0, 1000.0);
        assertThat(unpaced.measure(1000, record -> clock.addAndGet(record == 500 ? 1000 : 0)))
                .containsEntry("p99", 1.0);
    }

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
            Region words = target.create("words", SpreadAppends.POINTERS * Long.BYTES);
            Region data = target.create("data", BYTES);
            Endpoint out = target.endpoint();
            Payloads payloads = new Payloads(64, 1);
            int count = BYTES / 64;
            for (Load load : List.of(
                    new Appends(words.pointer(0, data), count, 100, false),
                    new SpreadAppends(words, data, count),
                    new Scatters(data, null, count))) {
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
            Load adds = new Adds(words, 5000);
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

        assertThat(new Result(Case.ROUNDTRIP, Contender.RDMO, rounds).json())
                .isEqualTo("{\"case\":\"roundtrip\",\"system\":\"rdmo\",\"median\":200.000,\"unit\":\"ns\","
                        + "\"min\":100.000,\"max\":900.000,\"p99\":2.000}");
    }

    @Test
    void aRateMustReachItsGoalAndATimeMustStayUnderIt() {
        Case.Goal twice = new Case.Goal(Contender.UCX, 2);

        assertThat(result(Case.APPEND_64, 3).verdict(twice, result(Case.APPEND_64, 1)))
                .endsWith("is met");
        assertThat(result(Case.APPEND_64, 1).verdict(twice, result(Case.APPEND_64, 1)))
                .endsWith("is MISSED");
        assertThat(result(Case.ROUNDTRIP, 1).verdict(twice, result(Case.ROUNDTRIP, 1)))
                .endsWith("is met");
        assertThat(result(Case.ROUNDTRIP, 3).verdict(twice, result(Case.ROUNDTRIP, 1)))
                .endsWith("is MISSED");
    }

    @ParameterizedTest
    @CsvSource({"1000,met", "1001,MISSED"})
    void aTailMustStayWithinTenTimesTheMedian(double tail, String verdict) {
        var rounds = List.of(Map.of(Trial.MAIN, 100.0, "p99.9", tail));

        assertThat(new Result(Case.ROUNDTRIP_STEADY, Contender.RDMO, rounds).tailVerdict())
                .endsWith(verdict);
    }

    @ParameterizedTest
    @CsvSource({"APPEND_64,4,4.00,80", "APPEND_64,0.5,0.50,-40", "ROUNDTRIP,4,0.25,-80", "APPEND_64,1000,1000.00,240"})
    void aBarGoesRightWhereRdmoIsFaster(Case measured, double median, String label, int length) throws Exception {
        Chart chart = new Chart();

        chart.add(result(measured, median), new Result(measured, Contender.RDMO_TENTH, rounds(3)));
        chart.add(result(measured, median), new Result(measured, Contender.AERON, rounds(1)));

        String bar = "//*[@stroke-width=14]";
        assertThat(find(chart, "count(" + bar + ")")).isEqualTo("1");
        assertThat(find(chart, bar + "/@x2 - " + bar + "/@x1")).isEqualTo(Integer.toString(length));
        assertThat(find(chart, bar + "/following-sibling::*")).isEqualTo(label);
    }

    private static String find(Chart chart, String path) throws Exception {
        return XPathFactory.newInstance().newXPath().evaluate(path, new InputSource(new StringReader(chart.svg())));
    }

    private static Result result(Case measured, double median) {
        return new Result(measured, Contender.RDMO, rounds(median));
    }

    private static List<Map<String, Double>> rounds(double median) {
        return List.of(Map.of(Trial.MAIN, median));
    }
}
