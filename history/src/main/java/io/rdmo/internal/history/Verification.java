package io.rdmo.internal.history;

import static io.rdmo.internal.memory.Layouts.I8;

import io.rdmo.internal.journal.JournalReader.Entry;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Compares a replay with live memory, which a worker may be writing. The journal has each group before memory does, so
 * bytes that differ are excused only if a group that the replay lacks has written them by then.
 */
public final class Verification {
    /** Bytes that differ, and the newest retained request that wrote any of them. */
    public record Difference(Range range, @Nullable Author lastWriter) {}

    /** One region's result. Bytes that history does not cover, or that the worker wrote meanwhile, are skipped. */
    public record Result(RegionImage image, long comparedBytes, RangeSummary differing) {}

    private final Recording recording;
    private final ProgressListener progressListener;
    private final JournalWalk newer;
    private final ConcurrentWrites concurrentWrites;
    private final MemorySegment live;
    private final Map<Integer, RegionImage> images = new HashMap<>();

    /** @param settled every group up to this position was in memory before any comparison */
    Verification(
            Recording recording, long settled, Collection<RegionImage> rebuilt, ProgressListener progressListener) {
        this.recording = recording;
        this.progressListener = progressListener;
        newer = new JournalWalk(recording);
        concurrentWrites = new ConcurrentWrites(settled);
        long largest = rebuilt.stream().mapToLong(image -> image.shape().size()).reduce(0, Math::max);
        live = Arena.ofAuto().allocate(Math.min(largest, ByteSet.CHUNK_BYTES));
        rebuilt.forEach(image -> images.put(image.shape().generation(), image));
    }

    /** Compares one image, and removes from its covered bytes those that the worker has written since the replay. */
    public Result compare(RegionImage image, LiveBytes memory) throws IOException {
        long size = image.shape().size();
        RangeSummary differing = new RangeSummary();
        long uncompared = 0;
        for (long at = 0, end; at < size; at = end) {
            end = Math.min(size, Math.min(image.nextData(at), memory.nextData(at)));
            if (end == at) {
                end = Math.min(size, at + ByteSet.CHUNK_BYTES);
                compare(image, memory, Range.between(at, end), differing);
            }
            RangeSummary left = new RangeSummary();
            image.covered().forEach(false, at, end, left::add);
            uncompared += left.bytes();
            if (progressListener.isDue()) {
                progressListener.reach((double) end / size);
            }
        }
        return new Result(image, size - uncompared, differing);
    }

    private void compare(RegionImage image, LiveBytes memory, Range chunk, RangeSummary differing) throws IOException {
        if (image.covered().next(true, chunk.offset(), chunk.end()) == chunk.end()) {
            return;
        }
        MemorySegment actual = live.asSlice(0, chunk.length());
        MemorySegment expected = image.bytes().asSlice(chunk.offset(), chunk.length());
        memory.read(chunk.offset(), actual);
        if (actual.mismatch(expected) < 0) {
            return;
        }
        newer.to(recording.newest(), concurrentWrites);
        image.covered().forEach(true, chunk.offset(), chunk.end(), range -> {
            long end = range.end() - chunk.offset();
            for (long at = range.offset() - chunk.offset(), same; at < end; ) {
                same = MemorySegment.mismatch(actual, at, end, expected, at, end);
                long start = same < 0 ? end : at + same;
                for (at = start; at < end && actual.get(I8, at) != expected.get(I8, at); ) {
                    at++;
                }
                if (at > start) {
                    differing.add(new Range(chunk.offset() + start, at - start));
                }
            }
        });
    }

    /** The listed differences of each result, by generation. Finding their writers takes one more walk. */
    public Map<Integer, List<Difference>> explain(Collection<Result> outcomes) throws IOException {
        Map<Integer, List<Range>> ranges = new HashMap<>();
        for (Result outcome : outcomes) {
            if (outcome.differing.count() > 0) {
                ranges.put(outcome.image.shape().generation(), outcome.differing.listed());
            }
        }
        return ranges.isEmpty() ? Map.of() : new LastWriters(ranges).find(recording, concurrentWrites.settled);
    }

    private final class ConcurrentWrites extends WriteObserver {
        final long settled;
        private boolean isNewer;

        ConcurrentWrites(long settled) {
            this.settled = settled;
        }

        @Override
        public boolean wants(Entry group, Bookmark bookmark) {
            isNewer = group.position() > settled;
            return isNewer;
        }

        /** The region's owner may have rewritten the word before this group. */
        @Override
        public void found(int generation, long offset, long value) {
            touched(generation, offset, Long.BYTES);
        }

        @Override
        void touched(int generation, long offset, int length) {
            RegionImage image = images.get(generation);
            if (image != null) {
                image.covered().remove(offset, offset + length);
            }
        }

        @Override
        public void lost(LocatedGap gap) {
            images.forEach((generation, image) -> {
                if (isNewer && gap.mayHaveWritten().test(generation)) {
                    image.forget();
                }
            });
        }
    }
}
