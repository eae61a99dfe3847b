package io.rdmo.it.contract;

import java.util.ArrayList;
import java.util.List;

/** A few words and one guarded row, on which calls run one at a time. Immutable. */
record WordModel(List<Long> words, long row) {
    static final int POINTER = 0;
    static final int COUNTER = 1;
    static final int LOCK = 2;
    static final int GUARD = 3;
    static final int WORDS = 4;
    static final WordModel ZEROED = new WordModel(List.of(0L, 0L, 0L, 0L), 0);

    sealed interface Call {}

    /** A read of the guard also gives the row. */
    record Read(int word) implements Call {}

    record Add(int word, long amount) implements Call {}

    record Write(int word, long value) implements Call {}

    record Append(int length) implements Call {}

    record WriteRow(long row) implements Call {}

    record When(int word, long value, Call then) implements Call {}

    sealed interface Answer {}

    record Value(long value) implements Answer {}

    record Row(long version, long row) implements Answer {}

    record ConditionFailed(long wordValue) implements Answer {}

    record Step(Answer answer, WordModel after) {}

    Step run(Call call) {
        return switch (call) {
            case Read(int word) -> new Step(word == GUARD ? new Row(get(word), row) : new Value(get(word)), this);
            case Add(int word, long amount) -> new Step(new Value(get(word)), with(word, get(word) + amount, row));
            case Write(int word, long value) -> new Step(new Value(0), with(word, value, row));
            case Append(int length) -> run(new Add(POINTER, length));
            case WriteRow(long written) -> new Step(new Value(get(GUARD) + 2), with(GUARD, get(GUARD) + 2, written));
            case When(int word, long value, Call then) ->
                get(word) == value ? run(then) : new Step(new ConditionFailed(get(word)), this);
        };
    }

    private long get(int word) {
        return words.get(word);
    }

    private WordModel with(int word, long value, long newRow) {
        List<Long> changed = new ArrayList<>(words);
        changed.set(word, value);
        return new WordModel(changed, newRow);
    }
}
