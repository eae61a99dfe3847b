package io.rdmo.it.contract;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.RejectedException;
import io.rdmo.Status;
import io.rdmo.UnknownOutcomeException;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An endpoint that many threads call at once. */
abstract class SharedEndpointClauses extends Clauses {
    private static final int THREADS = 16;
    private static final int RECORDS = 240;
    private static final int IN_A_BATCH = 3;

    private Endpoint shared;

    SharedEndpointClauses(Deployment deployment) {
        super(deployment);
    }

    @BeforeEach
    void openShared() {
        shared = newSharedEndpoint();
    }

    private static boolean startsBatch(int record) {
        return record % 40 == 10;
    }

    private void send(long thread) {
        for (int record = 0; record < RECORDS; ) {
            if (startsBatch(record)) {
                try (Batch batch = shared.batch()) {
                    for (int i = 0; i < IN_A_BATCH; i++) {
                        batch.append(tail, word(thread << 32 | record++));
                    }
                    batch.commit();
                }
            } else {
                shared.append(tail, word(thread << 32 | record++));
            }
            if (record % 60 == 0) {
                shared.fence().add(words, 8 + 8 * thread, 1);
                shared.flush(PATIENCE);
                assertThat(ownedWords.counter(8 + 8 * thread)).isEqualTo(record / 60);
            }
        }
    }

    @ParameterizedTest(name = "virtual: {0}")
    @ValueSource(booleans = {false, true})
    void eachThreadsRequestsRunOnceInItsOrderAndItsBatchesWhole(boolean areVirtual) throws Exception {
        Thread.Builder builder = areVirtual ? Thread.ofVirtual() : Thread.ofPlatform();
        try (ExecutorService threads = Executors.newThreadPerTaskExecutor(builder.factory())) {
            List<Future<?>> senders = new ArrayList<>();
            for (long thread = 0; thread < THREADS; thread++) {
                long own = thread;
                senders.add(threads.submit(() -> send(own)));
            }
            for (Future<?> sender : senders) {
                resultOf(sender);
            }
        }

        long[] log = ownedTail.bytes().toArray(ValueLayout.JAVA_LONG_UNALIGNED);
        int[] next = new int[THREADS];
        for (int i = 0; i < log.length; i++) {
            assertThat((int) log[i]).isEqualTo(next[(int) (log[i] >>> 32)]++);
            if (startsBatch((int) log[i])) {
                assertThat(log[i + IN_A_BATCH - 1]).isEqualTo(log[i] + IN_A_BATCH - 1);
            }
        }
        assertThat(next).containsOnly(RECORDS);
    }

    @Test
    void aThreadThatWaitsOrHasABatchOpenHoldsUpNoOther() throws Exception {
        target.pause(shared.name(), PATIENCE);
        Future<?> waiting = meanwhile(() -> {
            shared.flush(PATIENCE);
            return null;
        });
        eventually().until(() -> shared.sequence() == 1);

        try (Batch batch = shared.batch()) {
            batch.append(tail, bytes("b"));
            assertThat(resultOf(meanwhile(() -> shared.append(tail, bytes("a")))))
                    .isEqualTo(2);
            batch.checkpoint(7);
            batch.commit();
            batch.append(tail, bytes("discarded"));
        }

        assertThat(waiting).isNotDone();
        target.resume(shared.name());
        resultOf(waiting);
        shared.flush(PATIENCE);
        assertThat(appended()).isEqualTo("ab");
        assertThat(shared.checkpoint()).hasValue(7);
    }

    @Test
    void aFenceAppliesToItsOwnThreadsNextRequest() throws Exception {
        shared.append(tail.slice(0, 1), bytes("refused"));
        shared.fence();

        resultOf(meanwhile(() -> shared.append(tail, bytes("unfenced"))));
        shared.append(tail, bytes("fenced"));

        assertRefused(shared, 1, Status.REGION_FULL, 2);
        assertThat(appended()).isEqualTo("unfenced");
    }

    @Test
    void aThreadHearsOfItsRefusalThoughAnothersFlushHasReportedIt() throws Exception {
        shared.append(tail.slice(0, 1), bytes("refused"));
        resultOf(meanwhile(() -> {
            assertRefused(shared, 1, Status.REGION_FULL, 1);
            shared.append(tail, bytes("a"));
            shared.flush(PATIENCE);
            return null;
        }));

        assertThatThrownBy(() -> shared.fence().append(tail, bytes("too early")))
                .isInstanceOf(RejectedException.class)
                .hasMessageContaining("FENCE_BROKEN");
        assertRefused(shared, 1, Status.REGION_FULL, 1);
        shared.append(tail, bytes("b"));
        shared.flush(PATIENCE);
        assertThat(appended()).isEqualTo("ab");
    }

    @Test
    void aThreadThatWaitsForRoomGoesOnOnceThereIsSome() throws Exception {
        byte[] payload = pattern(1, Deployment.BACKLOG_BYTES * 3 / 5);
        target.pause(shared.name(), PATIENCE);
        shared.append(tail, payload);
        Future<Long> waiting = meanwhile(() -> shared.append(tail, payload));

        assertThat(shared.sequence()).isOne();
        target.resume(shared.name());

        assertThat(resultOf(waiting)).isEqualTo(2);
        shared.flush(PATIENCE);
        assertThat(tail.value()).isEqualTo(2L * payload.length);
    }

    @Test
    void aCloseEndsTheOtherThreadsWaitsAndCallsByName() {
        target.pause(shared.name(), PATIENCE);
        Future<?> waiting = meanwhile(() -> {
            shared.flush(PATIENCE);
            return null;
        });
        eventually().until(() -> shared.sequence() == 1);

        shared.close();

        assertThatThrownBy(() -> resultOf(waiting)).hasCauseInstanceOf(UnknownOutcomeException.class);
        assertThatThrownBy(() -> shared.append(tail, bytes("late")))
                .isInstanceOf(IllegalStateException.class)
                .hasMessageContaining("is closed");
        target.resume(shared.name());
    }
}
