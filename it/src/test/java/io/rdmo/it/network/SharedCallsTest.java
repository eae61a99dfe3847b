package io.rdmo.it.network;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.Region;
import io.rdmo.Result;
import io.rdmo.Target;
import io.rdmo.UnavailableException;
import io.rdmo.UnknownOutcomeException;
import io.rdmo.testing.Jvm;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The calls of a shared remote endpoint wait for the worker together, and each still learns its own outcome. */
class SharedCallsTest extends Fixture {
    private static final int THREADS = 8;

    private Jvm startStoppableWorker() throws IOException {
        Jvm worker = Jvm.brief(sandbox, WorkerMain.class, address, Long.toString(LONG_LEASE.toMillis()));
        address = worker.await("ready ");
        return worker;
    }

    private static <T> FutureTask<T> beginWaiting(Callable<T> call) {
        FutureTask<T> task = new FutureTask<>(call);
        Thread thread = Thread.ofPlatform().start(task);
        eventually().until(() -> Arrays.toString(thread.getStackTrace()).contains("Uplink.sleep"));
        return task;
    }

    @Tag("slow")
    @Test
    void noCallHoldsTheEndpointWhileItWaitsAndNoneCountsBeforeItIsQueued() throws Exception {
        Jvm worker = startStoppableWorker();
        Target target = connect().target(Party.MAIN_TARGET);
        Region words = target.create("words", 8);
        Endpoint out = target.sharedEndpoint("e");
        stop(worker);

        List<FutureTask<Long>> calls = new ArrayList<>();
        for (int i = 0; i < THREADS; i++) {
            calls.add(beginWaiting(() -> out.add(words, 0, 1)));
        }
        assertThat(out.sequence()).isZero();
        assertThat(calls).noneMatch(FutureTask::isDone);
        worker.signal("CONT");
        for (int i = 0; i < THREADS; i++) {
            assertThat(calls.get(i).get()).isEqualTo(i + 1);
        }
        assertThat(out.sequence()).isEqualTo(THREADS);

        out.setEnqueueTimeout(BRIEF);
        stop(worker);
        calls.clear();
        for (int i = 0; i < 2; i++) {
            calls.add(beginWaiting(() -> out.add(words, 0, 1)));
        }
        for (FutureTask<Long> sent : calls) {
            assertThatThrownBy(sent::get).hasCauseInstanceOf(UnknownOutcomeException.class);
        }
        assertThatThrownBy(out::sequence).hasMessageContaining("is closed");
    }

    @Test
    void aCallThatWasNeverSentIsTakenBackWithItsResultAndItsBatchCanBeCommittedAgain() throws Exception {
        startWorker(LONG_LEASE);
        Relay relay = relay();
        Target target = connect(relay.address()).target(Party.MAIN_TARGET);
        Region words = target.create("words", 8);
        Endpoint out = target.sharedEndpoint("e");
        relay.cut();
        awaitLoss(out);
        long before = out.sequence();
        out.setEnqueueTimeout(BRIEF);

        assertThatThrownBy(() -> out.withResult().add(words, 0, 100)).isInstanceOf(UnavailableException.class);
        try (Batch batch = out.batch()) {
            Result result = batch.withResult().add(words, 0, 1);
            CompletableFuture<?> future = result.toFuture();
            batch.checkpoint(7);
            assertThatThrownBy(batch::commit)
                    .isInstanceOf(UnavailableException.class)
                    .hasMessageContaining("nothing was enqueued");
            assertThat(out.sequence()).isEqualTo(before);
            assertThat(out.checkpoint()).isEmpty();

            relay.heal();
            out.setEnqueueTimeout(PATIENCE);
            batch.commit();
            future.get();
            assertThat(result.sequence()).isEqualTo(before + 1);
        }
        out.flush(PATIENCE);
        assertThat(words.counter(0)).isEqualTo(1);
        assertThat(out.checkpoint()).hasValue(7);
    }

    private static void awaitLoss(Endpoint out) {
        eventually()
                .untilAsserted(() -> assertThatThrownBy(() -> out.flush(BRIEF)).hasMessageContaining("cannot reach"));
    }

    @Test
    void everyCallThatReturnsAcrossCutsCountsOnceAndNoOtherDoes() throws Exception {
        startWorker(LONG_LEASE);
        Relay relay = relay();
        Target target = connect(relay.address()).target(Party.MAIN_TARGET);
        Region words = target.create("words", 8);
        Endpoint out = target.sharedEndpoint("e");
        Set<Long> sequences = ConcurrentHashMap.newKeySet();
        AtomicBoolean isOver = new AtomicBoolean();
        List<FutureTask<Void>> callers = new ArrayList<>();
        for (int i = 0; i < THREADS; i++) {
            callers.add(Party.begin(() -> {
                while (!isOver.get()) {
                    assertThat(sequences.add(out.add(words, 0, 1))).isTrue();
                }
            }));
        }

        for (int cut = 0; cut < 10; cut++) {
            int before = sequences.size();
            eventually().until(() -> sequences.size() > before + 100);
            relay.cut();
            relay.heal();
        }
        isOver.set(true);
        for (FutureTask<Void> caller : callers) {
            caller.get();
        }

        assertThat(out.sequence()).isEqualTo(sequences.size());
        out.flush(PATIENCE);
        assertThat(words.counter(0)).isEqualTo(sequences.size());
    }
}
