package io.rdmo.it.contract;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.Endpoint;
import io.rdmo.Status;
import io.rdmo.UnavailableException;
import io.rdmo.testing.RespClient;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The clauses on an endpoint's one writer, its backlog and pauses, for a Redis client. */
abstract class RespEndpointClauses extends RespClauses {

    RespEndpointClauses(Deployment deployment) {
        super(deployment);
    }

    @Test
    void aJavaWriterAndRedisClientsTakeTurnsAndEachGoesOnFromTheLastCommittedBatch() {
        target.pause(PATIENCE);
        transact(Stream.of(command("RDMO.APPEND @ 1 words 0 data a"), command("RDMO.APPEND @ 2 words 0 data b")));
        client.pipeline("MULTI", expand("RDMO.APPEND @ 3 words 0 data discarded"), "DISCARD");
        assertThatThrownBy(() -> target.endpoint(endpoint))
                .isInstanceOf(UnavailableException.class)
                .hasMessageContaining("already has a writer");

        assertThat(call("RDMO.CLOSE @")).isEqualTo("+OK");
        try (Endpoint java = target.endpoint(endpoint)) {
            assertThat(java.checkpoint()).hasValue(2);
            java.append(tail, bytes("c"));
            assertThat(call("RDMO.APPEND @ 3 words 0 data d"))
                    .asString()
                    .startsWith("-UNAVAILABLE NOT_NOW")
                    .contains("already has a writer");
        }
        assertThat(write("APPEND", "words 0 data d")).isEqualTo(3);
        target.resume();
        flush();
        assertThat(appended()).isEqualTo("abcd");
    }

    @Test
    void aDroppedEndpointStartsAgainFromNothing() {
        assertFlushRefuses(write("APPEND", "words 0 data refused --slice 0 1"), Status.REGION_FULL, 1);
        assertThat(call("RDMO.CLOSE @")).isEqualTo("+OK");
        assertThat(target.hasEndpoint(endpoint)).isTrue();
        target.dropEndpoint(endpoint, PATIENCE);

        assertThat(call("RDMO.LAST @")).isEqualTo(0L);
        flush();
        assertThat(target.hasEndpoint(endpoint)).isFalse();
        assertThat(write("APPEND", "words 0 data anew --flush")).isOne();
        assertThat(appended()).isEqualTo("anew");
    }

    @Test
    void aPausedEndpointWithAFullBacklogHoldsUpNoOther() {
        String large = "L".repeat(Deployment.BACKLOG_BYTES * 2 / 5);
        write("APPEND", "words 0 data first- --flush");
        target.pause(endpoint, PATIENCE);
        write("APPEND", "words 0 data", large);
        write("APPEND", "words 0 data", large);
        RespClient waiting = begin("RDMO.APPEND @ 4 words 0 data", large, "--flush");

        assertThat(call("RDMO.APPEND @-other 1 words 0 data early- --flush")).isEqualTo(1L);
        assertThat(call("RDMO.LAST @")).isEqualTo(3L);
        target.resume(endpoint);
        assertThat(waiting.read()).isEqualTo(4L);
        assertSameBytes(ownedTail.bytes(), bytes("first-early-" + large.repeat(3)));
    }

    @Test
    void nothingIsWrittenDuringAPauseInWhichTheOwnerRewritesAPointerAndACounter() {
        write("ADD", "words 8 5");
        write("APPEND", "words 0 data abcd");
        assertThat(ownedTail.await(0, PATIENCE)).isEqualTo(4);

        deployment.owner.pause(PATIENCE);
        write("APPEND", "words 0 data XY");
        RespClient waiting = begin("RDMO.ADD @ 4 words 8 1 --result");
        eventually().until(() -> call("RDMO.LAST @").equals(4L));
        assertThat(appended()).isEqualTo("abcd");
        ownedTail.set(1);
        ownedWords.bytes().set(JAVA_LONG_UNALIGNED, 8, 100);
        deployment.owner.resume();

        assertThat(waiting.read()).isEqualTo(List.of(4L, "OK", 100L));
        assertThat(appended()).isEqualTo("aXY");
    }
}
