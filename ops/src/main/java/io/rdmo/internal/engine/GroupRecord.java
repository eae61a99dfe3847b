package io.rdmo.internal.engine;

import static io.rdmo.internal.memory.Layouts.I32;
import static io.rdmo.internal.memory.Layouts.I64;

import io.rdmo.internal.cache.Cache;
import io.rdmo.internal.cache.Word;
import io.rdmo.internal.memory.NativeBuffer;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.request.Ledger;
import io.rdmo.internal.request.Progress;
import io.rdmo.internal.request.StatusCodes;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * What the journal holds for one group: enough to run it again from the queues, with the same result.
 *
 * <pre>
 * u32 runs, u32 regions, u32 words, u32 endpoints, then that many of each, with no padding:
 *
 * run       u64 endpoint, u64 first sequence, u32 count, u32 status (0 if applied); in the order they ran
 * region    u32 generation, u32 kind, u64 size
 * word      u32 region, u64 offset, u64 value at first use
 * endpoint  u64 endpoint, u64 sequence, u64 position, u64 volume, u64 refused; as they are after the group
 *           u32 length of its ledger (0 if unchanged), ledger
 * </pre>
 *
 * The record of a deferred group ends with one more row for each endpoint, in the same order. After power loss, an
 * endpoint's counters may date from before or after such a group, so they cannot say where the redo must start.
 *
 * <pre>
 * start     u64 sequence, u64 position, u64 volume; as they were before the group
 * </pre>
 */
public record GroupRecord(
        List<Run> runs, List<RegionShape> regions, List<FirstUse> words, List<After> endpoints, List<Start> starts) {
    public static final int APPLIED = 0;

    private static final int HEADER_BYTES = 16;
    private static final int RUN_BYTES = 24;
    private static final int REGION_BYTES = 16;
    private static final int WORD_BYTES = 20;
    private static final int ENDPOINT_BYTES = 44;
    private static final int START_BYTES = 24;

    public record Run(long endpoint, long firstSequence, int count, int status) {}

    public record FirstUse(int generation, long offset, long value) {}

    public record After(long endpoint, long sequence, long position, long volume, long refused, MemorySegment ledger) {
        public void restore(Progress progress) {
            progress.sequence = sequence;
            progress.position = position;
            progress.volume = volume;
            progress.refused = refused;
            if (ledger.byteSize() > 0) {
                progress.ledger.read(ledger, 0);
                progress.ledgerChanged = true;
            }
        }
    }

    public record Start(long endpoint, long sequence, long position, long volume) {
        public Progress toProgress() {
            return Progress.at(sequence, position, volume);
        }
    }

    /** Whether the group's regions were left unforced until a sync point. */
    public boolean isDeferred() {
        return !starts.isEmpty();
    }

    /** Whether a request of the group may have written that region. */
    public boolean uses(int generation) {
        for (RegionShape region : regions) {
            if (region.generation() == generation) {
                return true;
            }
        }
        return false;
    }

    /** Leaves the cache with the regions and words that the group started from, and no others. */
    void seed(Cache cache) {
        cache.reset(regions);
        for (FirstUse word : words) {
            cache.seed(word.generation, word.offset, word.value);
        }
    }

    /** Receives one endpoint's progress as it was after a group. */
    @FunctionalInterface
    public interface EndpointVisitor {
        void visit(long endpoint, long sequence, long position, long volume);
    }

    /**
     * Visits each endpoint of a stored record, without allocating.
     *
     * @throws IllegalArgumentException if those bytes are not laid out as a record; nothing has then been visited
     */
    public static void visitEndpoints(MemorySegment bytes, long start, long length, EndpointVisitor visitor) {
        long at = findEndpoints(bytes, start, length);
        for (long left = count(bytes, start + 12); left > 0; left--) {
            visitor.visit(bytes.get(I64, at), bytes.get(I64, at + 8), bytes.get(I64, at + 16), bytes.get(I64, at + 24));
            at += ENDPOINT_BYTES + count(bytes, at + 40);
        }
    }

    /** Checks that the tables fill the record exactly, and returns the offset of the endpoint table. */
    private static long findEndpoints(MemorySegment bytes, long start, long length) {
        require(start >= 0 && length >= HEADER_BYTES && length <= bytes.byteSize() - start, "it is cut short");
        long end = start + length;
        long first = start
                + HEADER_BYTES
                + count(bytes, start) * RUN_BYTES
                + count(bytes, start + 4) * REGION_BYTES
                + count(bytes, start + 8) * WORD_BYTES;
        long at = first;
        for (long left = count(bytes, start + 12); left > 0; left--) {
            require(at + ENDPOINT_BYTES <= end, "its tables are longer than it is");
            at += ENDPOINT_BYTES + count(bytes, at + 40);
        }
        require(at == end || at + count(bytes, start + 12) * START_BYTES == end, "its tables do not end where it does");
        return first;
    }

    private static long count(MemorySegment bytes, long at) {
        return Integer.toUnsignedLong(bytes.get(I32, at));
    }

    /**
     * Parses a record that fills the segment.
     *
     * @throws IllegalArgumentException if no engine could have written the record
     */
    public static GroupRecord read(MemorySegment bytes) {
        findEndpoints(bytes, 0, bytes.byteSize());
        GroupRecord group = new GroupRecord(
                new ArrayList<>(), new ArrayList<>(), new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
        long at = HEADER_BYTES;
        for (int left = bytes.get(I32, 0); left > 0; left--, at += RUN_BYTES) {
            group.runs.add(new Run(
                    bytes.get(I64, at), bytes.get(I64, at + 8), bytes.get(I32, at + 16), bytes.get(I32, at + 20)));
        }
        for (int left = bytes.get(I32, 4); left > 0; left--, at += REGION_BYTES) {
            RegionShape.Kind kind = RegionShape.Kind.of(bytes.get(I32, at + 4));
            group.regions.add(new RegionShape(bytes.get(I32, at), bytes.get(I64, at + 8), kind));
        }
        for (int left = bytes.get(I32, 8); left > 0; left--, at += WORD_BYTES) {
            group.words.add(new FirstUse(bytes.get(I32, at), bytes.get(I64, at + 4), bytes.get(I64, at + 12)));
        }
        for (int left = bytes.get(I32, 12); left > 0; left--) {
            MemorySegment ledger = bytes.asSlice(at + ENDPOINT_BYTES, bytes.get(I32, at + 40));
            group.endpoints.add(new After(
                    bytes.get(I64, at),
                    bytes.get(I64, at + 8),
                    bytes.get(I64, at + 16),
                    bytes.get(I64, at + 24),
                    bytes.get(I64, at + 32),
                    ledger));
            at += ENDPOINT_BYTES + ledger.byteSize();
        }
        for (int i = 0; at < bytes.byteSize(); i++, at += START_BYTES) {
            group.starts.add(new Start(
                    group.endpoints.get(i).endpoint,
                    bytes.get(I64, at),
                    bytes.get(I64, at + 8),
                    bytes.get(I64, at + 16)));
        }
        group.checkEndpoints();
        group.checkWords();
        return group;
    }

    private void checkEndpoints() {
        Map<Long, Long> sequences = new HashMap<>();
        for (After after : endpoints) {
            require(sequences.put(after.endpoint, after.sequence) == null, "it has an endpoint twice");
            require(after.sequence >= 0 && after.volume >= 0 && after.refused >= 0, "it has a negative counter");
            if (after.ledger.byteSize() > 0) {
                Ledger.check(after.ledger);
            }
        }
        for (Start start : starts) {
            require(start.sequence >= 0 && start.position >= 0 && start.volume >= 0, "it has a negative counter");
        }
        for (Run run : runs) {
            long last = sequences.getOrDefault(run.endpoint, 0L);
            require(
                    run.count > 0 && run.firstSequence > 0 && run.count - 1 <= last - run.firstSequence,
                    "a run lies outside its endpoint's requests");
            if (run.status != APPLIED) {
                var _ = StatusCodes.statusOf(run.status);
            }
        }
    }

    private void checkWords() {
        Map<Integer, RegionShape> slots = new HashMap<>();
        for (RegionShape region : regions) {
            require(region.generation() > 0 && region.size() >= 0, "it has an impossible region");
            require(slots.put(RegionShape.slot(region.generation()), region) == null, "two regions share a slot");
        }
        for (FirstUse word : words) {
            RegionShape region = slots.get(RegionShape.slot(word.generation));
            require(
                    region != null
                            && region.generation() == word.generation
                            && region.contains(word.offset, Long.BYTES)
                            && word.offset % Long.BYTES == 0,
                    "a word has no place in its regions");
        }
    }

    private static void require(boolean holds, String fault) {
        if (!holds) {
            throw new IllegalArgumentException("a group's record cannot be parsed: " + fault);
        }
    }

    /** Builds one record after another in the same buffer. */
    static final class Writer implements AutoCloseable {
        private final NativeBuffer buffer = new NativeBuffer();
        private int runs;

        int runs() {
            return runs;
        }

        /** Frees the memory that large records needed. Call it between records. */
        void trim() {
            buffer.shrink(0, 0);
        }

        @Override
        public void close() {
            buffer.close();
        }

        void addRun(long endpoint, long firstSequence, int count, int status) {
            long at = HEADER_BYTES + (long) runs * RUN_BYTES;
            buffer.ensure((int) at + RUN_BYTES);
            MemorySegment bytes = buffer.segment();
            long last = at - RUN_BYTES;
            boolean continuesLast = runs > 0 && bytes.get(I64, last) == endpoint && bytes.get(I32, last + 20) == status;
            if (continuesLast && count <= Integer.MAX_VALUE - bytes.get(I32, last + 16)) {
                bytes.set(I32, last + 16, bytes.get(I32, last + 16) + count);
                return;
            }
            bytes.set(I64, at, endpoint);
            bytes.set(I64, at + 8, firstSequence);
            bytes.set(I32, at + 16, count);
            bytes.set(I32, at + 20, status);
            runs++;
        }

        MemorySegment bytes() {
            return buffer.segment();
        }

        /** Finishes the record, and returns its length. Its {@link #bytes} are valid until the next run is added. */
        int finish(Cache cache, List<Lane> lanes, boolean isDeferred) {
            int regions = cache.usedRegions().size();
            int words = cache.usedWords().size();
            long at = HEADER_BYTES + (long) runs * RUN_BYTES;
            int tables = regions * REGION_BYTES + words * WORD_BYTES;
            buffer.ensure((int) at + tables + lanes.size() * (ENDPOINT_BYTES + Ledger.MAX_BYTES + START_BYTES));
            MemorySegment bytes = buffer.segment();
            bytes.set(I32, 0, runs);
            bytes.set(I32, 4, regions);
            bytes.set(I32, 8, words);
            bytes.set(I32, 12, lanes.size());
            for (int i = 0; i < regions; i++, at += REGION_BYTES) {
                RegionShape region = cache.usedRegions().get(i).shape();
                bytes.set(I32, at, region.generation());
                bytes.set(I32, at + 4, region.kind().code());
                bytes.set(I64, at + 8, region.size());
            }
            for (int i = 0; i < words; i++, at += WORD_BYTES) {
                Word word = cache.usedWords().get(i);
                bytes.set(I32, at, word.generation());
                bytes.set(I64, at + 4, word.offset());
                bytes.set(I64, at + 12, word.valueAtFirstUse());
            }
            for (int i = 0; i < lanes.size(); i++) {
                at += writeEndpoint(bytes, at, lanes.get(i));
            }
            for (int i = 0; isDeferred && i < lanes.size(); i++, at += START_BYTES) {
                bytes.set(I64, at, lanes.get(i).startSequence);
                bytes.set(I64, at + 8, lanes.get(i).startPosition);
                bytes.set(I64, at + 16, lanes.get(i).startVolume);
            }
            runs = 0;
            return (int) at;
        }

        private static int writeEndpoint(MemorySegment bytes, long at, Lane lane) {
            Progress progress = lane.progress;
            bytes.set(I64, at, lane.id);
            bytes.set(I64, at + 8, progress.sequence);
            bytes.set(I64, at + 16, progress.position);
            bytes.set(I64, at + 24, progress.volume);
            bytes.set(I64, at + 32, progress.refused);
            int ledgerBytes = progress.ledgerChanged ? progress.ledger.write(bytes, at + ENDPOINT_BYTES) : 0;
            bytes.set(I32, at + 40, ledgerBytes);
            return ENDPOINT_BYTES + ledgerBytes;
        }
    }
}
