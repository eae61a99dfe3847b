package io.rdmo.it.contract;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.PendingException;
import io.rdmo.RefusedException;
import io.rdmo.Requests;
import io.rdmo.Result;
import io.rdmo.ResultRequests;
import io.rdmo.RingReader;
import io.rdmo.Scatter;
import io.rdmo.Status;
import io.rdmo.UnavailableException;
import io.rdmo.UnknownOutcomeException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** A request that asks gets its result with no flush, and the endpoint keeps the result until it is collected. */
abstract class ResultClauses extends Clauses {
    private static final int LIMIT = 16_384;

    ResultClauses(Deployment deployment) {
        super(deployment);
    }

    @Test
    void eachOpHasItsValueAndIsVisibleWhenItsResultComes() {
        ResultRequests asking = out.withResult();
        out.add(words, 8, 40);
        assertThat(asking.add(words, 8, 2).await(PATIENCE).value()).isEqualTo(40);
        assertThat(ownedWords.counter(8)).isEqualTo(42);

        out.append(tail, bytes("abc"));
        assertThat(asking.append(tail, bytes("de")).await(PATIENCE).value()).isEqualTo(3);
        assertThat(asking.append(tail, ByteBuffer.wrap(bytes("f")))
                        .await(PATIENCE)
                        .value())
                .isEqualTo(5);
        assertThat(appended()).isEqualTo("abcdef");

        Scatter row = put(data, 100, "row").guard(words.guard(16));
        assertThat(asking.scatter(row).await(PATIENCE).value()).isEqualTo(2);
        assertThat(asking.scatter(row).await(PATIENCE).value()).isEqualTo(4);
        Result plain = asking.scatter(put(data, 200, "x")).await(PATIENCE);
        assertThat(plain.value()).isZero();
        assertThat(plain.status()).isEmpty();
        assertThat(plain.sequence()).isEqualTo(out.sequence());
        assertThat(asking.startFlush().await(PATIENCE).isApplied()).isTrue();
    }

    @Test
    void aPushHasThePositionThatItsReaderSeesOnEveryLap() {
        try (RingReader reader = ownedRing.reader()) {
            for (int lap = 0; lap < 8; lap++) {
                List<Result> pushes = new ArrayList<>();
                try (Batch batch = out.batch()) {
                    for (int i = 0; i < 5; i++) {
                        pushes.add(batch.withResult().push(ring, pattern(i, 300)));
                    }
                    batch.commit();
                }
                for (Result push : pushes) {
                    long position = push.await(PATIENCE).value();
                    assertThat(reader.next()).isTrue();
                    assertThat(reader.position()).isEqualTo(position);
                    reader.release();
                }
            }
        }
    }

    @Test
    void aLargePayloadHasItsOffset() {
        out.append(tail, bytes("head"));
        MemorySegment large = Deployment.memory(300 << 10).copyFrom(MemorySegment.ofArray(pattern(1, 300 << 10)));
        Result result = out.when(words, 8, 0).withResult().append(tail, large);
        assertThat(result.await(PATIENCE).value()).isEqualTo(4);
        assertSameBytes(ownedTail.bytes().asSlice(4), pattern(1, 300 << 10));
    }

    @Test
    void resultsMixWithOtherRequestsAndMayBeCollectedInAnyOrder() {
        out.pipelineAtRiskOfLoss();
        Random random = new Random(7);
        long sum = 0;
        for (int round = 0; round < 5; round++) {
            Map<Result, Long> expected = new HashMap<>();
            // Over a link each single call is a batch of one, so the later rounds vary the batches' sizes instead.
            try (Batch batch = round == 0 || deployment.kind == Deployment.Kind.SIDECAR ? null : out.batch()) {
                Requests requests = batch == null ? out : batch;
                for (int i = 0; i < 8000; i++, sum++) {
                    if (random.nextInt(round + 2) == 0) {
                        requests.add(words, 8, 1);
                    } else {
                        expected.put(requests.withResult().add(words, 8, 1), sum);
                    }
                    if (batch != null && (random.nextInt(32) == 0 || i == 7999)) {
                        batch.commit();
                    }
                }
            }
            expected.forEach(
                    (result, old) -> assertThat(result.await(PATIENCE).value()).isEqualTo(old));
        }
    }

    @Test
    void pastTheLimitACallIsRefusedAtOnceAndOneForgottenResultBlocksNothing() {
        List<Result> all = new ArrayList<>();
        try (Batch batch = out.batch()) {
            for (int i = 0; i < LIMIT; i++) {
                all.add(batch.withResult().add(words, 8, 1));
            }
            batch.commit();
        }
        assertThatThrownBy(() -> out.withResult().add(words, 8, 1))
                .isInstanceOf(UnavailableException.class)
                .hasMessageContainingAll("16,384 results outstanding", "collect");
        Result full = out.ifRoom().withResult().add(words, 8, 1);
        assertThat(full.sequence()).isEqualTo(Requests.FULL);
        assertThatThrownBy(full::value).isInstanceOf(IllegalStateException.class);
        assertThat(out.sequence()).isEqualTo(LIMIT);

        all.subList(1, LIMIT).forEach(result -> result.await(PATIENCE));
        out.pipelineAtRiskOfLoss();
        List<CompletableFuture<Result>> futures = new ArrayList<>();
        for (int i = 0; i < 2 * LIMIT; i++) {
            futures.add(out.withResult().add(words, 8, 1).toFuture());
        }
        assertThat(futures.stream().mapToLong(future -> future.join().value()).toArray())
                .isEqualTo(LongStream.range(LIMIT, 3 * LIMIT).toArray());
        assertThat(all.getFirst().value()).isZero();
    }

    @Test
    void aResultThatHasNotComeSaysWhyAndCanBeAwaitedAgain() throws Exception {
        target.pause(PATIENCE);
        Result result = out.withResult().add(words, 8, 1);
        CompletableFuture<Result> future = out.withResult().add(words, 8, 1).toFuture();
        assertThat(result.isDone()).isFalse();
        assertThatThrownBy(result::value).hasMessageContaining("has not come yet");
        eventually()
                .untilAsserted(() -> assertThatThrownBy(() -> result.await(BRIEF))
                        .isInstanceOf(PendingException.class)
                        .hasMessageContainingAll("result of request 1", "the target is paused"));
        assertThat(future).isNotDone();
        target.resume();
        eventually().until(result::isDone);
        assertThat(result.value()).isZero();
        assertThat(resultOf(future).value()).isEqualTo(1);
    }

    @Test
    void aBatchsResultsExistOnlyOnceItIsCommitted() throws Exception {
        for (Endpoint endpoint : List.of(out, newSharedEndpoint())) {
            endpoint.add(words, 16, 1);
            Result discarded;
            CompletableFuture<Result> kept;
            try (Batch batch = endpoint.batch()) {
                batch.add(words, 16, 1);
                Result result = batch.withResult().add(words, 24, 1);
                kept = result.toFuture();
                assertThat(result.sequence()).isZero();
                assertThatThrownBy(() -> result.await(PATIENCE)).hasMessageContaining("not committed");
                assertThat(batch.withResult().startFlush().await(PATIENCE).sequence())
                        .isEqualTo(4);
                discarded = batch.withResult().add(words, 24, 100);
            }
            assertThat(resultOf(kept).sequence()).isEqualTo(3);
            assertThat(resultOf(kept).value()).isEqualTo(words.counter(24) - 1);
            assertThatThrownBy(discarded::value).hasMessageContaining("discarded");
            assertThat(reopen(endpoint).uncollectedResults()).isEmpty();
        }
    }

    @Test
    void aRejectedCallHoldsNoSlot() {
        for (int i = 0; i <= LIMIT; i++) {
            assertRejected(Status.MISALIGNED, () -> out.withResult().add(words, 3, 1));
        }
        out.add(words, 8, 5);
        assertThat(out.withResult().add(words, 8, 1).await(PATIENCE).value()).isEqualTo(5);
    }

    @Test
    void aRefusalThatAResultHasDeliveredNoLongerStands() {
        Result full = out.withResult().append(tail.slice(0, 2), bytes("abc")).await(PATIENCE);
        assertThat(full.status()).contains(Status.REGION_FULL);
        assertThat(full.wordValue()).isEmpty();
        assertThatThrownBy(full::value)
                .isInstanceOf(RefusedException.class)
                .hasMessageContainingAll("append 1 of " + out.name(), "do not fit the 2-byte slice of data");
        assertThat(out.isSettled()).isTrue();
        out.fence().append(tail, bytes("done"));
        out.flush(PATIENCE);
        assertThat(appended()).isEqualTo("done");
    }

    @Test
    void aDeliveredRefusalDoesNotStandForTheNextWriterEither() {
        assertThat(out.compareAndSwap(words, 8, 1, 2).await(PATIENCE).isApplied())
                .isFalse();
        out = reopen(out);
        out.fence().append(tail, bytes("done"));
        out.flush(PATIENCE);
        assertThat(appended()).isEqualTo("done");
    }

    @Test
    void aRefusalStandsUntilItsResultIsCollectedOrAFlushReportsIt() {
        Result forgotten = out.compareAndSwap(words, 8, 1, 2);
        assertThat(out.compareAndSwap(words, 8, 3, 4).await(PATIENCE).isApplied())
                .isFalse();
        assertThat(out.isSettled()).isFalse();
        Result fenced = out.fence().withResult().append(tail, bytes("done"));
        assertThat(fenced.await(PATIENCE).status()).contains(Status.FENCE_BROKEN);

        assertRefused(out, forgotten.sequence(), Status.CONDITION_FAILED, 1);
        out.fence().append(tail, bytes("done"));
        out.flush(PATIENCE);
        assertThat(appended()).isEqualTo("done");
        assertThat(forgotten.wordValue()).hasValue(0);
    }

    @Test
    void aResultDeliversNoOtherRequestsRefusal() {
        assertThat(out.compareAndSwap(words, 8, 1, 2).await(PATIENCE).isApplied())
                .isFalse();
        long unasked = out.append(tail.slice(0, 2), bytes("abc"));
        assertThat(out.compareAndSwap(words, 8, 1, 2).await(PATIENCE).isApplied())
                .isFalse();
        out.fence().append(tail, bytes("done"));
        out.compareAndSwap(words, 8, 1, 2);
        long flush = out.startFlush();
        for (int again = 0; again < 2; again++) {
            assertThat(assertThrows(RefusedException.class, () -> out.awaitFlush(flush, PATIENCE)))
                    .extracting(RefusedException::sequence, RefusedException::count)
                    .containsExactly(unasked, 3L);
        }
        assertThat(appended()).isEmpty();
    }

    @Test
    void aDeliveredRefusalBreaksNoFenceOnceAnEarlierFlushHasReportedTheRest() {
        out.append(tail.slice(0, 2), bytes("abc"));
        long flush = out.startFlush();
        assertThat(out.compareAndSwap(words, 8, 1, 2).await(PATIENCE).isApplied())
                .isFalse();
        try (Batch batch = out.batch()) {
            batch.add(words, 16, 1);
            batch.commit();
        }
        assertThrows(RefusedException.class, () -> out.awaitFlush(flush, PATIENCE));

        assertThat(out.fence().withResult().add(words, 16, 1).await(PATIENCE).status())
                .isEmpty();
    }

    @Test
    void aRefusalThatAFutureAndACallerBothCollectBreaksNoFence() {
        for (int i = 0; i < 200; i++) {
            Result refused = out.compareAndSwap(words, 8, 1, 2);
            var _ = refused.toFuture();
            refused.await(PATIENCE);
            assertThat(out.fence()
                            .withResult()
                            .add(words, 16, 1)
                            .await(PATIENCE)
                            .status())
                    .isEmpty();
        }
    }

    @Test
    void aCloseLetsFuturesCollectTheResultsThatHaveCome() {
        target.pause(PATIENCE);
        List<CompletableFuture<Result>> futures = new ArrayList<>();
        for (int i = 0; i < 20; i++) {
            futures.add(out.compareAndSwap(words, 8, 1, 2).toFuture());
        }
        // An action that takes a while keeps the later futures behind the flush.
        var _ = futures.getFirst().thenRun(() -> LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(100)));
        target.resume();
        out.flush(PATIENCE);
        out = reopen(out);

        assertThat(futures).allMatch(future -> !future.join().isApplied());
        assertThat(out.uncollectedResults()).isEmpty();
        out.flush(PATIENCE);
    }

    @Test
    void anInterruptedThreadCanAskForAnEndpointsFirstResult() {
        Thread.currentThread().interrupt();
        Result first;
        try {
            first = out.withResult().add(words, 8, 1);
        } finally {
            assertThat(Thread.interrupted()).isTrue();
        }
        assertThat(first.await(PATIENCE).value()).isZero();
    }

    @Test
    void anyMixOfConditionsResultsAndBatchesGivesTheValuesOfAPlainModel() {
        Random random = new Random(11);
        long sum = 0;
        long length = 0;
        for (Endpoint endpoint : List.of(out, newSharedEndpoint())) {
            for (int round = 0; round < 60; round++) {
                // A negative value stands for a failed condition.
                Map<Result, Long> expected = new HashMap<>();
                try (Batch batch = random.nextBoolean() ? endpoint.batch() : null) {
                    Requests plain = batch == null ? endpoint : batch;
                    for (int run = 0; run < 6; run++) {
                        boolean isAdd = random.nextBoolean();
                        boolean asks = random.nextBoolean();
                        boolean isConditional = random.nextInt(3) == 0;
                        for (int left = 1 + random.nextInt(5); left > 0; left--) {
                            boolean fails = asks && isConditional && random.nextBoolean();
                            Requests ops = isConditional ? plain.when(words, 8, fails ? -1 : sum) : plain;
                            if (asks) {
                                expected.put(
                                        isAdd
                                                ? ops.withResult().add(words, 8, 1)
                                                : ops.withResult().append(tail, bytes("ab")),
                                        fails ? -1 : isAdd ? sum : length);
                            } else {
                                var _ = isAdd ? ops.add(words, 8, 1) : ops.append(tail, bytes("ab"));
                            }
                            sum += isAdd && !fails ? 1 : 0;
                            length += !isAdd && !fails ? 2 : 0;
                        }
                    }
                    expected.put(plain.when(words, 8, sum).withResult().startFlush(), 0L);
                }
                expected.forEach(
                        (result, value) -> assertThat(result.await(PATIENCE).isApplied() ? result.value() : -1)
                                .isEqualTo(value));
                assertThat(endpoint.fence()
                                .withResult()
                                .add(words, 8, 0)
                                .await(PATIENCE)
                                .value())
                        .isEqualTo(sum);
            }
            endpoint.flush(PATIENCE);
        }
        assertThat(ownedTail.value()).isEqualTo(length);
    }

    @Test
    void aFlushDoesNotRaceWithTheFuturesOfRefusedRequests() {
        List<CompletableFuture<Result>> futures = new ArrayList<>();
        for (int i = 0; i < 50; i++) {
            futures.add(out.compareAndSwap(words, 8, 1, 2).toFuture());
        }
        out.flush(PATIENCE);
        assertThat(futures).allMatch(future -> !future.join().isApplied());
    }

    @Test
    void aCancelledFutureLeavesItsRefusalStanding() {
        target.pause(PATIENCE);
        out.compareAndSwap(words, 8, 1, 2).toFuture().cancel(false);
        target.resume();
        assertRefused(out, 1, Status.CONDITION_FAILED, 1);
    }

    @Test
    void theNextWriterGetsWhatWasNotCollectedWhetherOrNotItHadRun() {
        ResultRequests asking = out.withResult();
        Result come = asking.add(words, 8, 1);
        out.compareAndSwap(words, 8, 7, 8);
        asking.add(words, 8, 1).await(PATIENCE);
        target.pause(PATIENCE);
        Result waiting = asking.add(words, 8, 1);
        CompletableFuture<Result> future = waiting.toFuture();
        out = reopen(out);
        assertThat(come.value()).isZero();
        assertThatThrownBy(() -> waiting.await(PATIENCE))
                .isInstanceOf(UnknownOutcomeException.class)
                .hasMessageContaining("uncollectedResults");
        assertThatThrownBy(future::join).hasCauseInstanceOf(UnknownOutcomeException.class);

        Result own = out.withResult().add(words, 8, 1);
        target.resume();
        assertThat(own.await(PATIENCE).value()).isEqualTo(3);
        List<Result> left = out.uncollectedResults();
        assertThat(left).extracting(Result::sequence).containsExactly(1L, 2L, 4L);
        assertRefused(out, 2, Status.CONDITION_FAILED, 1);
        assertThat(left.get(0).value()).isZero();
        assertThat(left.get(1).wordValue()).hasValue(1);
        assertThat(left.get(2).value()).isEqualTo(2);
        assertThat(reopen(out).uncollectedResults()).isEmpty();
    }

    @Test
    void threadsOfASharedEndpointGetDistinctTickets() throws Exception {
        Endpoint shared = newSharedEndpoint();
        List<Future<long[]>> takers = new ArrayList<>();
        for (int thread = 0; thread < 8; thread++) {
            takers.add(meanwhile(() -> LongStream.range(0, 100)
                    .map(_ ->
                            shared.withResult().add(words, 8, 1).await(PATIENCE).value())
                    .toArray()));
        }
        List<Long> tickets = new ArrayList<>();
        for (Future<long[]> taker : takers) {
            assertThat(resultOf(taker)).isSorted();
            Arrays.stream(resultOf(taker)).forEach(tickets::add);
        }
        assertThat(tickets)
                .containsExactlyInAnyOrderElementsOf(
                        LongStream.range(0, 800).boxed().toList());
    }

    @Test
    void onASharedEndpointARefusalInAResultIsItsOwnThreadsAlone() throws Exception {
        Endpoint shared = newSharedEndpoint();
        Result refused = shared.compareAndSwap(words, 8, 1, 2);
        resultOf(meanwhile(() -> {
            shared.flush(PATIENCE);
            shared.fence().append(tail, bytes("other"));
            shared.flush(PATIENCE);
            return null;
        }));
        assertRejected(Status.FENCE_BROKEN, () -> shared.fence().append(tail, bytes(" own")));
        assertRefused(shared, refused.sequence(), Status.CONDITION_FAILED, 1);
        shared.append(tail, bytes(" own"));
        shared.flush(PATIENCE);
        assertThat(appended()).isEqualTo("other own");
    }
}
