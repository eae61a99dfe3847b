package io.rdmo.worker;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.RefusedException;
import io.rdmo.Region;
import io.rdmo.Requests;
import io.rdmo.Result;
import io.rdmo.ResultRequests;
import io.rdmo.Status;
import io.rdmo.UnavailableException;
import io.rdmo.internal.store.Waits;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A thread that streams takes shortcuts, which must end when another thread comes, or a call of another kind. */
@Tag("slow")
class StreamingThreadsTest extends Fixture {
    /** Enough equal calls in a row for the last to take the shortcut. */
    private static final int STREAM = 5_000;

    /** The shortcut needs calls that come quickly, and lasts for one tick, so any one try may miss it. */
    private static final int ROUNDS = 20;

    private final ExecutorService threads = Executors.newCachedThreadPool();
    private Region counters;
    private Endpoint shared;

    @BeforeEach
    void openShared() {
        counters = target.create("counters", 4096);
        shared = target.sharedEndpoint("shared");
        sandbox.startWorker();
    }

    @AfterEach
    void endThreads() {
        threads.close();
    }

    private <T> CompletableFuture<T> meanwhile(Supplier<T> work) {
        return CompletableFuture.supplyAsync(work, threads);
    }

    private long[] stream(int calls) {
        return IntStream.range(0, calls)
                .mapToLong(_ -> shared.add(counters, 0, 1))
                .toArray();
    }

    @Test
    void racingStreamsGetEachSequenceOnce() {
        List<CompletableFuture<long[]>> streams = IntStream.range(0, 4)
                .mapToObj(_ -> meanwhile(() -> stream(20 * STREAM)))
                .toList();

        long[] sequences = streams.stream()
                .flatMapToLong(each -> LongStream.of(each.join()))
                .sorted()
                .toArray();

        assertThat(sequences).isEqualTo(LongStream.rangeClosed(1, 80 * STREAM).toArray());
        shared.flush(PATIENCE);
        assertThat(counters.counter(0)).isEqualTo(80 * STREAM);
    }

    @Test
    void aFenceHoldsForACallThatRepeatsTheStreamsLast() {
        for (int round = 1; round <= ROUNDS; round++) {
            appendTooMuch(shared);
            stream(STREAM);

            shared.fence().add(counters, 0, 1);

            assertThat(refusalOf(shared).count()).isEqualTo(2);
            assertThat(counters.counter(0)).isEqualTo((long) round * STREAM);
        }
    }

    @Test
    void aThreadHearsOfARefusalInItsStreamThoughAnothersFlushHasReportedIt() {
        Region small = target.create("small", STREAM - 1);
        var pointer = counters.pointer(8, small);
        for (int i = 0; i < STREAM; i++) {
            shared.append(pointer, new byte[1]);
        }

        meanwhile(() -> assertThrows(RefusedException.class, () -> shared.flush(PATIENCE)))
                .join();

        assertThat(assertThrows(RefusedException.class, () -> shared.flush(PATIENCE)))
                .extracting(RefusedException::status, RefusedException::sequence)
                .containsExactly(Status.REGION_FULL, (long) STREAM);
    }

    @Test
    void aStreamEndsAtItsThreadsBatchAndAtAClose() {
        for (int round = 0; round < ROUNDS; round++) {
            stream(STREAM);
            try (Batch batch = shared.batch()) {
                batch.add(counters, 0, 1);
                assertThatThrownBy(() -> stream(1)).hasMessageContaining("batch under way");
            }
        }
        stream(STREAM);

        CompletableFuture.runAsync(shared::close, threads).join();

        assertThatThrownBy(() -> stream(1)).hasMessageContaining("is closed");
        try (Endpoint next = target.endpoint("shared")) {
            assertThat(next.sequence()).isEqualTo((ROUNDS + 1) * STREAM);
        }
    }

    @Test
    void aStreamLeavesTheRoomThatAnotherThreadWaitsFor() throws Exception {
        byte[] wholeBacklog = new byte[4 * MIB];
        target.pause(PATIENCE);
        sandbox.store().target("collector").control().setBacklogLimit(wholeBacklog.length);
        for (int round = 0; round < ROUNDS; round++) {
            var large = new FutureTask<>(
                    () -> assertThrows(UnavailableException.class, () -> shared.append(tail, wholeBacklog)));
            stream(STREAM);
            Thread waiter = Thread.ofPlatform().start(large);
            while (waiter.getState() != Thread.State.TIMED_WAITING && !large.isDone()) {
                Waits.giveWay();
            }
            // The shortcut is only for the thread that had the lock last.
            shared.sequence();

            long sequence = shared.ifRoom().add(counters, 0, 1);

            waiter.interrupt();
            assertThat(large.get()).hasMessageContaining("for room");
            assertThat(sequence).isEqualTo(Requests.FULL);
        }
    }

    @Test
    void twoThreadsThatCollectTheSameResultsBothGetEachValue() {
        for (int round = 0; round < 10; round++) {
            long offset = (long) round * Long.BYTES;
            try (Endpoint endpoint = target.endpoint("tickets-" + round)) {
                ResultRequests asking = endpoint.withResult();
                List<Result> results = IntStream.range(0, 2 * STREAM)
                        .mapToObj(_ -> asking.add(counters, offset, 1))
                        .toList();
                Supplier<long[]> collect = () -> valuesOf(results);

                CompletableFuture<long[]> others = meanwhile(collect);

                assertThat(collect.get())
                        .isEqualTo(LongStream.range(0, 2 * STREAM).toArray())
                        .isEqualTo(others.join());
            }
            try (Endpoint next = target.endpoint("tickets-" + round)) {
                assertThat(next.uncollectedResults()).isEmpty();
            }
        }
    }

    /** The other thread opens the run, so that the refused request is this thread's only one since its last flush. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aThreadHearsOfARefusalInARunThatAnotherThreadBegan(boolean hadLockLast) {
        Region small = target.create("small", STREAM);
        for (int round = 1; round <= ROUNDS; round++) {
            var pointer = counters.pointer((long) round * Long.BYTES, small);
            meanwhile(() -> IntStream.range(0, STREAM)
                            .mapToLong(_ -> shared.append(pointer, new byte[1]))
                            .sum())
                    .join();
            if (hadLockLast) {
                shared.sequence();
            }
            long refused = shared.append(pointer, new byte[1]);

            meanwhile(() -> refusalOf(shared)).join();

            assertThat(refusalOf(shared).sequence()).isEqualTo(refused);
        }
    }

    @Test
    void aSecondThreadsRejectedCallsCostAStreamNoResult() {
        ResultRequests stranger = out.withResult();
        AtomicBoolean isOver = new AtomicBoolean();
        AtomicInteger rejected = new AtomicInteger();
        try (Batch batch = out.batch()) {
            CompletableFuture<Void> intruding = CompletableFuture.runAsync(
                    () -> {
                        for (; !isOver.get(); rejected.incrementAndGet()) {
                            assertThrows(IllegalStateException.class, () -> stranger.add(counters, 8, 1));
                        }
                    },
                    threads);
            try {
                ResultRequests asking = batch.withResult();
                for (long first = 0; rejected.get() < 10 * STREAM && !intruding.isDone(); first += STREAM) {
                    List<Result> results = IntStream.range(0, STREAM)
                            .mapToObj(_ -> asking.add(counters, 0, 1))
                            .toList();
                    batch.commit();
                    assertThat(valuesOf(results))
                            .isEqualTo(LongStream.range(first, first + STREAM).toArray());
                }
            } finally {
                isOver.set(true);
            }
            intruding.join();
        }
    }

    private static long[] valuesOf(List<Result> results) {
        return results.stream()
                .mapToLong(result -> result.await(PATIENCE).value())
                .toArray();
    }
}
