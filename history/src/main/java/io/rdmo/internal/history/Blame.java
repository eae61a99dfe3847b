package io.rdmo.internal.history;

import io.rdmo.internal.journal.JournalReader.Entry;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.request.BatchCursor;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Finds who wrote some bytes, newest first, and whether memory still holds what they wrote. One walk in large steps
 * finds the groups that wrote the bytes, and only the newest groups run again, a request at a time.
 */
public final class Blame {
    public static final int MAX_BYTES = 1 << 20;
    public static final int MAX_WRITES = 10_000;

    /**
     * One write to some of the blamed bytes.
     *
     * @param author null if the worker found a word that something else had written
     * @param range the smallest range that covers the blamed bytes that were written
     * @param writtenBytes how many bytes of that range were written; a scatter can leave holes
     * @param standingBytes how many of the written bytes are known not to have been overwritten
     * @param memory the verdict on the bytes that this write was the last to write, or if none, on all that it wrote
     * @param isFinished false if a worker has yet to finish the write's group
     */
    public record Write(
            @Nullable Author author,
            long timeMillis,
            Range range,
            int writtenBytes,
            int standingBytes,
            Verdict memory,
            boolean isFinished) {
        /** Whether this write was the last to write some byte. */
        public boolean isLast() {
            return standingBytes > 0;
        }
    }

    /** Adjacent bytes that no recorded request wrote, and that have the same verdict. */
    public record Unwritten(Range range, Verdict memory) {}

    private record Hit(@Nullable Author author, long timeMillis, List<Range> pieces) {}

    private final Range range;
    private final int limit;
    private final ExpectedBytes expected;
    private final Map<Verdict, BitSet> verdicts;
    private final List<Write> writes = new ArrayList<>();
    private final BitSet overwritten = new BitSet();
    private boolean hasMore;

    /**
     * @param memory the live region, or null if it is out of reach
     * @param limit how many writes to find
     */
    public Blame(Recording recording, RegionShape region, Range range, @Nullable LiveBytes memory, int limit)
            throws IOException {
        this.range = range;
        this.limit = limit;
        long settled = recording.settled(recording.newest());
        MemorySegment live = memory == null ? null : Arena.ofAuto().allocate(range.length());
        if (memory != null && live != null) {
            memory.read(range.offset(), live);
        }
        expected = new ExpectedBytes(region, range, recording.startsBlank(region.generation()), settled, limit);
        long newest = recording.newest();
        long finished = recording.settled(newest);
        new JournalWalk(recording).to(newest, expected);
        verdicts = expected.judge(live);
        hasMore = expected.hasForgottenTouches();
        GroupRunner runner = new GroupRunner(recording);
        for (ExpectedBytes.RecentWrite touch : expected.touches()) {
            if (writes.size() == limit) {
                hasMore = true;
                break;
            }
            Hits hits = new Hits(region.generation(), touch.outside());
            runner.runAgain(touch.group(), hits);
            hits.newestFirst.forEach(hit -> add(hit, touch.group().position() <= finished));
        }
    }

    private void add(Hit hit, boolean isFinished) {
        long start = Long.MAX_VALUE;
        long end = 0;
        BitSet own = new BitSet();
        for (Range piece : hit.pieces) {
            start = Math.min(start, piece.offset());
            end = Math.max(end, piece.end());
            own.set(expected.index(piece.offset()), expected.index(piece.end()));
        }
        BitSet surviving = without(own, overwritten);
        overwritten.or(own);
        Verdict memory = worstOf(surviving.isEmpty() ? own : surviving);
        if (hit.author != null) {
            surviving.andNot(thatAre(Verdict.DIFFERS));
        }
        surviving.and(isFinished || hit.author == null ? expected.known() : thatAre(Verdict.MATCHES));
        writes.add(new Write(
                hit.author,
                hit.timeMillis,
                Range.between(start, end),
                own.cardinality(),
                surviving.cardinality(),
                memory,
                isFinished));
    }

    private Verdict worstOf(BitSet bytes) {
        return verdicts.keySet().stream()
                .filter(verdict -> thatAre(verdict).intersects(bytes))
                .reduce(Verdict.MATCHES, Verdict::worse);
    }

    private BitSet thatAre(Verdict verdict) {
        return verdicts.getOrDefault(verdict, new BitSet());
    }

    private static BitSet without(BitSet bytes, BitSet others) {
        BitSet rest = (BitSet) bytes.clone();
        rest.andNot(others);
        return rest;
    }

    /** Newest first. */
    public List<Write> writes() {
        return List.copyOf(writes);
    }

    /** Whether history has writes older than those in {@link #writes()}. */
    public boolean hasMore() {
        return hasMore;
    }

    /** The first hundred unwritten ranges, in order of offset. */
    public List<Unwritten> unwritten() {
        List<Unwritten> all = new ArrayList<>();
        for (Verdict verdict : Verdict.values()) {
            summarize(without(thatAre(verdict), expected.written()))
                    .listed()
                    .forEach(part -> all.add(new Unwritten(part, verdict)));
        }
        all.sort(Comparator.comparingLong(part -> part.range.offset()));
        return all.subList(0, Math.min(all.size(), RangeSummary.LISTED));
    }

    public RangeSummary bytesThat(Verdict verdict) {
        return summarize(thatAre(verdict));
    }

    /** The worst verdict on any byte. */
    public Verdict verdict() {
        return verdicts.keySet().stream().reduce(Verdict.MATCHES, Verdict::worse);
    }

    private RangeSummary summarize(BitSet bytes) {
        RangeSummary summary = new RangeSummary();
        bytes.stream().forEach(at -> summary.add(new Range(range.offset() + at, 1)));
        return summary;
    }

    public GapSummary losses() {
        return expected.losses();
    }

    /** Keeps as many of one group's newest writes as are still wanted. */
    private final class Hits extends WriteObserver {
        final Deque<Hit> newestFirst = new ArrayDeque<>();
        private final int generation;
        private final List<Range> outside;
        private final List<Range> pieces = new ArrayList<>();
        private long timeMillis;

        Hits(int generation, List<Range> outside) {
            this.generation = generation;
            this.outside = outside;
        }

        @Override
        public boolean wants(Entry group, Bookmark bookmark) {
            timeMillis = group.timeMillis();
            outside.forEach(word -> keep(new Hit(null, timeMillis, List.of(word))));
            return true;
        }

        @Override
        public int most(long endpoint, long sequence) {
            return 1;
        }

        @Override
        void touched(int written, long offset, int length) {
            if (written == generation && range.overlaps(offset, length)) {
                pieces.add(range.clip(offset, length));
            }
        }

        @Override
        public void ran(long endpoint, BatchCursor first, int count, int status, boolean isPlaced) {
            if (!pieces.isEmpty()) {
                keep(new Hit(new Author(endpoint, first, timeMillis), timeMillis, List.copyOf(pieces)));
                pieces.clear();
            }
        }

        private void keep(Hit hit) {
            newestFirst.addFirst(hit);
            if (newestFirst.size() > limit - writes.size()) {
                newestFirst.removeLast();
                hasMore = true;
            }
        }
    }
}
