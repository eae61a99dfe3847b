package io.rdmo.it.contract;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.RefusedException;
import io.rdmo.Requests;
import io.rdmo.Result;
import io.rdmo.RingReader;
import io.rdmo.Scatter;
import io.rdmo.Status;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** A conditional request runs only if its word has the value at the request's place in the order. */
abstract class ConditionClauses extends Clauses {
    ConditionClauses(Deployment deployment) {
        super(deployment);
    }

    @Test
    void everyOpRunsOnAConditionThatHolds() {
        out.add(words, 8, 7);
        Requests guarded = out.when(words, 8, 7);
        guarded.append(tail, bytes("ab"));
        guarded.append(tail, bytes("cd"));
        out.append(tail, bytes("ef"));
        guarded.scatter(put(data, 100, "row"));
        guarded.push(ring, bytes("record"));
        guarded.add(words, 16, 1);
        guarded.flush(PATIENCE);
        assertThat(appended()).isEqualTo("abcdef");
        assertThat(dataAt(100, 3)).isEqualTo("row");
        assertThat(words.counter(16)).isEqualTo(1);
        try (RingReader reader = ownedRing.reader()) {
            assertThat(reader.next()).isTrue();
            assertThat(text(reader.payload())).isEqualTo("record");
        }
    }

    @Test
    void everyOpIsRefusedWholeOnAConditionThatFailsAndTheRefusalHasTheWordsValue() {
        out.add(words, 8, -5);
        for (Endpoint endpoint : List.of(out, newSharedEndpoint())) {
            out.flush(PATIENCE);
            Requests guarded = endpoint.when(words, 8, 7);
            long first = guarded.append(tail, bytes("ab"));
            guarded.scatter(put(data, 100, "row").guard(words.guard(24)));
            guarded.push(ring, bytes("record"));
            guarded.add(words, 16, 1);
            endpoint.add(words, 32, 1);
            RefusedException refused = assertThrows(RefusedException.class, () -> guarded.flush(PATIENCE));
            assertThat(refused)
                    .extracting(RefusedException::sequence, RefusedException::status, RefusedException::count)
                    .containsExactly(first, Status.CONDITION_FAILED, 5L);
            assertThat(refused.wordValue()).hasValue(-5);
            assertThat(refused).hasMessageContaining("the word at offset 8 of words is -5, and not 7");
            endpoint.flush(PATIENCE);
        }
        assertThat(ownedWords.bytes().asSlice(0, 40).toArray(JAVA_LONG_UNALIGNED))
                .containsExactly(0, -5, 0, 0, 2);
        assertThat(dataAt(100, 3)).isEqualTo("\0\0\0");
        try (RingReader reader = ownedRing.reader()) {
            assertThat(reader.next()).isFalse();
        }
    }

    @Test
    void aConditionSeesEachEarlierRequestOfItsOwnBatch() {
        try (Batch batch = out.batch()) {
            batch.scatter(new Scatter().put(words, 8, word(3)));
            batch.when(words, 8, 3).add(words, 8, 1);
            batch.when(words, 8, 4).append(tail, bytes("abc"));
            batch.when(words, 0, 3).scatter(new Scatter().put(words, 8, word(9)));
            batch.when(words, 8, 4).append(tail, bytes("stale"));
            batch.when(words, 8, 9).append(tail, bytes("d"));
            batch.when(words, 8, 9).startFlush();
        }
        assertRefused(out, 5, Status.CONDITION_FAILED, 1);
        assertThat(appended()).isEqualTo("abcd");
    }

    @Test
    void aFailedConditionBreaksALaterFence() {
        long failed = out.when(words, 8, 1).append(tail, bytes("data"));
        out.fence().scatter(put(data, 100, "done"));
        assertRefused(out, failed, Status.CONDITION_FAILED, 2);
        assertThat(dataAt(100, 4)).isEqualTo("\0\0\0\0");
    }

    @Test
    void aWrongConditionIsRejectedAndLeavesNoTraceOnTheNextRequest() {
        assertRejected(Status.MISALIGNED, () -> out.when(words, 4, 0));
        assertRejected(Status.OUT_OF_BOUNDS, () -> out.when(words, 4096, 0));
        assertRejected(Status.WRONG_KIND, () -> out.when(ring, 0, 0));
        assertRejected(Status.MISALIGNED, () -> out.when(words, 8, 1).add(words, 3, 1));
        assertThatThrownBy(() -> out.when(words, 8, 0).compareAndSwap(words, 16, 0, 1))
                .hasMessageContaining("only one condition");
        assertThatThrownBy(() -> out.update(put(data, 0, "row"), 0)).hasMessageContaining("guard");
        out.append(tail, bytes("plain"));
        out.flush(PATIENCE);
        assertThat(appended()).isEqualTo("plain");
    }

    @Test
    void aConditionOnADroppedRegionIsRefused() throws IOException {
        Deployment.Views gone = deployment.region(deployment.newName("gone"), 64, Deployment.Backing.MEMORY);
        Requests guarded = out.when(gone.named(), 0, 0);
        deployment.drop(gone);
        assertRefused(out, guarded.append(tail, bytes("x")), Status.UNKNOWN_REGION, 1);
    }

    @Test
    void ofRacingClaimsOfASlotExactlyOneWinsAndTheRestLearnWho() throws Exception {
        int slots = 50;
        List<Future<long[]>> racers = new ArrayList<>();
        for (long id = 1; id <= 4; id++) {
            Endpoint endpoint = newEndpoint();
            long own = id;
            racers.add(meanwhile(() ->
                    LongStream.range(0, slots)
                            .mapToObj(slot -> endpoint.compareAndSwap(words, 8 * slot, 0, own))
                            .toList()
                            .stream()
                            .mapToLong(
                                    claim -> claim.await(PATIENCE).wordValue().orElse(own))
                            .toArray()));
        }
        for (Future<long[]> racer : racers) {
            assertThat(resultOf(racer))
                    .doesNotContain(0)
                    .isEqualTo(ownedWords.bytes().asSlice(0, 8L * slots).toArray(JAVA_LONG_UNALIGNED));
        }
    }

    @Test
    void racingOptimisticUpdatesLoseNone() throws Exception {
        List<Future<Void>> racers = new ArrayList<>();
        for (int racer = 0; racer < 4; racer++) {
            Endpoint endpoint = newEndpoint();
            racers.add(meanwhile(() -> {
                MemorySegment row = MemorySegment.ofArray(new long[1]);
                for (int updates = 0; updates < 50; ) {
                    long version = ownedWords.guard(8).read(ownedData, 64, row, PATIENCE);
                    Scatter next = new Scatter().put(data, 64, word(row.get(JAVA_LONG_UNALIGNED, 0) + 1));
                    Result result =
                            endpoint.update(next.guard(words.guard(8)), version).await(PATIENCE);
                    if (result.isApplied()) {
                        assertThat(result.value()).isEqualTo(version + 2);
                        updates++;
                    }
                }
                endpoint.flush(PATIENCE);
                return null;
            }));
        }
        for (Future<Void> racer : racers) {
            resultOf(racer);
        }
        assertThat(data.counter(64)).isEqualTo(200);
    }
}
