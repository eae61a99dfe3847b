package io.rdmo.internal.respport;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.internal.resp.Limits;
import io.rdmo.testing.RespClient;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class LimitsTest extends RespFixture {
    private static final int MIB = 1 << 20;

    @Test
    void aCommandThatIsTooLargeIsRefusedAtItsHeaderAndTheNextRuns() throws IOException {
        RespClient client = start();
        client.send("*2\r\n$4\r\nECHO\r\n$" + 13 * MIB + "\r\n");
        assertThat(client.read()).asString().startsWith("-REJECTED TOO_LARGE");
        client.send("x".repeat(13 * MIB) + "\r\n*200001\r\n");
        assertThat(client.read()).asString().startsWith("-REJECTED TOO_LARGE");
        client.send("$0\r\n\r\n".repeat(200_001));

        assertThat(client.text("RDMO.APPEND t/e 1 words 0 data", new byte[8 * MIB + 1]))
                .startsWith("-REJECTED TOO_LARGE");
        assertThat(client.text("RDMO.READ t/data 0", 8 * MIB + 1)).startsWith("-REJECTED TOO_LARGE");
        assertThat(client.call("RDMO.SCATTER t/e 1" + " data 9 x".repeat(65_536) + " --flush"))
                .isEqualTo(1L);
    }

    @Test
    void aTransactionPastItsLimitsEnqueuesNothing() throws IOException {
        RespClient client = start();
        String add = RespClient.command("RDMO.ADD t/e * words 0 1");
        client.send(RespClient.command("MULTI") + add.repeat(4097) + RespClient.command("EXEC"));
        assertAnswers(client.read(4099).subList(4096, 4099), "+QUEUED", "-REJECTED TOO_LARGE", "-EXECABORT");

        String append = RespClient.command("RDMO.APPEND t/e * words 0 data", new byte[5 * MIB]);
        client.send(RespClient.command("MULTI") + append + append + RespClient.command("EXEC"));
        assertAnswers(client.read(4), "+OK", "+QUEUED", "+QUEUED", "-REJECTED TOO_LARGE");
        assertThat(client.call("RDMO.LAST t/e")).isEqualTo(0L);
    }

    @Test
    void clientsThatStopInLargeCommandsLeaveSmallOnesRunningAndTheirMemoryComesBack() throws IOException {
        RespClient client = start();
        List<RespClient> stalled = Stream.generate(this::connect).limit(7).toList();
        stalled.forEach(each -> each.send("*2\r\n$4\r\nECHO\r\n$" + 11 * MIB + "\r\n" + "x".repeat(10 * MIB)));

        byte[] large = new byte[8 * MIB];
        assertThat(client.text("RDMO.APPEND t/e 1 words 0 data", large)).startsWith("-UNAVAILABLE BUSY");
        assertThat(client.call("RDMO.ADD t/e 1 words 8 1 --flush")).isEqualTo(1L);
        for (RespClient each : stalled) {
            each.close();
        }
        eventually()
                .until(() ->
                        client.call("RDMO.APPEND t/e 2 words 0 data", large).equals(2L));
    }

    @Test
    void aClientThatStopsInALargeCommandIsToldAndAnIdleOneStays() throws IOException {
        limits = new Limits(8, PATIENCE, SHORT, PATIENCE);
        RespClient idle = start();
        RespClient stalled = connect();
        stalled.send("*2\r\n$4\r\nECHO\r\n$" + MIB + "\r\n" + "x".repeat(MIB / 2));
        assertThat(stalled.readToEnd()).startsWith("-UNAVAILABLE TOO_SLOW");
        assertThat(idle.text("PING")).isEqualTo("+PONG");
    }

    @Test
    void aClientThatReadsNoAnswersIsRefusedMoreAndHoldsUpNoOther() throws IOException {
        RespClient deaf = start();
        RespClient other = connect();
        assertThat(other.call("RDMO.ADD t/e 1 words 0 1")).isEqualTo(1L);
        // The answers of the first reads fill the limit, however many of the later commands have been read.
        deaf.send(RespClient.command("RDMO.READ t/data 0", 4 * MIB).repeat(12)
                + RespClient.command("RDMO.ADD t/e 2 words 0 1")
                + RespClient.command("ECHO", "x".repeat(2 * MIB)));

        assertThat(other.call("RDMO.ADD t/e 2 words 0 5 --flush")).isEqualTo(2L);
        List<Object> answers = deaf.read(14);
        assertThat(((String) answers.getFirst()).length()).isEqualTo(4 * MIB);
        assertAnswers(answers.subList(11, 13), "-UNAVAILABLE PIPELINE_FULL", "-UNAVAILABLE PIPELINE_FULL");
        assertThat(deaf.text("PING")).isEqualTo("+PONG");
    }

    @Test
    void whenAllUnreadAnswersFillTheirMemoryOnlyLargeReadsAreRefused() throws IOException {
        RespClient client = start();
        RespClient slow = connect();
        slow.send(
                RespClient.command("RDMO.READ t/data 0", 8 * MIB) + RespClient.command("RDMO.ADD t/slow 1 words 8 1"));
        eventually().until(() -> words.counter(8) == 1);
        List<RespClient> deaf = Stream.generate(this::connect).limit(12).toList();
        deaf.forEach(each ->
                each.send(RespClient.command("RDMO.READ t/data 0", 8 * MIB).repeat(2)));
        eventually().until(() -> client.text("RDMO.READ t/data 0", MIB).startsWith("-UNAVAILABLE BUSY"));
        slow.send(RespClient.command("PING"));
        assertAnswers(client.pipeline("RDMO.ADD t/e 1 words 0 1 --flush", "RDMO.COUNTER t/words 0"), 1, 1);
        assertAnswers(slow.read(3).subList(1, 3), 1, "-UNAVAILABLE PIPELINE_FULL");
        for (RespClient each : deaf) {
            each.close();
        }
        eventually().until(() -> client.text("RDMO.READ t/data 0", MIB).length() == MIB);
    }

    @Test
    void largeReadsThatAreStillWaitingCountAmongTheUnreadAnswers() throws IOException {
        RespClient client = start();
        // The guard is odd, so each read of its row waits.
        assertThat(client.call("RDMO.ADD t/e 1 words 0 1 --flush")).isEqualTo(1L);
        List<RespClient> waiting = Stream.generate(this::connect).limit(40).toList();
        waiting.forEach(each -> each.send(RespClient.command("RDMO.ROW t/words 0 data 0", 8 * MIB)));
        eventually().until(() -> client.text("RDMO.READ t/data 0", MIB).startsWith("-UNAVAILABLE BUSY"));
        for (RespClient each : waiting) {
            each.close();
        }
        eventually().until(() -> client.text("RDMO.READ t/data 0", MIB).length() == MIB);
    }

    @Test
    void aClientThatSendsOnBehindAFullPipelineIsDisconnected() throws IOException {
        RespClient deaf = start();
        deaf.send(RespClient.command("RDMO.READ t/data 0", 8 * MIB).repeat(4));
        assertThatThrownBy(() -> Stream.generate(() -> "PING\r\n".repeat(10_000))
                        .limit(100)
                        .forEach(deaf::send))
                .isInstanceOf(UncheckedIOException.class);
    }

    @Test
    void aBacklogThatTheWorkerKeepsEmptyingRefusesNoWrite() throws IOException {
        backlogBytes = 4096;
        RespClient client = start();
        // Each fenced write is a batch, and each needs an empty backlog.
        String append = RespClient.command("RDMO.APPEND t/e * words 0 data", new byte[5000], "--fence");
        for (int round = 0; round < 100; round++) {
            client.send(append.repeat(10));
            assertThat(client.read(10)).hasOnlyElementsOfType(Long.class);
        }
        assertAnswers(client.pipeline("RDMO.FLUSH t/e", "RDMO.COUNTER t/words 0"), "+OK", 5_000_000);
    }

    @Test
    void aClientThatNeverReadsIsDisconnected() throws IOException {
        limits = new Limits(8, PATIENCE, SHORT, PATIENCE);
        RespClient deaf = start();
        deaf.send(RespClient.command("RDMO.READ t/data 0", 4 * MIB));
        eventually()
                .untilAsserted(
                        () -> assertThatThrownBy(() -> deaf.send("\r\n")).isInstanceOf(UncheckedIOException.class));
    }

    @Test
    void aConnectionPastTheLimitIsToldAndAPlaceComesBackEvenFromABlockedRead() throws IOException {
        limits = new Limits(2, PATIENCE, PATIENCE, PATIENCE);
        ring.createReader("r");
        RespClient first = start();
        RespClient second = connect();
        assertThat(List.of(first.text("PING"), second.text("PING"))).containsOnly("+PONG");
        assertThat(connect().readToEnd()).startsWith("-UNAVAILABLE TOO_MANY_CONNECTIONS 2 ");

        second.send(RespClient.command("RDMO.NEXT t/ring r - 1 600000"));
        second.close();
        eventually()
                .ignoreException(UncheckedIOException.class)
                .until(() -> connect().text("PING").equals("+PONG"));
    }

    @Test
    void aFullBacklogIsWaitedForWithoutHoldingUpTheEndpointsOtherConnections() throws IOException {
        backlogBytes = 4096;
        RespClient client = start();
        target.pause(PATIENCE);
        byte[] payload = new byte[3000];
        assertThat(client.call("RDMO.APPEND t/e 1 words 0 data", payload)).isEqualTo(1L);
        client.send(RespClient.command("RDMO.APPEND t/e 2 words 0 data", payload) + RespClient.command("PING"));

        assertAnswers(connect().pipeline("RDMO.LAST t/e", "RDMO.ADD t/other 1 words 8 1"), 1, 1);
        assertThat(connect().call("RDMO.APPEND t/e 1 words 0 data", payload)).isEqualTo(1L);
        target.resume();
        assertAnswers(client.read(2), 2, "+PONG");
    }

    @Test
    void aBacklogThatStaysFullIsNamedAndUsesNoNumber() throws IOException {
        backlogBytes = 4096;
        limits = new Limits(8, SHORT, PATIENCE, PATIENCE);
        RespClient client = start();
        target.pause(PATIENCE);
        byte[] payload = new byte[5000];
        assertThat(client.call("RDMO.APPEND t/e 1 words 0 data", payload)).isEqualTo(1L);
        assertThat(client.text("RDMO.APPEND t/e 2 words 0 data", payload))
                .startsWith("-UNAVAILABLE BACKLOG_FULL")
                .contains("the target is paused");
        assertThat(client.text("RDMO.APPEND t/e 1 words 0 data", payload, "--flush"))
                .startsWith("-PENDING BACKLOG_FULL number=1 ");
        assertThat(client.call("RDMO.LAST t/e")).isEqualTo(1L);
    }

    @Test
    void aWorkerStopsWhileClientsWait() throws IOException {
        ring.createReader("r");
        RespClient flusher = start();
        RespClient reader = connect();
        target.pause(PATIENCE);
        flusher.send(RespClient.command("RDMO.ADD t/e 1 words 0 1 --flush"));
        reader.send(RespClient.command("RDMO.NEXT t/ring r - 1 600000"));
        RespClient other = connect();
        eventually()
                .until(() -> other.call("RDMO.LAST t/e").equals(1L)
                        && ring.readers().getFirst().isAttached());

        stop();
        assertThat(flusher.readToEnd() + reader.readToEnd()).isEmpty();
        assertThat(ring.readers().getFirst().isAttached()).isFalse();
    }
}
