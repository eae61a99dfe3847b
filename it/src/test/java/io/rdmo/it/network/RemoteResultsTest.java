package io.rdmo.it.network;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.PendingException;
import io.rdmo.Region;
import io.rdmo.Result;
import io.rdmo.Target;
import io.rdmo.UnavailableException;
import io.rdmo.UnknownOutcomeException;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Future;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A remote writer gets each result, or is told who has it, whatever becomes of its link. */
@Tag("slow")
class RemoteResultsTest extends Fixture {
    private Relay relay;
    private Target local;
    private Target remote;
    private Region words;
    private Endpoint out;

    @BeforeEach
    void connectThroughARelay() throws IOException {
        startWorker(LONG_LEASE);
        relay = relay();
        local = sandbox.open().target(Party.MAIN_TARGET);
        remote = connect(relay.address()).target(Party.MAIN_TARGET);
        words = remote.create("words", 16);
        out = remote.endpoint("e");
    }

    private Result ticket() {
        return out.withResult().add(words, 0, 1);
    }

    private long ticketsGiven() {
        return local.region("words").counter(0);
    }

    /** Returns once the client has seen that its link is lost. The result must be one that cannot come. */
    private void cutUnder(Result pending) throws IOException {
        relay.cut();
        eventually()
                .untilAsserted(() -> assertThatThrownBy(() -> pending.await(BRIEF))
                        .isInstanceOf(PendingException.class)
                        .hasMessageContaining("cannot reach the worker"));
    }

    private Endpoint takeOver() {
        return eventually().ignoreException(UnavailableException.class).until(() -> local.endpoint("e"), _ -> true);
    }

    @Test
    void resultsThatCameWhileTheLinkWasCutArriveOnTheNextLink() throws Exception {
        local.pause(PATIENCE);
        Result first = ticket();
        Result refused = out.compareAndSwap(words, 0, 0, 7);
        Future<Result> future = ticket().toFuture();
        cutUnder(first);
        local.resume();
        eventually().until(() -> ticketsGiven() == 2);
        out.pipelineAtRiskOfLoss();
        Result held = ticket();

        relay.heal();

        assertThat(future.get().value()).isOne();
        assertThat(held.await(PATIENCE).value()).isEqualTo(2);
        assertThat(first.value()).isZero();
        assertThat(refused.wordValue()).hasValue(1);
        out.flush(PATIENCE);
    }

    @Test
    void aResultThatWasCollectedWithNoLinkIsNotLeftForTheNextWriter() throws IOException {
        Result collected = ticket();
        Result left = ticket();
        eventually().until(left::isDone);
        local.pause(PATIENCE);
        Result last = ticket();
        cutUnder(last);

        assertThat(collected.value()).isZero();
        relay.heal();
        local.resume();
        last.await(PATIENCE);
        out.close();

        assertThat(takeOver().uncollectedResults()).extracting(Result::value).containsExactly(1L);
    }

    @Test
    void aStreamThatUsesEachSlotAgainGetsEveryTicketThroughManyCuts() throws IOException {
        out.pipelineAtRiskOfLoss();
        Queue<Result> outstanding = new ArrayDeque<>();
        long next = 0;
        for (int sent = 1; sent <= 50_000; sent++) {
            outstanding.add(ticket());
            if (sent % 7_001 == 0) {
                relay.cut();
                relay.heal();
            }
            if (outstanding.size() == 16_384) {
                assertThat(outstanding.remove().await(PATIENCE).value()).isEqualTo(next++);
            }
        }
        for (Result result : outstanding) {
            assertThat(result.await(PATIENCE).value()).isEqualTo(next++);
        }
        assertThat(ticketsGiven()).isEqualTo(50_000);
    }

    @Test
    void aWriterThatLostItsLeaseIsToldSoAndItsHeirHasTheResults() throws IOException {
        local.pause(PATIENCE);
        Result queued = ticket();
        Future<Result> future = out.compareAndSwap(words, 0, 0, 7).toFuture();
        cutUnder(queued);
        out.pipelineAtRiskOfLoss();
        Result neverSent = ticket();

        Endpoint heir = takeOver();
        local.resume();
        Result own = heir.withResult().add(local.region("words"), 0, 10).await(PATIENCE);
        relay.heal();

        assertThat(own.sequence()).isEqualTo(neverSent.sequence());
        for (Result lost : List.of(neverSent, queued)) {
            assertThatThrownBy(() -> lost.await(PATIENCE))
                    .isInstanceOf(UnknownOutcomeException.class)
                    .hasMessageContainingAll("locked out", "uncollectedResults");
        }
        assertThatThrownBy(future::get)
                .hasCauseInstanceOf(UnknownOutcomeException.class)
                .hasMessageContaining("locked out");
        List<Result> left = heir.uncollectedResults();
        assertThat(left).extracting(Result::sequence).containsExactly(1L, 2L);
        assertThat(left.get(0).value()).isZero();
        assertThat(left.get(1).wordValue()).hasValue(1);
        assertThat(ticketsGiven()).isEqualTo(11);
        assertThrows(UnknownOutcomeException.class, out::close);
    }

    @Test
    void aRetractedCallLeavesNoResultToTheRequestThatTakesItsSequence() throws IOException {
        local.pause(PATIENCE);
        Result first = ticket();
        cutUnder(first);
        out.setEnqueueTimeout(BRIEF);

        assertThrows(UnavailableException.class, this::ticket);
        assertThrows(UnavailableException.class, () -> out.withResult().startFlush());
        out.setEnqueueTimeout(PATIENCE);
        relay.heal();
        local.resume();

        assertThat(out.add(words, 0, 10)).isEqualTo(2);
        assertThat(ticket().await(PATIENCE).value()).isEqualTo(11);
        out.close();
        assertThat(takeOver().uncollectedResults()).extracting(Result::sequence).containsExactly(1L);
    }

    @Test
    void aRetractedBatchKeepsItsResultsForItsNextCommit() throws Exception {
        local.pause(PATIENCE);
        cutUnder(ticket());
        out.setEnqueueTimeout(BRIEF);

        try (Batch batch = out.batch()) {
            Result early = batch.withResult().add(words, 0, 10);
            Future<Result> future = batch.compareAndSwap(words, 0, 0, 7).toFuture();
            assertThrows(UnavailableException.class, batch::commit);
            assertThat(early.sequence()).isZero();
            assertThatThrownBy(() -> early.await(BRIEF)).hasMessageContaining("not committed");
            out.setEnqueueTimeout(PATIENCE);
            relay.heal();
            local.resume();
            Result late = batch.withResult().add(words, 0, 100);
            batch.commit();

            assertThat(late.await(PATIENCE).value()).isEqualTo(11);
            assertThat(early.value()).isOne();
            assertThat(future.get().wordValue()).hasValue(11);
        }
        assertThat(ticketsGiven()).isEqualTo(111);
    }

    @Test
    void theThreadOfTheFuturesEndsWhenIdleAndAnotherTakesItsPlace() throws Exception {
        for (int round = 0; round < 2; round++) {
            local.pause(PATIENCE);
            Future<Thread> completer = ticket().toFuture().thenApply(_ -> Thread.currentThread());
            local.resume();
            // A thread that waits in get() may run the action itself.
            eventually().until(completer::isDone);

            assertThat(completer.get().getName()).isEqualTo("rdmo-results");
            assertThat(completer.get().join(PATIENCE))
                    .as("the thread has ended")
                    .isTrue();
        }
    }
}
