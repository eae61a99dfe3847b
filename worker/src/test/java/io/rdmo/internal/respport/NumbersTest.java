package io.rdmo.internal.respport;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.UnavailableException;
import io.rdmo.internal.resp.Limits;
import io.rdmo.testing.RespClient;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class NumbersTest extends RespFixture {
    @Test
    void aResendOnAnyConnectionGetsItsFirstAnswerAndHasNoEffect() throws IOException {
        RespClient client = start();
        String[] writes = {
            "RDMO.ADD t/e 1 words 0 5",
            "RDMO.ADD t/e 2 words 0 1 --result --fence",
            "RDMO.APPEND t/e 3 words 8 data abc",
            "RDMO.ADD t/e 4 words 0 1 --if words 0 99 --result",
            "RDMO.FLUSH t/e",
            "RDMO.LAST t/e"
        };
        List<Object> first = client.pipeline(writes);
        assertThat(first)
                .containsExactly(1L, List.of(2L, "OK", 5L), 3L, List.of(4L, "CONDITION_FAILED", 6L), "+OK", 4L);

        assertThat(connect().pipeline(writes)).isEqualTo(first);
        assertThat(restart().pipeline(writes)).isEqualTo(first);
        assertThat(connect().call("rdmo.add t/e 2 words 0 1 --FENCE --flush --result"))
                .isEqualTo(first.get(1));
        assertThat(List.of(words.counter(0), words.counter(8))).containsExactly(6L, 3L);
    }

    @Test
    void anyOtherRequestUnderAUsedNumberIsRejectedWithTheNext() throws IOException {
        RespClient client = start();
        assertThat(client.call("RDMO.ADD t/e 1 words 8 15 --writer a")).isEqualTo(1L);
        for (String other : List.of(
                "RDMO.ADD t/e 1 words 8 15",
                "RDMO.ADD t/e 1 words 8 15 --writer b",
                "RDMO.ADD t/e 1 words 8 16 --writer a",
                "RDMO.ADD t/e 1 words 81 5 --writer a",
                "RDMO.ADD t/e 1 data 8 15 --writer a",
                "RDMO.SCATTER t/e 1 words 8 15 --writer a",
                "RDMO.ADD t/e 1 words 8 15 --writer a --fence",
                "RDMO.ADD t/e 1 words 8 15 --writer a --result",
                "RDMO.ADD t/e 1 words 8 15 --writer a --if words 0 0")) {
            assertThat(client.text(other)).as(other).startsWith("-REJECTED NUMBER_USED next=2 ");
        }
        assertAnswers(client.pipeline("RDMO.FLUSH t/e", "RDMO.COUNTER t/words 8"), "+OK", 15);
    }

    @Test
    void aWriteThatIsNotEnqueuedUsesNoNumberSoThoseBehindItSkip() throws IOException {
        assertAnswers(
                start().pipeline(
                                "RDMO.ADD t/e 1 words 0 1",
                                "RDMO.ADD t/e 2 words 4 1",
                                "RDMO.ADD t/e 3 words 0 1",
                                "RDMO.ADD t/e 2 words 0 10",
                                "RDMO.ADD t/e 2 words 0 10",
                                "RDMO.ADD t/e * words 0 100",
                                "RDMO.ADD t/other 1 words 0 1000 --flush",
                                "RDMO.ADD t/e 0 words 0 1",
                                "RDMO.FLUSH t/e",
                                "RDMO.LAST t/new",
                                "RDMO.LAST nowhere/e",
                                "RDMO.ADD nowhere/e 1 words 0 1"),
                1,
                "-REJECTED MISALIGNED",
                "-REJECTED NUMBER_SKIPPED next=2 ",
                2,
                2,
                3,
                1,
                "-REJECTED SYNTAX",
                "+OK",
                0,
                0,
                "-REJECTED UNKNOWN_TARGET");
        assertThat(words.counter(0)).isEqualTo(1111);
        assertThat(rdmo.targets()).containsExactly("t");
    }

    @Test
    void onlyAWriteCreatesAnEndpoint() throws IOException {
        RespClient client = start();
        assertAnswers(
                client.pipeline(
                        "RDMO.FLUSH t/e",
                        "RDMO.LAST t/e",
                        "RDMO.CLOSE t/e",
                        "MULTI",
                        "RDMO.FLUSH t/e --after 0",
                        "EXEC"),
                "+OK",
                0,
                "+OK",
                "+OK",
                "+QUEUED",
                "[+OK]");
        assertAnswers(
                client.pipeline("RDMO.FLUSH nowhere/e", "RDMO.FLUSH t/.e", "RDMO.LAST t/.e"),
                "-REJECTED UNKNOWN_TARGET",
                "-REJECTED INVALID",
                "-REJECTED INVALID");
        assertThat(sandbox.directory().resolve("targets/t/endpoints")).isEmptyDirectory();

        assertAnswers(client.pipeline("RDMO.ADD t/e 1 words 0 1", "RDMO.CLOSE t/e", "RDMO.LAST t/e"), 1, "+OK", 1);
    }

    @Test
    void theWindowHoldsItsStatedNumbersAndNeverGuessesBeyondThem() throws IOException {
        RespClient client = start();
        int last = 72_000;
        for (int first = 1; first <= last; first += 8000) {
            assertThat(client.pipeline(IntStream.range(first, first + 8000)
                                    .mapToObj(number -> "RDMO.ADD t/e " + number + " words 0 1")
                                    .toArray(String[]::new))
                            .getLast())
                    .isEqualTo(first + 7999L);
        }
        int oldest = last - 65_535;
        assertAnswers(
                restart()
                        .pipeline(
                                "RDMO.ADD t/e " + oldest + " words 0 1",
                                "RDMO.ADD t/e " + oldest + " words 0 2",
                                "RDMO.ADD t/e 1 words 0 1",
                                "RDMO.FLUSH t/e"),
                oldest,
                "-REJECTED NUMBER_USED",
                "-UNKNOWN NUMBER_EXPIRED next=72001 ",
                "+OK");
        assertThat(words.counter(0)).isEqualTo(last);
    }

    @Test
    void anEntryOfABatchThatWasNeverEnqueuedIsNotTakenForAnotherWritersRequest() throws IOException {
        RespClient client = start();
        assertAnswers(
                client.pipeline("MULTI", "RDMO.ADD t/e 1 words 0 1", "RDMO.ADD t/e 2 words 4 1", "EXEC"),
                "+OK",
                "+QUEUED",
                "+QUEUED",
                "-REJECTED MISALIGNED");
        assertThatThrownBy(() -> target.endpoint("e")).hasMessageContaining("already has a writer");
        assertThat(client.text("RDMO.CLOSE t/e")).isEqualTo("+OK");
        try (Endpoint java = target.endpoint("e");
                Batch batch = java.batch()) {
            assertThat(client.text("RDMO.LAST t/e"))
                    .startsWith("-UNAVAILABLE NOT_NOW")
                    .contains("has a writer");
            batch.add(words, 8, 1);
            batch.checkpoint(1);
            batch.commit();
        }
        assertAnswers(
                client.pipeline("RDMO.ADD t/e 1 words 0 1", "RDMO.ADD t/e 2 words 0 7 --flush"),
                "-UNKNOWN NUMBER_EXPIRED next=2 ",
                2);
        assertThat(words.counter(0)).isEqualTo(7);
    }

    @Test
    void aResendIsKnownAfterItsRegionWasDroppedAndANewWriteFindsTheRegionThatHasTheNameNow() throws IOException {
        RespClient client = start();
        assertThat(client.call("RDMO.ADD t/e 1 words 0 1 --flush")).isEqualTo(1L);
        target.dropRegion("words", PATIENCE);
        assertAnswers(
                client.pipeline("RDMO.ADD t/e 1 words 0 1", "RDMO.ADD t/e 2 words 0 1"), 1, "-REJECTED UNKNOWN_REGION");
        target.create("words", 64);
        assertThat(client.call("RDMO.ADD t/e 2 words 0 5 --flush")).isEqualTo(2L);
        target.dropRegion("words", PATIENCE);
        target.create("words", 64);
        assertAnswers(client.pipeline("RDMO.ADD t/e 3 words 0 9 --flush", "RDMO.COUNTER t/words 0"), 3, 9);
    }

    @Test
    void aDroppedEndpointOrTargetStartsAgainAtOne() throws IOException {
        RespClient client = start();
        assertAnswers(client.pipeline("RDMO.ADD t/e 1 words 0 1 --flush", "RDMO.CLOSE t/e"), 1, "+OK");
        target.dropEndpoint("e", PATIENCE);
        assertAnswers(client.pipeline("RDMO.ADD t/e 1 words 0 1 --flush", "RDMO.CLOSE t/e"), 1, "+OK");
        assertThat(words.counter(0)).isEqualTo(2);

        rdmo.dropTarget("t", PATIENCE);
        assertAnswers(
                client.pipeline(
                        "RDMO.COUNTER t/words 0",
                        "RDMO.ADD t/e 1 words 0 1",
                        "RDMO.CREATE t/words 64",
                        "RDMO.ADD t/e 1 words 0 4 --flush",
                        "RDMO.COUNTER t/words 0"),
                "-REJECTED UNKNOWN_TARGET",
                "-REJECTED UNKNOWN_TARGET",
                "+OK",
                1,
                4);
    }

    @Test
    void aPositionInARingThatHasBeenMadeAgainSkipsAndReleasesNothing() throws IOException {
        RespClient client = start();
        ring.createReader("r");
        assertAnswers(client.pipeline("RDMO.PUSH t/e 1 ring a --flush", "RDMO.NEXT t/ring r - 9 0"), 1, "[[16, e, a]]");
        target.dropRegion("ring", PATIENCE);
        target.createRing("ring", 1 << 16).createReader("r");

        assertAnswers(
                client.pipeline(
                        "RDMO.PUSH t/e 2 ring b",
                        "RDMO.PUSH t/e 3 ring c --flush",
                        "RDMO.NEXT t/ring r 16 9 0",
                        "RDMO.RELEASE t/ring r 16",
                        "RDMO.NEXT t/ring r - 9 0"),
                2,
                3,
                "-REJECTED INVALID no reader",
                "-REJECTED INVALID no reader",
                "[[16, e, b], [32, e, c]]");
        assertAnswers(
                restart().pipeline("RDMO.NEXT t/ring r 16 9 0", "RDMO.NEXT t/ring r - 1 0"),
                "[[32, e, c]]",
                "[[16, e, b]]");
    }

    @Test
    void aTransactionIsEnqueuedWholeOrNotAtAllAndItsResendGetsItsFirstAnswers() throws IOException {
        RespClient client = start();
        String one = "RDMO.ADD t/e 1 words 0 1";
        String two = "RDMO.ADD t/e 2 words 0 10 --result";
        for (int again = 0; again < 2; again++) {
            assertThat(client.pipeline("MULTI", one, two, "RDMO.FLUSH t/e", "EXEC")
                            .getLast())
                    .isEqualTo(List.of(1L, List.of(2L, "OK", 1L), "+OK"));
        }
        String three = "RDMO.ADD t/e 3 words 0 100";
        Map.of(
                        List.of(two, three), "-REJECTED NUMBER_USED next=3 ",
                        List.of(three, three), "-REJECTED NUMBER_USED next=3 ",
                        List.of(three, "RDMO.ADD t/e 5 words 0 1"), "-REJECTED NUMBER_SKIPPED next=3 ",
                        List.of(three, "RDMO.ADD t/e 4 nothing 0 1"), "-REJECTED UNKNOWN_REGION",
                        List.of(three, "RDMO.ADD t/other 1 words 0 1"), "-EXECABORT",
                        List.of(three, "RDMO.COUNTER t/words 0"), "-EXECABORT",
                        List.of(three, "MULTI"), "-EXECABORT",
                        List.of(three, "SET a b"), "-EXECABORT")
                .forEach((body, error) -> assertThat(client.pipeline("MULTI", body.get(0), body.get(1), "EXEC"))
                        .last()
                        .asString()
                        .as("%s", body)
                        .startsWith(error));
        assertAnswers(
                client.pipeline("MULTI", three, "DISCARD", "EXEC", "MULTI", "EXEC", "RDMO.FLUSH t/e", "RDMO.LAST t/e"),
                "+OK",
                "+QUEUED",
                "+OK",
                "-REJECTED SYNTAX EXEC without MULTI",
                "+OK",
                "[]",
                "+OK",
                2);
        assertThat(words.counter(0)).isEqualTo(11);
    }

    @Test
    void aResultThatHasNotComeIsPendingAndItsResendGetsItAfterARestart() throws IOException {
        limits = new Limits(8, SHORT, PATIENCE, PATIENCE);
        RespClient client = start();
        target.pause(PATIENCE);
        String[] writes = {
            "RDMO.ADD t/e 1 words 0 5 --result", "RDMO.ADD t/e 2 words 0 1 --if words 0 0 --result", "RDMO.FLUSH t/e"
        };
        List<Object> answers = client.pipeline(writes);
        assertAnswers(answers, "-PENDING TIMEOUT number=1 ", "-PENDING TIMEOUT number=2 ", "-PENDING TIMEOUT ");
        assertThat(answers).allSatisfy(answer -> assertThat(answer).asString().contains("the target is paused"));

        limits = Limits.DEFAULTS;
        client = restart();
        target.resume();
        eventually().until(() -> words.counter(0) == 5);
        assertThat(client.pipeline(writes))
                .containsExactly(List.of(1L, "OK", 0L), List.of(2L, "CONDITION_FAILED", 5L), "+OK");
    }

    @Test
    void anIdleEndpointAndAnIdleReaderAreLeftToOthersAndOpenedAgainOnDemand() throws IOException {
        limits = new Limits(8, PATIENCE, PATIENCE, SHORT);
        RespClient client = start();
        ring.createReader("r");
        assertThat(client.call("RDMO.PUSH t/e 1 ring a")).isEqualTo(1L);
        assertThat(client.call("RDMO.NEXT t/ring r - 9 60000")).isEqualTo(List.of(List.of(16L, "e", "a")));

        eventually()
                .ignoreException(UnavailableException.class)
                .untilAsserted(() -> ring.reader("r").close());
        eventually()
                .ignoreException(UnavailableException.class)
                .untilAsserted(() -> target.endpoint("e").close());

        assertThat(client.call("RDMO.PUSH t/e 2 ring b")).isEqualTo(2L);
        assertThat(client.call("RDMO.NEXT t/ring r 16 9 60000")).isEqualTo(List.of(List.of(32L, "e", "b")));
    }
}
