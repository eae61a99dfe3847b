package io.rdmo.worker;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rdmo.Batch;
import io.rdmo.PendingException;
import io.rdmo.RefusedException;
import org.junit.jupiter.api.Test;

/** Fences and flushes, for a caller that does not wait for one flush before the next request. */
class PipeliningTest extends Fixture {
    @Test
    void aFlushDoesNotUseUpAFence() {
        sandbox.startWorker();
        appendTooMuch(out);

        out.fence().startFlush();
        out.append(tail, bytes("done"));

        assertThat(refusalOf(out).count()).isEqualTo(2);
        assertThat(text(tail)).isEmpty();
    }

    @Test
    void aDiscardedBatchTakesItsFenceWithIt() {
        sandbox.startWorker();
        appendTooMuch(out);

        try (Batch batch = out.batch()) {
            batch.fence();
        }
        out.append(tail, bytes("plain"));

        assertThat(refusalOf(out).count()).isEqualTo(1);
        assertThat(text(tail)).isEqualTo("plain");
    }

    @Test
    void aFlushReportsItsRefusalEvenAfterALaterOneHas() {
        sandbox.startWorker();
        long clean = out.startFlush();
        long refused = appendTooMuch(out);
        long first = out.startFlush();
        appendTooMuch(out);

        assertThat(refusalOf(out).count()).isEqualTo(2);

        out.awaitFlush(clean, PATIENCE);
        RefusedException answer = assertThrows(RefusedException.class, () -> out.awaitFlush(first, PATIENCE));
        assertThat(answer.sequence()).isEqualTo(refused);
        assertThat(answer.count()).isEqualTo(1);
    }

    @Test
    void aFlushThatTimedOutCanBeAwaitedAgain() {
        out.append(tail, bytes("late"));
        PendingException pending = assertThrows(PendingException.class, () -> out.flush(MOMENT));

        sandbox.startWorker();
        out.awaitFlush(pending.flushSequence().orElseThrow(), PATIENCE);

        assertThat(text(tail)).isEqualTo("late");
    }
}
