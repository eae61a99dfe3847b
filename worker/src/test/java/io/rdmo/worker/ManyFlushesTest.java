package io.rdmo.worker;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rdmo.RefusedException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.NavigableSet;
import java.util.Random;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Any number of flushes may be in flight, and be awaited in any order. */
class ManyFlushesTest extends Fixture {
    private final NavigableSet<Long> refusals = new TreeSet<>();
    private final List<Long> flushes = new ArrayList<>();

    /** Starts 200 flushes, of which that many follow a refusal, and has the worker run them all. */
    private void startFlushes(int withRefusals, Random random) {
        List<Boolean> refuses = new ArrayList<>(Collections.nCopies(200, false));
        Collections.fill(refuses.subList(0, withRefusals), true);
        Collections.shuffle(refuses, random);
        for (boolean isRefused : refuses) {
            if (isRefused) {
                refusals.add(appendTooMuch(out));
            }
            flushes.add(out.startFlush());
        }
        out.append(tail, bytes("end"));
        sandbox.startWorker();
        assertThat(tail.await(0, PATIENCE)).isEqualTo(3);
        Collections.shuffle(flushes, random);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 9, 16})
    void eachThrowsExactlyForTheRefusalsThatNoEarlierFlushHasReported(int withRefusals) {
        startFlushes(withRefusals, new Random(withRefusals));
        NavigableSet<Long> reporters = new TreeSet<>(List.of(0L));

        for (int round = 0; round < 2; round++) {
            for (long flush : flushes) {
                NavigableSet<Long> covered = refusals.subSet(reporters.lower(flush), false, flush, false);
                RefusedException answer = answerOf(flush);
                if (covered.isEmpty()) {
                    assertThat(answer).as("flush %d", flush).isNull();
                } else {
                    assertThat(answer)
                            .as("flush %d", flush)
                            .extracting(RefusedException::sequence, RefusedException::count)
                            .containsExactly(covered.first(), (long) covered.size());
                    reporters.add(Math.max(flush, reporters.last()));
                }
            }
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {18, 60, 199})
    void beyondWhatTheWorkerCountsApartNoneThatCoversARefusalSucceeds(int withRefusals) {
        startFlushes(withRefusals, new Random(withRefusals));
        Collections.sort(flushes);

        long previous = 0;
        for (long flush : flushes) {
            RefusedException answer = answerOf(flush);
            if (!refusals.subSet(previous, flush).isEmpty()) {
                assertThat(answer).as("flush %d", flush).isNotNull();
            } else if (answer != null) {
                assertThat(answer.sequence()).isLessThan(flush);
                assertThat(answer).hasMessageContaining("more than 16 flushes had refusals at once");
            }
            previous = flush;
        }
        out.flush(PATIENCE);
    }

    @Test
    void anAnswerThatIsNoLongerKeptIsRefusedAndNeverASuccess() {
        sandbox.startWorker();
        appendTooMuch(out);
        long first = out.startFlush();
        for (int report = 0; report < 1024; report++) {
            appendTooMuch(out);
            refusalOf(out);
        }
        assertThrows(RefusedException.class, () -> out.awaitFlush(first, PATIENCE));

        appendTooMuch(out);
        refusalOf(out);

        assertThatThrownBy(() -> out.awaitFlush(first, PATIENCE))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("is no longer kept");
    }

    @Test
    void anEndpointIsSettledOnceAllHasRunAndEachRefusalIsReported() {
        assertThat(out.isSettled()).isTrue();
        appendTooMuch(out);
        out.append(tail, bytes("a"));
        assertThat(out.isSettled()).isFalse();
        sandbox.startWorker();
        assertThat(tail.await(0, PATIENCE)).isOne();
        assertThat(out.isSettled()).isFalse();

        refusalOf(out);

        assertThat(out.isSettled()).isTrue();
    }

    private RefusedException answerOf(long flush) {
        return catchThrowableOfType(RefusedException.class, () -> out.awaitFlush(flush, PATIENCE));
    }
}
