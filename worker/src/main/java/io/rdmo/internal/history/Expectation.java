package io.rdmo.internal.history;

import static io.rdmo.internal.memory.Layouts.I64;
import static io.rdmo.internal.memory.Layouts.I8;

import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.worker.JournalReader.Entry;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Follows a few bytes through a walk in large steps: what history says they hold, and the newest groups to write them. */
final class Expectation implements Witness {
    /**
     * A group that wrote some of the bytes, or that found them changed.
     *
     * @param outside the words that it found with other values than history had left there
     */
    record Touch(Bookmark group, List<Range> outside) {}

    private final RegionShape region;
    private final Range range;
    private final long settled;
    private final int mostTouches;
    private final MemorySegment expected;
    private final MemorySegment word = Arena.ofAuto().allocate(Long.BYTES);
    private final Deque<Touch> touches = new ArrayDeque<>();
    private final Losses losses = new Losses();

    // Each has a bit for each byte of the range.
    private final BitSet known = new BitSet();
    private final BitSet written = new BitSet();
    private final BitSet foreign = new BitSet();
    private final BitSet inFlight = new BitSet();

    private @Nullable Bookmark group;
    private @Nullable Touch touch;
    private boolean hasForgottenTouches;

    /** @param settled every group up to this position was in memory before the bytes were read */
    Expectation(RegionShape region, Range range, boolean startsBlank, long settled, int mostTouches) {
        this.region = region;
        this.range = range;
        this.settled = settled;
        this.mostTouches = mostTouches;
        expected = Arena.ofAuto().allocate(range.length());
        for (Range part : startsBlank ? Image.workersPart(region) : List.<Range>of()) {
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
        if (generation != region.generation() || !range.overlaps(offset, Long.BYTES) || Image.isHead(region, offset)) {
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
            touch().outside.add(common);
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

    private Touch touch() {
        if (touch == null) {
            touch = new Touch(Objects.requireNonNull(group), new ArrayList<>(0));
            touches.addFirst(touch);
            if (touches.size() > mostTouches) {
                touches.removeLast();
                hasForgottenTouches = true;
            }
        }
        return touch;
    }

    @Override
    public void lost(Gap gap) {
        losses.add(gap);
        if (gap.mayHaveWritten().test(region.generation())) {
            known.clear();
        }
    }

    /** @param live null if it is out of reach */
    Verdict judge(long offset, @Nullable MemorySegment live) {
        int at = index(offset);
        if (live == null || !known.get(at)) {
            return Verdict.UNKNOWN;
        } else if (live.get(I8, at) == expected.get(I8, at) && !foreign.get(at)) {
            return Verdict.MATCHES;
        }
        return inFlight.get(at) && !foreign.get(at) ? Verdict.UNKNOWN : Verdict.DIFFERS;
    }

    /** Whether history has any write of that byte. */
    boolean isWritten(long offset) {
        return written.get(index(offset));
    }

    boolean isKnown(long offset) {
        return known.get(index(offset));
    }

    /** Newest first. */
    Collection<Touch> touches() {
        return touches;
    }

    boolean hasForgottenTouches() {
        return hasForgottenTouches;
    }

    Losses losses() {
        return losses;
    }
}
