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
 * Who wrote some bytes, newest first, and whether memory still holds what they wrote. One walk in large steps finds the
 * groups, and only the newest of those are run again a request at a time.
 */
public final class Blame {
    public static final int MAX_BYTES = 1 << 20;
    public static final int MAX_WRITES = 10_000;

    /**
     * One write of some of the bytes.
     *
     * @param author null if the worker found a word that something else had written
     * @param range the smallest that holds what it wrote of them
     * @param writtenBytes how many bytes of that range it wrote; a scatter can leave holes
     * @param standingBytes how many of those are known to be still its own
     * @param memory how the bytes stand of which it is the last writer in history, or else all that it wrote
     * @param isFinished false if a worker has yet to finish its group
     */
    public record Write(
            @Nullable Author author,
            long timeMillis,
            Range range,
            int writtenBytes,
            int standingBytes,
            Verdict memory,
            boolean isFinished) {
        /** Whether it was the last to write some byte. */
        public boolean isLast() {
            return standingBytes > 0;
        }
    }

    /** Neighbouring bytes of which history has no write, and that stand alike. */
    public record Unwritten(Range range, Verdict memory) {}

    private record Hit(@Nullable Author author, long timeMillis, List<Range> pieces) {}

    private final Range range;
    private final int limit;
    private final ExpectedBytes expectation;
    private final Map<Verdict, BitSet> verdicts;
    private final List<Write> writes = new ArrayList<>();
    private final BitSet overwritten = new BitSet();
    private boolean hasMore;

    /**
     * @param memory null if it is out of reach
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
        expectation = new ExpectedBytes(region, range, recording.startsBlank(region.generation()), settled, limit);
        long newest = recording.newest();
        long finished = recording.settled(newest);
        new JournalWalk(recording).to(newest, expectation);
        verdicts = expectation.judge(live);
        hasMore = expectation.hasForgottenTouches();
        GroupRunner runner = new GroupRunner(recording);
        for (ExpectedBytes.RecentWrite touch : expectation.touches()) {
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
            own.set(expectation.index(piece.offset()), expectation.index(piece.end()));
        }
        BitSet standing = without(own, overwritten);
        overwritten.or(own);
        Verdict memory = worstOf(standing.isEmpty() ? own : standing);
        if (hit.author != null) {
            standing.andNot(thatAre(Verdict.DIFFERS));
        }
        standing.and(isFinished || hit.author == null ? expectation.known() : thatAre(Verdict.MATCHES));
        writes.add(new Write(
                hit.author,
                hit.timeMillis,
                Range.between(start, end),
                own.cardinality(),
                standing.cardinality(),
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

    /** Whether history has older writes than those. */
    public boolean hasMore() {
        return hasMore;
    }

    /** The first hundred, in order. */
    public List<Unwritten> unwritten() {
        List<Unwritten> all = new ArrayList<>();
        for (Verdict verdict : Verdict.values()) {
            tally(without(thatAre(verdict), expectation.written()))
                    .listed()
                    .forEach(part -> all.add(new Unwritten(part, verdict)));
        }
        all.sort(Comparator.comparingLong(part -> part.range.offset()));
        return all.subList(0, Math.min(all.size(), RangeSummary.LISTED));
    }

    /** The bytes that stand so. */
    public RangeSummary bytesThat(Verdict verdict) {
        return tally(thatAre(verdict));
    }

    /** The worst of any byte. */
    public Verdict verdict() {
        return verdicts.keySet().stream().reduce(Verdict.MATCHES, Verdict::worse);
    }

    private RangeSummary tally(BitSet bytes) {
        RangeSummary tally = new RangeSummary();
        bytes.stream().forEach(at -> tally.add(new Range(range.offset() + at, 1)));
        return tally;
    }

    public GapSummary losses() {
        return expectation.losses();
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
