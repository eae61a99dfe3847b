package io.rdmo.internal.history;

import static io.rdmo.internal.memory.Layouts.I64;
import static io.rdmo.internal.memory.Layouts.I8;

import io.rdmo.internal.journal.JournalReader.Entry;
import io.rdmo.internal.memory.RegionShape;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.Deque;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Follows a few bytes through a walk: what history says they hold, and the newest groups that wrote them. */
final class ExpectedBytes implements WalkListener {
    /**
     * A group that wrote some of the bytes, or that found them changed.
     *
     * @param outside the words that the group found with other values than history had left there
     */
    record RecentWrite(Bookmark group, List<Range> outside) {
        int leastWrites() {
            return Math.max(1, outside.size());
        }
    }

    private final RegionShape region;
    private final Range range;
    private final long settled;
    private final int mostWrites;
    private final MemorySegment expected;
    private final MemorySegment word = Arena.ofAuto().allocate(Long.BYTES);
    private final Deque<RecentWrite> touches = new ArrayDeque<>();
    private final GapSummary losses = new GapSummary();

    // Each has a bit for each byte of the range.
    private final BitSet known = new BitSet();
    private final BitSet written = new BitSet();
    private final BitSet foreign = new BitSet();
    private final BitSet inFlight = new BitSet();

    private @Nullable Bookmark group;
    private @Nullable RecentWrite touch;
    /** A lower bound on the number of writes in {@link #touches}. */
    private int writes;

    private boolean hasForgottenTouches;

    /** @param settled every group up to this position was in memory before the bytes were read */
    ExpectedBytes(RegionShape region, Range range, boolean startsBlank, long settled, int mostWrites) {
        this.region = region;
        this.range = range;
        this.settled = settled;
        this.mostWrites = mostWrites;
        expected = Arena.ofAuto().allocate(range.length());
        for (Range part : startsBlank ? RegionImage.workersPart(region) : List.<Range>of()) {
            if (range.overlaps(part.offset(), part.length())) {
                Range common = range.clip(part.offset(), part.length());
                known.set(index(common.offset()), index(common.end()));
            }
        }
    }

    int index(long offset) {
        return (int) (offset - range.offset());
    }

    @Override
    public boolean wants(Entry entry, Bookmark bookmark) {
        group = bookmark;
        touch = null;
        return entry.record().uses(region.generation());
    }

    @Override
    public void found(int generation, long offset, long value) {
        if (generation != region.generation()
                || !range.overlaps(offset, Long.BYTES)
                || RegionImage.isHead(region, offset)) {
            return;
        }
        word.set(I64, 0, value);
        Range common = range.clip(offset, Long.BYTES);
        boolean differs = false;
        for (long at = common.offset(); at < common.end(); at++) {
            differs |= known.get(index(at)) && expected.get(I8, index(at)) != word.get(I8, at - offset);
        }
        if (differs) {
            wrote(generation, offset, word, 0, Long.BYTES);
            foreign.set(index(common.offset()), index(common.end()));
            List<Range> outside = touch().outside;
            outside.add(common);
            count(outside.size() > 1 ? 1 : 0);
        }
    }

    @Override
    public void stored(int generation, long offset, long value) {
        word.set(I64, 0, value);
        wrote(generation, offset, word, 0, Long.BYTES);
    }

    @Override
    public void wrote(int generation, long offset, MemorySegment source, long sourceOffset, int length) {
        if (generation == region.generation() && range.overlaps(offset, length)) {
            Range common = range.clip(offset, length);
            int start = index(common.offset());
            int end = index(common.end());
            MemorySegment.copy(source, sourceOffset + common.offset() - offset, expected, start, common.length());
            known.set(start, end);
            written.set(start, end);
            foreign.clear(start, end);
            inFlight.set(start, end, touch().group.position() > settled);
        }
    }

    private RecentWrite touch() {
        if (touch == null) {
            touch = new RecentWrite(Objects.requireNonNull(group), new ArrayList<>(0));
            touches.addFirst(touch);
            count(1);
        }
        return touch;
    }

    /** Forgets the oldest groups once newer groups have enough writes. One may list thousands of changed words. */
    private void count(int more) {
        writes += more;
        while (writes - touches.getLast().leastWrites() >= mostWrites) {
            writes -= touches.removeLast().leastWrites();
            hasForgottenTouches = true;
        }
    }

    @Override
    public void lost(LocatedGap gap) {
        losses.add(gap);
        if (gap.mayHaveWritten().test(region.generation())) {
            known.clear();
        }
    }

    /** Returns the indexes of the bytes that have each verdict. {@code live} is null if memory is out of reach. */
    Map<Verdict, BitSet> judge(@Nullable MemorySegment live) {
        Map<Verdict, BitSet> verdicts = new EnumMap<>(Verdict.class);
        for (int at = 0; at < range.length(); at++) {
            verdicts.computeIfAbsent(judge(at, live), _ -> new BitSet()).set(at);
        }
        return verdicts;
    }

    private Verdict judge(int at, @Nullable MemorySegment live) {
        if (live == null || !known.get(at)) {
            return Verdict.UNKNOWN;
        } else if (live.get(I8, at) == expected.get(I8, at) && !foreign.get(at)) {
            return Verdict.MATCHES;
        }
        return inFlight.get(at) && !foreign.get(at) ? Verdict.UNKNOWN : Verdict.DIFFERS;
    }

    /** The bytes that some recorded group wrote. */
    BitSet written() {
        return written;
    }

    BitSet known() {
        return known;
    }

    /** Newest first. */
    Collection<RecentWrite> touches() {
        return touches;
    }

    boolean hasForgottenTouches() {
        return hasForgottenTouches;
    }

    GapSummary losses() {
        return losses;
    }
}
