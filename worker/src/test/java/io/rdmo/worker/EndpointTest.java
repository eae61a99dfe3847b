package io.rdmo.worker;

import static io.rdmo.internal.memory.Layouts.I64;
import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.PendingException;
import io.rdmo.Target;
import io.rdmo.UnavailableException;
import io.rdmo.internal.os.LockFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

class EndpointTest extends Fixture {
    private static final long PID = ProcessHandle.current().pid();

    @Test
    void aSecondWriterIsRefusedByNameAndTheFirstGoesOn() {
        sandbox.startWorker();
        Target second = sandbox.open().target("collector");
        String message = "endpoint sensor of target collector already has a writer (process " + PID + ")";

        assertThat(assertThrows(UnavailableException.class, () -> second.endpoint("sensor")))
                .hasMessage(message);
        assertThat(assertThrows(UnavailableException.class, () -> target.endpoint("sensor")))
                .hasMessage(message);
        assertThat(assertThrows(UnavailableException.class, () -> target.dropEndpoint("sensor", PATIENCE)))
                .hasMessage(message);

        out.append(tail, bytes("a"));
        out.close();
        Endpoint next = second.endpoint("sensor");
        next.append(tail, bytes("b"));
        next.flush(PATIENCE);
        assertThat(text(tail)).isEqualTo("ab");
    }

    @Test
    void aDroppedEndpointStartsAfreshWithoutItsCheckpointPauseOrRefusals() {
        sandbox.startWorker();
        for (int round = 0; round < 5; round++) {
            try (Batch batch = out.batch()) {
                batch.fence().append(tail, bytes("a"));
                batch.flush(PATIENCE);
                appendTooMuch(batch);
                batch.append(tail, bytes("b"));
                batch.checkpoint(5);
                batch.commit();
            }
            tail.await(2L * round + 1, PATIENCE);
            target.pause("sensor", PATIENCE);
            out.close();

            target.dropEndpoint("sensor", PATIENCE);
            reopen();

            assertThat(out.sequence()).isZero();
            assertThat(out.checkpoint()).isEmpty();
        }
        sandbox.restartWorker();
        out.flush(PATIENCE);
        assertThat(text(tail)).isEqualTo("ab".repeat(5));
    }

    @Test
    void anEndpointWithRequestsThatHaveNotRunIsNotDropped() {
        out.append(tail, bytes("a"));
        out.close();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> target.dropEndpoint("sensor", PATIENCE))
                .withMessageStartingWith("endpoint sensor of target collector has 1 request that has not run");
        reopen();
        out.append(tail, bytes("b"));
        out.close();

        assertThatIllegalArgumentException()
                .isThrownBy(() -> target.dropEndpoint("sensor", PATIENCE))
                .withMessageStartingWith("endpoint sensor of target collector has 2 requests that have not run");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> target.dropEndpoint("lost", PATIENCE))
                .withMessage("target collector has no endpoint lost");
        sandbox.startWorker();
        eventually().untilAsserted(() -> assertThat(text(tail)).isEqualTo("ab"));
    }

    @Test
    void theNextWriterFinishesADropThatTimedOut() throws IOException {
        sandbox.startWorker();
        out.flush(PATIENCE);
        sandbox.stopWorker();
        out.close();
        try (LockFile _ = sandbox.store().lockAsWorker()) {
            assertThrows(PendingException.class, () -> target.dropEndpoint("sensor", MOMENT));
        }
        sandbox.startWorker();

        reopen();

        assertThat(out.append(tail, bytes("a"))).isEqualTo(1);
        out.flush(PATIENCE);
        assertThat(text(tail)).isEqualTo("a");
    }

    @Test
    void writersThatComeAndGoWhileTheWorkerRetiresThemLoseNothing() {
        sandbox.startWorker();
        out.close();
        for (int round = 0; round < 60; round++) {
            try (Endpoint brief = target.endpoint("brief-" + round % 2)) {
                brief.append(tail, word(round));
            }
            // Each change brings a survey, in which the worker lets go of drained endpoints that have no writer.
            target.resume();
            assertThat(tail.await(8L * round, PATIENCE)).isEqualTo(8L * round + 8);
        }

        assertThat(tail.bytes().toArray(I64)).isEqualTo(LongStream.range(0, 60).toArray());
    }

    @Tag("slow")
    @Test
    void aClosedAndDrainedEndpointHoldsNoMappingOrDescriptor() {
        sandbox.startWorker();
        out.flush(PATIENCE);
        out.close();

        eventually().untilAsserted(() -> {
            assertThat(sandbox.mappings()).noneMatch(file -> file.contains("/endpoints/"));
            // The worker locks the directory and the target. It and the client each share the lock of this boot.
            Path locks = sandbox.directory().resolve("locks");
            assertThat(sandbox.descriptors())
                    .containsExactlyInAnyOrder(
                            locks, locks, locks, sandbox.directory().resolve("targets/" + target.name() + "/control"));
        });
    }

    @Test
    void closingRdmoClosesItsEndpointsAndKeepsWhatTheyEnqueued() {
        out.append(tail, bytes("a"));
        rdmo.close();
        rdmo.close();

        assertThatIllegalStateException().isThrownBy(out::startFlush).withMessage("endpoint sensor is closed");
        List<Executable> calls = List.of(
                () -> rdmo.target("collector"),
                () -> target.create("more", 8),
                () -> target.pause(PATIENCE),
                () -> tail.await(0, PATIENCE),
                rdmo::targets,
                target::regions,
                target::endpoint,
                target::resume);
        for (Executable call : calls) {
            assertThat(assertThrows(IllegalStateException.class, call))
                    .hasMessage("the Rdmo for " + sandbox.directory() + " is closed");
        }
        sandbox.startWorker();
        eventually().untilAsserted(() -> assertThat(text(tail)).isEqualTo("a"));
    }
}
