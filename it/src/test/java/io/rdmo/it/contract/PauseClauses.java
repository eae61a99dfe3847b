package io.rdmo.it.contract;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** A pause stops writes and no calls, and an owner may rewrite a word during one, or after a flush. */
abstract class PauseClauses extends Clauses {
    PauseClauses(Deployment deployment) {
        super(deployment);
    }

    @Test
    void nothingIsWrittenFromTheReturnOfAPauseUntilTheResume() {
        int rounds = 200;
        for (int i = 0; i < rounds; i++) {
            out.append(tail, word(i + 1));
        }
        target.pause(PATIENCE);
        byte[] before = ownedData.bytes().asSlice(0, 4096).toArray(JAVA_BYTE);
        long length = ownedTail.value();
        out.append(tail, word(rounds + 1));
        long flush = assertPending(out, "the target is paused");

        assertThat(ownedTail.value()).isEqualTo(length);
        assertSameBytes(ownedData.bytes().asSlice(0, before.length), before);
        target.resume();
        out.awaitFlush(flush, PATIENCE);
        assertThat(ownedTail.bytes().toArray(JAVA_LONG_UNALIGNED))
                .isEqualTo(LongStream.rangeClosed(1, rounds + 1).toArray());
    }

    @Test
    void aPausedEndpointHoldsUpNoOther() {
        Endpoint other = newEndpoint();
        target.pause(out.name(), PATIENCE);
        out.append(tail, bytes("late"));
        long flush = assertPending(out, "the endpoint is paused");
        other.append(tail, bytes("early "));
        other.flush(PATIENCE);
        target.resume(out.name());
        out.awaitFlush(flush, PATIENCE);

        assertThat(appended()).isEqualTo("early late");
    }

    @Test
    void theOwnerRewritesAPointerAndACounterDuringAPause() {
        try (Batch batch = out.batch()) {
            batch.add(words, 8, 5);
            batch.append(tail, bytes("abcd"));
            batch.commit();
        }
        assertThat(ownedTail.await(0, PATIENCE)).isEqualTo(4);
        deployment.owner.pause(PATIENCE);
        out.append(tail, bytes("XY"));
        out.add(words, 8, 1);
        ownedTail.set(1);
        ownedWords.bytes().set(JAVA_LONG_UNALIGNED, 8, 100);
        deployment.owner.resume();
        out.flush(PATIENCE);

        assertThat(appended()).isEqualTo("aXY");
        assertThat(words.counter(8)).isEqualTo(101);
    }

    @Test
    void theOwnerRewindsAPointerAfterEachFlush() {
        for (int round = 0; round < 20; round++) {
            out.append(tail, bytes("round " + round));
            out.flush(PATIENCE);
            assertThat(appended()).isEqualTo("round " + round);
            ownedTail.set(0);
        }
    }
}
