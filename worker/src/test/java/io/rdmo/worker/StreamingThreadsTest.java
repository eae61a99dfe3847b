package io.rdmo.worker;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.RefusedException;
import io.rdmo.Region;
import io.rdmo.Result;
import io.rdmo.ResultRequests;
import io.rdmo.Status;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A thread that streams takes shortcuts, which must end when another thread comes, or a call of another kind. */
class StreamingThreadsTest extends Fixture {
    /** Enough equal calls in a row for the last to take the shortcut. */
    private static final int STREAM = 5_000;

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
        shared.append(tail.slice(0, 1), bytes("refused"));
        stream(STREAM);

        shared.fence().add(counters, 0, 1);

        assertThat(assertThrows(RefusedException.class, () -> shared.flush(PATIENCE))
                        .count())
                .isEqualTo(2);
        assertThat(counters.counter(0)).isEqualTo(STREAM);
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
        stream(STREAM);
        try (Batch batch = shared.batch()) {
            batch.add(counters, 0, 1);
            assertThatThrownBy(() -> stream(1)).hasMessageContaining("batch under way");
        }
        stream(STREAM);

        CompletableFuture.runAsync(shared::close, threads).join();

        assertThatThrownBy(() -> stream(1)).hasMessageContaining("is closed");
        try (Endpoint next = target.endpoint("shared")) {
            assertThat(next.sequence()).isEqualTo(2 * STREAM);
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
                Supplier<long[]> collect = () -> results.stream()
                        .mapToLong(result -> result.await(PATIENCE).value())
                        .toArray();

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
}
