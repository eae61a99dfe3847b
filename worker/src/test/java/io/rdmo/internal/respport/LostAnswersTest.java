package io.rdmo.internal.respport;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Endpoint;
import io.rdmo.testing.RespClient;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** A refusal reaches its client, and stops what is fenced behind it, whichever answer is lost. */
class LostAnswersTest extends RespFixture {
    private static final String REFUSED = "-REFUSED REGION_FULL number=";

    private static String tooMuch(long number) {
        return "RDMO.APPEND t/e " + number + " words 0 data abc --slice 0 2";
    }

    @Test
    void aFlushRepeatsARefusalUntilItsClientWritesOnAndAgainAfterAResend() throws IOException {
        RespClient client = start();
        assertAnswers(
                client.pipeline("RDMO.ADD t/e 1 words 8 1", "RDMO.FLUSH t/e", tooMuch(2), tooMuch(3), "RDMO.FLUSH t/e"),
                1,
                "+OK",
                2,
                3,
                REFUSED + "2 count=2 ");
        assertThat(connect().text("RDMO.FLUSH t/e")).startsWith(REFUSED + "2 count=2 ");
        client = restart();
        assertThat(client.text("RDMO.FLUSH t/e")).startsWith(REFUSED + "2 count=2 ");

        assertAnswers(client.pipeline("RDMO.ADD t/e 4 words 8 1 --fence", "RDMO.FLUSH t/e"), 4, "+OK");
        assertAnswers(
                client.pipeline("RDMO.FLUSH t/e --after 1", "RDMO.FLUSH t/e --after 3"), REFUSED + "2 count=2 ", "+OK");
        assertAnswers(
                client.pipeline(tooMuch(3), "RDMO.ADD t/e 5 words 8 1", "RDMO.FLUSH t/e"),
                3,
                5,
                REFUSED + "2 count=2 ");
        assertThat(words.counter(8)).isEqualTo(3);
    }

    @Test
    void aWriteBehindTheFlushInItsPipelineDoesNotCountAsHavingSeenTheRefusal() throws IOException {
        RespClient client = start();
        assertAnswers(client.pipeline(tooMuch(1), "RDMO.FLUSH t/e", "RDMO.ADD t/e 2 words 8 1"), 1, REFUSED + "1 ", 2);
        assertThat(connect().text("RDMO.FLUSH t/e")).startsWith(REFUSED + "1 ");
    }

    @Test
    void aFencedWriteNeverPassesARefusalThatItsClientHadNotRead() throws IOException {
        RespClient client = start();
        String done = " words 8 1 --fence";
        for (int resend = 0; resend < 2; resend++) {
            assertAnswers(
                    connect().pipeline(tooMuch(1), "RDMO.FLUSH t/e", "RDMO.ADD t/e 2" + done),
                    1,
                    REFUSED + "1 ",
                    "-REJECTED FENCE_BROKEN");
        }
        assertAnswers(
                client.pipeline(tooMuch(2) + " --result", "PING", "RDMO.ADD t/e 3" + done),
                "[2, REGION_FULL, 0]",
                "+PONG",
                "-REJECTED FENCE_BROKEN");
        assertAnswers(
                client.pipeline("RDMO.ADD t/e * words 3 1", "RDMO.ADD t/e *" + done, "RDMO.FLUSH t/e"),
                "-REJECTED MISALIGNED",
                "-REJECTED FENCE_BROKEN",
                "+OK");
        assertThat(words.counter(8)).isZero();
        assertThat(client.call("RDMO.ADD t/e 3" + done + " --flush")).isEqualTo(3L);
        assertThat(words.counter(8)).isOne();
    }

    @Test
    void aFencedWriteDoesNotPassARefusedResultThatIsResentWithIt() throws IOException {
        String refused = tooMuch(1) + " --result";
        assertThat(start().text(refused)).isEqualTo("[1, REGION_FULL, 0]");
        String[] resent = {refused, "RDMO.ADD t/e 2 words 8 1 --fence --flush"};

        assertAnswers(connect().pipeline(resent), "[1, REGION_FULL, 0]", "-REJECTED FENCE_BROKEN");
        assertAnswers(restart().pipeline(resent), "[1, REGION_FULL, 0]", "-REJECTED FENCE_BROKEN");
        assertThat(connect().call(resent[1])).isEqualTo(2L);
        assertThat(words.counter(8)).isOne();
    }

    @Test
    void theFenceOfARejectedWriteIsNotPassedOnToTheNext() throws IOException {
        RespClient client = start();
        assertAnswers(
                client.pipeline(
                        tooMuch(1),
                        "RDMO.ADD t/e 2 words 3 1 --fence",
                        "RDMO.ADD t/e 2 words 8 1",
                        "RDMO.ADD t/e 3 words 3 1 --fence --flush",
                        "PING",
                        tooMuch(3),
                        "RDMO.ADD t/e 4 words 8 1",
                        "RDMO.FLUSH t/e"),
                1,
                "-REJECTED MISALIGNED",
                2,
                "-REJECTED MISALIGNED",
                "+PONG",
                3,
                4,
                REFUSED + "1 count=2 ");
        assertThat(words.counter(8)).isEqualTo(2);
    }

    @Test
    void writesThatShareAFlushAreRefusedFromTheFirstRefusedOnAndSoAreTheirResends() throws IOException {
        RespClient client = start();
        String[] writes = {
            "RDMO.ADD t/e 1 words 8 1 --flush", tooMuch(2) + " --flush", "RDMO.ADD t/e 3 words 8 1 --flush"
        };
        assertAnswers(client.pipeline(writes), 1, REFUSED + "2 ", REFUSED + "2 ");
        assertThat(client.call("RDMO.ADD t/e 4 words 8 1 --flush")).isEqualTo(4L);
        assertAnswers(client.pipeline(writes), 1, REFUSED + "2 ", REFUSED + "2 ");
    }

    @Test
    void aRefusalKeepsItsNumberAmongManyFlushesAndOldReportsAreCountedTogether() throws IOException {
        RespClient client = start();
        for (int number = 1; number <= 20; number++) {
            assertAnswers(
                    client.pipeline(tooMuch(number), "RDMO.FLUSH t/e", "RDMO.FLUSH t/e --after " + number),
                    number,
                    REFUSED + number + " count=1 ",
                    "+OK");
        }
        assertThat(client.text("RDMO.FLUSH t/e --after 0")).startsWith(REFUSED + "1 count=20 ");
        assertThat(client.text("RDMO.FLUSH t/e --after 18")).startsWith(REFUSED + "19 count=2 ");
    }

    @Test
    void theRefusalsThatAJavaWriterLeftAreReportedWithNoNumber() throws IOException {
        RespClient client = start();
        try (Endpoint java = target.endpoint("e")) {
            java.append(words.pointer(0, data).slice(0, 2), new byte[3]);
            java.compareAndSwap(words, 8, 1, 2);
        }
        assertThat(client.text("RDMO.FLUSH t/e")).startsWith("-REFUSED ").contains(" number=0 count=2 ");
        assertThat(client.call("RDMO.ADD t/e 1 words 8 1 --fence --flush")).isEqualTo(1L);
    }
}
