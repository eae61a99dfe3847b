package io.rdmo.internal.cli.script;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class LineIndexTest {
    private final LineIndex index = new LineIndex();

    @Test
    void itKnowsTheLineOfEachRequestThatItWasGivenAndOfNoOther() {
        index.add(11, 1);
        index.add(12, 2);
        index.add(13, 7);

        assertThat(index.lineOf(10)).isEmpty();
        assertThat(index.lineOf(12)).hasValue(2);
        assertThat(index.lineOf(13)).hasValue(7);
        assertThat(index.lineOf(14)).isEmpty();
    }

    @Test
    void pastItsLimitItSaysNothingRatherThanAWrongLineUntilItIsCleared() {
        int last = LineIndex.GAPS + 2;
        for (long sequence = 1; sequence <= last; sequence++) {
            index.add(sequence, 2 * sequence);
        }

        assertThat(index.lineOf(LineIndex.GAPS)).hasValue(2L * LineIndex.GAPS);
        assertThat(index.lineOf(LineIndex.GAPS + 1)).isEmpty();

        index.clear();
        index.add(last + 1, 1_000_000);
        assertThat(index.lineOf(last + 1)).hasValue(1_000_000);
    }
}
