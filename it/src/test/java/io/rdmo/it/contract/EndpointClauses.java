package io.rdmo.it.contract;

import static io.rdmo.it.Sandbox.PATIENCE;
import static io.rdmo.it.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.Rdmo;
import io.rdmo.Target;
import io.rdmo.UnavailableException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What an endpoint keeps for its next writer, that it has one, and its limits. */
abstract class EndpointClauses extends Clauses {
    EndpointClauses(Deployment deployment) {
        super(deployment);
    }

    @Test
    void theNextWriterGoesOnFromTheLastCommittedBatchThoughNoneHasRun() {
        target.pause(PATIENCE);
        assertThat(out.checkpoint()).isEmpty();
        try (Batch batch = out.batch()) {
            batch.append(tail, bytes("a"));
            batch.append(tail, bytes("b"));
            batch.checkpoint(41);
            batch.commit();
            batch.append(tail, bytes("discarded"));
            batch.checkpoint(42);
        }
        out = reopen(out);

        assertThat(out.checkpoint()).hasValue(41);
        assertThat(out.append(tail, bytes("c"))).isEqualTo(3);
        target.resume();
        out.flush(PATIENCE);
        assertThat(appended()).isEqualTo("abc");
    }

    @Test
    void aSecondWriterIsRefusedByNameUntilTheFirstHasClosed() {
        try (Rdmo second = deployment.connect()) {
            List<Target> rivals = List.of(
                    target,
                    second.target(Deployment.TARGET),
                    deployment.sandbox.open().target(Deployment.TARGET));
            for (Target rival : rivals) {
                assertThatThrownBy(() -> rival.endpoint(out.name()))
                        .isInstanceOf(UnavailableException.class)
                        .hasMessageContainingAll(out.name(), "already has a writer");
            }
            out.append(tail, bytes("0"));
            out.close();

            for (int i = 1; i <= rivals.size(); i++) {
                try (Endpoint next = rivals.get(i - 1).endpoint(out.name())) {
                    next.append(tail, bytes(Integer.toString(i)));
                }
            }
        }
        reopen(out).flush(PATIENCE);
        assertThat(appended()).isEqualTo("0123");
    }

    @Test
    void aFullBacklogTimesOutSaysWhyAndHoldsUpNoOtherEndpoint() {
        byte[] payload = pattern(1, Deployment.BACKLOG_BYTES * 2 / 5);
        target.pause(out.name(), PATIENCE);
        out.append(tail, payload);
        out.append(tail, payload);
        out.setEnqueueTimeout(BRIEF);

        eventually()
                .untilAsserted(() -> assertThatThrownBy(() -> out.append(tail, payload))
                        .isInstanceOf(UnavailableException.class)
                        .hasMessageContainingAll(
                                "nothing was enqueued", "1 MiB backlog", out.name(), "the endpoint is paused"));
        Endpoint other = newEndpoint();
        other.add(words, 8, 1);
        other.flush(PATIENCE);

        out.setEnqueueTimeout(PATIENCE);
        target.resume(out.name());
        assertThat(out.append(tail, payload)).isEqualTo(3);
        out.flush(PATIENCE);
        assertThat(tail.value()).isEqualTo(3L * payload.length);
    }

    @Test
    void aDroppedEndpointStartsAgainFromNothing() {
        try (Batch batch = out.batch()) {
            batch.checkpoint(7);
            batch.append(tail.slice(0, 1), bytes("refused"));
            batch.commit();
        }
        refusalOf(out);
        assertThatThrownBy(() -> target.dropEndpoint(out.name(), PATIENCE)).isInstanceOf(UnavailableException.class);
        out.close();
        target.dropEndpoint(out.name(), PATIENCE);

        out = reopen(out);
        assertThat(out.checkpoint()).isEmpty();
        assertThat(out.append(tail, bytes("anew"))).isOne();
        out.flush(PATIENCE);
        assertThat(appended()).isEqualTo("anew");
    }
}
