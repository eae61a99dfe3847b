package io.rdmo.internal.history.page;

import java.util.Arrays;
import java.util.stream.IntStream;

/** One endpoint's requests, counted in columns of time. */
final class TimelineRow {
    /** The kinds of count, in the order that the page's script reads them. */
    static final int RAN = 0;

    static final int PENDING = 1;
    static final int FENCES = 2;
    static final int FLUSHES = 3;
    static final int REFUSALS = 4;
    static final int COUNTS = 5;
    static final int COLUMNS = 512;

    final String name;
    private final long[] counts = new long[COLUMNS * COUNTS];

    /** The row's lane on the page, which other rows may share. */
    int shownAs;

    TimelineRow(String name) {
        this.name = name;
    }

    void count(int column, int what) {
        counts[column * COUNTS + what]++;
    }

    long at(int column, int what) {
        return counts[column * COUNTS + what];
    }

    long total(int what) {
        return IntStream.range(0, COLUMNS).mapToLong(column -> at(column, what)).sum();
    }

    long requests() {
        return total(RAN) + total(PENDING);
    }

    /** Merges each pair of columns into one. */
    void halve() {
        for (int i = 0; i < counts.length; i++) {
            int left = i / COUNTS * 2 * COUNTS + i % COUNTS;
            counts[i] = left < counts.length ? counts[left] + counts[left + COUNTS] : 0;
        }
    }

    void add(TimelineRow other) {
        Arrays.setAll(counts, i -> counts[i] + other.counts[i]);
    }
}
