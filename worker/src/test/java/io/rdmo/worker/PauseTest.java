package io.rdmo.worker;

import static io.rdmo.internal.memory.Layouts.I64;
import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rdmo.Endpoint;
import io.rdmo.PendingException;
import io.rdmo.internal.os.LockFile;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PauseTest extends Fixture {
    private void assertFlushWaits(String why) {
        assertThat(assertThrows(PendingException.class, () -> out.flush(MOMENT)))
                .hasMessage(
                        "timed out after 20ms waiting for flush %d of endpoint sensor of target collector, which stays enqueued: %s",
                        out.sequence(), why);
    }

    /** Proves that the worker's one engine thread has had its turn, so that silence elsewhere means something. */
    private void runAnotherTarget() {
        try (Endpoint other = rdmo.target("other").endpoint()) {
            other.flush(PATIENCE);
        }
    }

    @Test
    void aPausedTargetKeepsQueueingAndWritesNothingEvenAfterARestart() {
        sandbox.startWorker();
        target.pause(PATIENCE);
        out.append(tail, bytes("a"));
        runAnotherTarget();
        assertFlushWaits("the target is paused");
        sandbox.restartWorker();
        runAnotherTarget();
        assertFlushWaits("the target is paused");
        assertThat(text(log, 0, 1)).isEqualTo(".");

        target.resume();
        out.flush(PATIENCE);

        assertThat(text(tail)).isEqualTo("a");
    }

    @Test
    void aPausedEndpointHoldsUpNoOtherAndOutlivesReopeningAndARestart() {
        sandbox.startWorker();
        target.pause("sensor", PATIENCE);
        out.append(tail, bytes("a"));
        reopen();
        sandbox.restartWorker();
        target.pause(PATIENCE);
        assertFlushWaits("the target is paused; the endpoint is paused");
        target.resume();
        Endpoint other = target.endpoint("other");
        other.append(tail, bytes("b"));
        other.flush(PATIENCE);
        assertFlushWaits("the endpoint is paused");
        assertThat(text(tail)).isEqualTo("b");

        out.close();
        target.resume("sensor");

        eventually().untilAsserted(() -> assertThat(text(tail)).isEqualTo("ba"));
    }

    @Test
    void aPauseNeedsNoWorkerAndBindsTheNext() {
        out.append(tail, bytes("a"));
        assertFlushWaits("no worker is running");
        target.pause(Duration.ZERO);
        target.pause("sensor", Duration.ZERO);
        target.resume("sensor");
        assertFlushWaits("no worker is running, and the target is paused");
        sandbox.startWorker();
        runAnotherTarget();
        assertThat(tail.value()).isZero();

        target.resume();

        assertThat(tail.await(0, PATIENCE)).isEqualTo(1);
    }

    @Test
    void aPauseIsNotConfirmedWhileADeadWorkersGroupIsHalfWritten() throws IOException {
        sandbox.store().target("collector").control().setGroupOpen(true);

        assertThat(assertThrows(PendingException.class, () -> target.pause(MOMENT)))
                .hasMessage("timed out after 20ms waiting for the worker to confirm the pause of target collector:"
                        + " the last worker died in the middle of a write, which the next must finish: start one");
        sandbox.startWorker();
        assertFlushWaits("the target is paused");
    }

    @Test
    void aWorkerThatDoesNotAnswerLeavesThePauseStanding() throws IOException {
        try (LockFile _ = sandbox.store().lockAsWorker()) {
            assertThat(assertThrows(PendingException.class, () -> target.pause("sensor", MOMENT)))
                    .hasMessage("timed out after 20ms waiting for the worker to confirm the pause of endpoint sensor"
                            + " of target collector: the worker does not answer");
        }
        sandbox.startWorker();
        assertFlushWaits("the endpoint is paused");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anOwnerThatDrainsItsLogInEachPauseGetsEveryRecordOnce(boolean pausesTheEndpoint) throws Exception {
        sandbox.startWorker();
        AtomicBoolean stop = new AtomicBoolean();
        FutureTask<Long> producer = onAnotherThread(() -> {
            long sent = 0;
            while (!stop.get()) {
                out.append(tail, word(sent++));
                if (sent % 256 == 0) {
                    out.flush(PATIENCE);
                }
            }
            out.flush(PATIENCE);
            return sent;
        });

        long drained = 0;
        try {
            for (int round = 0; round < 30; round++) {
                tail.await(0, PATIENCE);
                if (pausesTheEndpoint) {
                    target.pause("sensor", PATIENCE);
                } else {
                    target.pause(PATIENCE);
                }
                drained = drain(drained);
                target.resume("sensor");
                target.resume();
            }
        } finally {
            stop.set(true);
        }

        long sent = producer.get();
        assertThat(drain(drained)).isEqualTo(sent);
    }

    private long drain(long first) {
        MemorySegment records = tail.bytes();
        long[] found = records.toArray(I64);
        assertThat(found)
                .isEqualTo(LongStream.range(first, first + found.length).toArray());
        tail.set(0);
        return first + found.length;
    }
}
