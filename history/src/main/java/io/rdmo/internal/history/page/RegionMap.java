package io.rdmo.internal.history.page;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Deque;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Who wrote where in one region. Cells double in size as the writes spread, which bounds their number. */
final class RegionMap {
    static final int CELLS = 1024;
    static final int MAX_KEPT = 32;

    record Write(Sample request, long offset, int length) {}

    static final class Cell {
        /** Newest first. */
        final Deque<Write> newest = new ArrayDeque<>();

        long writes;
        boolean isShared;

        /** Adds a write, which must be newer than every write in the cell. */
        @SuppressWarnings("ReferenceEquality")
        private void add(Write write) {
            isShared |= !newest.isEmpty() && newest.getFirst().request.lane() != write.request.lane();
            newest.addFirst(write);
            writes++;
            if (newest.size() > MAX_KEPT) {
                newest.removeLast();
            }
        }
    }

    final int generation;

    /** The cells, each at its index modulo {@link #CELLS}. */
    private @Nullable Cell[] cells = new Cell[CELLS];

    /** For each cell, how many writes ran on into the next cell. Merging the two must count those writes once. */
    private long[] crossings = new long[CELLS];

    private int shift = 3;
    private long start = Long.MAX_VALUE;
    private long last;

    RegionMap(int generation) {
        this.generation = generation;
    }

    void add(Write write) {
        long lastByte = write.offset + write.length - 1;
        while ((Math.max(last, lastByte) >> shift) - (Math.min(start, write.offset) >> shift) >= CELLS) {
            halve();
        }
        start = Math.min(start, write.offset);
        last = Math.max(last, lastByte);
        for (long index = write.offset >> shift; index <= lastByte >> shift; index++) {
            Cell cell = at(index);
            cell = cell != null ? cell : new Cell();
            cells[slot(index)] = cell;
            cell.add(write);
            crossings[slot(index)] += index < lastByte >> shift ? 1 : 0;
        }
    }

    private void halve() {
        @Nullable Cell[] halved = new Cell[CELLS];
        long[] halvedCrossings = new long[CELLS];
        for (long pair = firstIndex() / 2; pair <= lastIndex() / 2; pair++) {
            long left = 2 * pair;
            long right = left + 1;
            boolean hasLeft = left >= firstIndex();
            boolean hasRight = right <= lastIndex();
            halved[slot(pair)] =
                    join(hasLeft ? at(left) : null, hasRight ? at(right) : null, hasLeft ? crossings[slot(left)] : 0);
            halvedCrossings[slot(pair)] = hasRight ? crossings[slot(right)] : 0;
        }
        cells = halved;
        crossings = halvedCrossings;
        shift++;
    }

    private static @Nullable Cell join(@Nullable Cell left, @Nullable Cell right, long common) {
        if (left == null || right == null) {
            return left != null ? left : right;
        }
        Cell joined = new Cell();
        Stream.concat(left.newest.reversed().stream(), right.newest.reversed().stream())
                .distinct()
                .sorted(Comparator.comparingLong(write -> write.request.order()))
                .forEach(joined::add);
        joined.writes = left.writes + right.writes - common;
        joined.isShared |= left.isShared || right.isShared;
        return joined;
    }

    private static int slot(long index) {
        return (int) (index % CELLS);
    }

    /** Returns the cell at an index from {@link #firstIndex} to {@link #lastIndex}, or null if it has no write. */
    @Nullable
    Cell at(long index) {
        return cells[slot(index)];
    }

    long firstIndex() {
        return start >> shift;
    }

    long lastIndex() {
        return last >> shift;
    }

    long cellBytes() {
        return 1L << shift;
    }

    Stream<Cell> cells() {
        return Arrays.stream(cells).filter(Objects::nonNull);
    }
}
