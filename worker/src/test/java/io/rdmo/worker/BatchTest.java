package io.rdmo.worker;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rdmo.Batch;
import io.rdmo.RefusedException;
import io.rdmo.RejectedException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BatchTest extends Fixture {
    @BeforeEach
    void startWorker() {
        sandbox.startWorker();
    }

    @Test
    void closeDiscardsWhatWasNotCommitted() {
        try (Batch batch = out.batch()) {
            assertThat(batch.append(tail, bytes("a"))).isEqualTo(1);
            assertThat(batch.append(tail, bytes("b"))).isEqualTo(2);
            assertThat(batch.size()).isEqualTo(2);
            batch.checkpoint(7);
            batch.commit();
            assertThat(batch.size()).isZero();
            batch.append(tail, bytes("lost"));
            batch.checkpoint(8);
        }

        assertThat(out.append(tail, bytes("c"))).isEqualTo(3);
        out.flush(PATIENCE);
        assertThat(text(tail)).isEqualTo("abc");
        assertThat(out.checkpoint()).hasValue(7);
    }

    @Test
    void closingTheEndpointLosesItsOpenBatch() {
        try (Batch batch = out.batch()) {
            batch.append(tail, bytes("lost"));
            reopen();
        }
        out.flush(PATIENCE);

        assertThat(out.sequence()).isEqualTo(1);
        assertThat(tail.value()).isZero();
    }

    @Test
    void aRejectedRequestLeavesTheRestOfItsBatch() {
        try (Batch batch = out.batch()) {
            batch.append(tail, bytes("a"));
            assertThrows(RejectedException.class, () -> batch.append(tail, new byte[8 * MIB]));
            assertThat(batch.append(tail, bytes("b"))).isEqualTo(2);
            batch.flush(PATIENCE);
        }

        assertThat(text(tail)).isEqualTo("ab");
    }

    @Test
    void theLastCheckpointOutlivesLaterBatchesAndReopening() {
        assertThat(out.checkpoint()).isEmpty();
        try (Batch batch = out.batch()) {
            batch.append(tail, bytes("a"));
            batch.checkpoint(0);
            batch.commit();
        }
        out.append(tail, bytes("b"));
        reopen();
        out.flush(PATIENCE);
        reopen();

        assertThat(out.checkpoint()).hasValue(0);
    }

    @Test
    void aBatchMayHoldOnlyACheckpoint() {
        try (Batch batch = out.batch()) {
            batch.commit();
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> batch.checkpoint(-1))
                    .withMessage("a checkpoint cannot be negative, and this is -1");
            batch.checkpoint(Long.MAX_VALUE);
            batch.commit();
        }
        reopen();
        sandbox.restartWorker();

        assertThat(out.checkpoint()).hasValue(Long.MAX_VALUE);
        assertThat(out.append(tail, bytes("a"))).isEqualTo(1);
        out.flush(PATIENCE);
        assertThat(text(tail)).isEqualTo("a");
    }

    @Test
    void aFlushRidesInABatchAndCommitsIt() {
        long flush;
        try (Batch batch = out.batch()) {
            batch.append(tail, bytes("a"));
            batch.flush(PATIENCE);
            assertThat(text(tail)).isEqualTo("a");
            batch.append(tail, bytes("b"));
            batch.checkpoint(2);
            flush = batch.startFlush();
        }
        out.awaitFlush(flush, PATIENCE);

        assertThat(flush).isEqualTo(4);
        assertThat(text(tail)).isEqualTo("ab");
        assertThat(out.checkpoint()).hasValue(2);
    }

    @Test
    void theEndpointTakesRequestsOnlyWhileItsBatchIsEmpty() {
        try (Batch batch = out.batch()) {
            out.append(tail, bytes("a"));
            batch.append(tail, bytes("b"));
            assertThatIllegalStateException()
                    .isThrownBy(() -> out.append(tail, bytes("x")))
                    .withMessage("endpoint sensor has a batch under way: commit or close it first");
            assertThatIllegalStateException()
                    .isThrownBy(out::batch)
                    .withMessage("endpoint sensor already has a batch open: close it first");
            batch.commit();
            out.flush(PATIENCE);
        }

        assertThat(text(tail)).isEqualTo("ab");
    }

    @Test
    void onlyAFlushOfThisWriterCanBeAwaited() {
        long earlier = out.startFlush();
        reopen();
        long append = out.append(tail, bytes("a"));
        long flush = out.startFlush();

        for (long sequence : new long[] {0, earlier, append, flush + 1}) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> out.awaitFlush(sequence, PATIENCE))
                    .withMessage(
                            "request %d is not a flush of this writer of endpoint sensor of target collector",
                            sequence);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {15, 16, 17, 40})
    void everyFlushThrowsForItsRefusalAndTheLatestSixteenAreToldApart(int count) {
        List<Long> refused = new ArrayList<>();
        List<Long> flushes = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            refused.add(appendTooMuch(out));
            flushes.add(out.startFlush());
        }
        int together = Math.max(0, count - 16);

        for (long flush : flushes.subList(0, together)) {
            assertThat(assertThrows(RefusedException.class, () -> out.awaitFlush(flush, PATIENCE))
                            .sequence())
                    .isIn(refused)
                    .isLessThan(flush);
        }
        for (int i = together; i < count; i++) {
            long flush = flushes.get(i);
            RefusedException next = assertThrows(RefusedException.class, () -> out.awaitFlush(flush, PATIENCE));
            assertThat(next.sequence()).isEqualTo(refused.get(i));
            assertThat(next.count()).isEqualTo(1);
        }
    }
}
