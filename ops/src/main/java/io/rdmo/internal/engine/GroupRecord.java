package io.rdmo.internal.engine;

import static io.rdmo.internal.memory.Layouts.I32;
import static io.rdmo.internal.memory.Layouts.I64;

import io.rdmo.internal.cache.Cache;
import io.rdmo.internal.cache.Word;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.request.Ledger;
import io.rdmo.internal.request.NativeBuffer;
import io.rdmo.internal.request.Progress;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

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
 */
record GroupRecord(List<Run> runs, List<RegionShape> regions, List<FirstUse> words, List<After> endpoints) {
    static final int APPLIED = 0;

    private static final int HEADER_BYTES = 16;
    private static final int RUN_BYTES = 24;
    private static final int REGION_BYTES = 16;
    private static final int WORD_BYTES = 20;
    private static final int ENDPOINT_BYTES = 44;

    record Run(long endpoint, long firstSequence, int count, int status) {}

    record FirstUse(int generation, long offset, long value) {}

    record After(long endpoint, long sequence, long position, long volume, long refused, MemorySegment ledger) {
        void restore(Progress progress) {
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

    static GroupRecord read(MemorySegment bytes) {
        GroupRecord group = new GroupRecord(new ArrayList<>(), new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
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
        return group;
    }

    /** Builds one record after another in the same buffer. */
    static final class Writer {
        private final NativeBuffer buffer = new NativeBuffer();
        private int runs;

        int runs() {
            return runs;
        }

        void addRun(long endpoint, long firstSequence, int count, int status) {
            long at = HEADER_BYTES + (long) runs * RUN_BYTES;
            buffer.ensure((int) at + RUN_BYTES);
            MemorySegment bytes = buffer.segment();
            long last = at - RUN_BYTES;
            if (runs > 0 && bytes.get(I64, last) == endpoint && bytes.get(I32, last + 20) == status) {
                bytes.set(I32, last + 16, Math.addExact(bytes.get(I32, last + 16), count));
                return;
            }
            bytes.set(I64, at, endpoint);
            bytes.set(I64, at + 8, firstSequence);
            bytes.set(I32, at + 16, count);
            bytes.set(I32, at + 20, status);
            runs++;
        }

        /** Finishes the record, stores it, and starts the next. */
        void appendTo(Journal journal, Cache cache, List<Lane> lanes) {
            int regions = cache.usedRegions().size();
            int words = cache.usedWords().size();
            long at = HEADER_BYTES + (long) runs * RUN_BYTES;
            int tables = regions * REGION_BYTES + words * WORD_BYTES;
            buffer.ensure((int) at + tables + lanes.size() * (ENDPOINT_BYTES + Ledger.MAX_BYTES));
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
            journal.append(bytes, (int) at);
            runs = 0;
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
