package io.rdmo.it.contract;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.PendingException;
import io.rdmo.Rdmo;
import io.rdmo.Requests;
import io.rdmo.Scatter;
import io.rdmo.Status;
import io.rdmo.Target;
import io.rdmo.UnavailableException;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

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

    @ParameterizedTest(name = "shared: {0}")
    @ValueSource(booleans = {false, true})
    void aCallThatMayNotWaitIsTurnedAwayByAFullBacklogAndChangesNothing(boolean isShared) {
        Endpoint endpoint = isShared ? newSharedEndpoint() : out;
        byte[] payload = pattern(1, Deployment.BACKLOG_BYTES * 2 / 5);
        assertThat(endpoint.backlog()).isZero();
        assertThat(endpoint.backlogLimit()).isEqualTo(Deployment.BACKLOG_BYTES);
        target.pause(endpoint.name(), PATIENCE);
        assertThat(endpoint.ifRoom().append(tail, payload)).isEqualTo(1);
        assertThat(endpoint.ifRoom().append(tail, payload)).isEqualTo(2);

        assertThat(endpoint.ifRoom().append(tail, payload)).isEqualTo(Requests.FULL);
        assertThat(endpoint.ifRoom().scatter(new Scatter().put(data, 0, payload)))
                .isEqualTo(Requests.FULL);
        assertThat(endpoint.backlog()).isBetween(2L * payload.length, 2L * payload.length + 256);
        assertThat(endpoint.ifRoom().add(words, 8, 1)).as("a smaller one").isEqualTo(3);
        try (Batch batch = endpoint.batch()) {
            batch.append(tail, payload);
            assertThat(batch.tryCommit()).isFalse();
            target.resume(endpoint.name());
            eventually().until(batch::tryCommit);
        }

        endpoint.flush(PATIENCE);
        assertThat(endpoint.sequence()).isEqualTo(5);
        assertThat(tail.value()).isEqualTo(3L * payload.length);
        eventually().until(() -> endpoint.backlog() == 0);
    }

    @Test
    void smallCallsThatMayNotWaitStopAtTheLimit() {
        byte[] payload = pattern(2, 1000);
        target.pause(out.name(), PATIENCE);
        long accepted = 0;
        while (out.ifRoom().append(tail, payload) != Requests.FULL) {
            accepted++;
        }

        assertThat(out.backlog()).isBetween(out.backlogLimit() - 2L * payload.length, out.backlogLimit());
        target.resume(out.name());
        out.flush(PATIENCE);
        assertThat(tail.value()).isEqualTo(accepted * payload.length);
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
        assertThat(target.hasEndpoint(out.name())).isTrue();
        target.dropEndpoint(out.name(), PATIENCE);
        assertThat(target.hasEndpoint(out.name())).isFalse();

        out = reopen(out);
        assertThat(out.checkpoint()).isEmpty();
        assertThat(out.append(tail, bytes("anew"))).isOne();
        out.flush(PATIENCE);
        assertThat(appended()).isEqualTo("anew");
    }

    @Test
    void anotherThreadCanWaitForARequestToRunWhileTheEndpointGoesOn() throws Exception {
        target.pause(PATIENCE);
        long refused = out.append(tail.slice(0, 1), bytes("too much"));
        assertThatThrownBy(() -> out.awaitRun(refused, BRIEF))
                .isInstanceOf(PendingException.class)
                .hasMessageContaining("for request " + refused + " of");
        Future<String> seen = meanwhile(() -> {
            out.awaitRun(refused + 1, PATIENCE);
            return appended();
        });
        out.append(tail, bytes("ab"));
        target.resume();
        assertThat(resultOf(seen)).isEqualTo("ab");
        assertRefused(out, refused, Status.REGION_FULL, 1);
    }
}
