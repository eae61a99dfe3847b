package io.rdmo.it.contract;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.Status;
import io.rdmo.testing.Jvm;
import io.rdmo.testing.RespClient;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Memory that another process exposes, so that the worker cannot map it, for a Redis client. */
abstract class RespExposeClauses extends RespClauses {
    private static final int LARGEST_READ = 8 << 20;

    RespExposeClauses(Deployment deployment) {
        super(deployment);
    }

    @Test
    void theMemoryOfAnotherHostIsWrittenAndReadAndItsAbsenceIsNamed() throws Exception {
        String payload = text(MemorySegment.ofArray(pattern(1, SleepingHost.BYTES - 16)));
        try (Jvm host = SleepingHost.start(deployment, Deployment.TARGET)) {
            host.await("ready");
            assertRowIsNeverTorn("far", "far");
            write("APPEND", "far 0 far", payload, "--slice", 16, payload.length());
            write("SCATTER", "data 0 near");
            flush();

            assertThat(call("RDMO.COUNTER ~/far 0")).isEqualTo((long) payload.length());
            assertThat(call("RDMO.READ ~/far 16", payload.length())).isEqualTo(payload);
            assertThat(call("RDMO.ROW ~/far 8 data 0 4")).isEqualTo(List.of(40L, "near"));
            assertThat(call("RDMO.ROW ~/words 8 far 16 4")).isEqualTo(List.of(0L, payload.substring(0, 4)));
            assertRejects(Status.OUT_OF_BOUNDS, "RDMO.READ ~/far 17", payload.length());
            assertRejects(Status.OUT_OF_BOUNDS, "RDMO.ROW ~/far 8 far 17", payload.length());
            assertRejects(Status.MISALIGNED, "RDMO.COUNTER ~/far 4");
            assertThat(call("RDMO.READER ~/far-ring r"))
                    .asString()
                    .startsWith("-REJECTED INVALID")
                    .contains("kept with its memory");

            deployment.sandbox.expectError("is not exposed");
            host.signal("STOP");
            List<RespClient> waiting = beginLargeReadsOfFar();
            assertThat(call("RDMO.READ ~/large 0", LARGEST_READ))
                    .as("the reads of a silent host leave room for others")
                    .asString()
                    .hasSize(LARGEST_READ);
            host.kill();
            assertThat(waiting)
                    .allSatisfy(each -> assertThat(each.read()).asString().startsWith("-UNAVAILABLE NOT_NOW"));
            eventually()
                    .untilAsserted(() -> assertThat(call("RDMO.COUNTER ~/far 0"))
                            .asString()
                            .startsWith("-UNAVAILABLE NOT_NOW")
                            .contains("is not exposed"));
        } finally {
            target.dropRegion("far", PATIENCE);
            target.dropRegion("far-ring", PATIENCE);
        }
        write("ADD", "words 0 1 --flush");
    }

    /** Together they ask for more than all clients' answers may take. */
    private List<RespClient> beginLargeReadsOfFar() {
        target.create("large", LARGEST_READ);
        List<RespClient> waiting = Stream.generate(this::connect).limit(40).toList();
        for (RespClient each : waiting) {
            each.send(command("PING") + command("RDMO.ROW ~/far 8 large 0", LARGEST_READ));
            assertThat(each.read()).isEqualTo("+PONG");
        }
        return waiting;
    }

    @ParameterizedTest(name = "the same memory: {0}")
    @ValueSource(booleans = {true, false})
    void writesWaitForAHostThatIsAwayAndReachOnlyTheSameMemory(boolean isSame) throws IOException {
        Path file = deployment.file(64);
        deployment.sandbox.expectError("is not exposed");
        try (Rdmo host = deployment.connect()) {
            host.target(Deployment.TARGET).expose("away", file);
            write("ADD", "away 0 1 --flush");
        }
        long queued = write("ADD", "away 0 10");
        Region back = deployment.owner.expose("away", isSame ? file : deployment.file(64));
        write("ADD", "away 0 100");
        if (isSame) {
            flush();
        } else {
            assertFlushRefuses(queued, Status.STALE_REGION, 1);
        }
        assertThat(back.counter(0)).isEqualTo(isSame ? 111 : 100);
        deployment.owner.dropRegion("away", PATIENCE);
    }
}
