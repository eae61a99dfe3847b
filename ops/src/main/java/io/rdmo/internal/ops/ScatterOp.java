package io.rdmo.internal.ops;

import static io.rdmo.internal.memory.Layouts.I32;
import static io.rdmo.internal.memory.Layouts.I64;
import static io.rdmo.internal.ops.ScatterWriter.ENTRY_HEADER_BYTES;
import static io.rdmo.internal.ops.ScatterWriter.ENTRY_LENGTH;
import static io.rdmo.internal.ops.ScatterWriter.ENTRY_OFFSET;
import static io.rdmo.internal.ops.ScatterWriter.ENTRY_REGION;

import io.rdmo.internal.cache.Cache;
import io.rdmo.internal.cache.CachedRegion;
import io.rdmo.internal.cache.Word;
import io.rdmo.internal.ops.Description.Each;
import io.rdmo.internal.ops.Description.Payload;
import io.rdmo.internal.ops.Description.RegionRef;
import io.rdmo.internal.ops.Description.Value;
import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.request.Limits;
import io.rdmo.internal.request.Outcome;
import io.rdmo.internal.request.Outcome.Step;
import io.rdmo.internal.request.Refusal;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntToLongFunction;
import org.jspecify.annotations.Nullable;

/** Copies each entry's payload to the entry's region and offset. Either every entry is applied, or none. */
final class ScatterOp implements Op {
    @Override
    public Outcome stage(BatchCursor request, int most, Cache cache) {
        return isOneRequest(request) ? stage(request, request.body(), null, cache) : Refusal.MALFORMED;
    }

    static boolean isOneRequest(BatchCursor request) {
        return request.count() == 1 && !request.sharesOperands();
    }

    /** Stages the entries from offset {@code first} to the end of the request, and the guard, which none may touch. */
    static Outcome stage(BatchCursor request, long first, @Nullable Word guard, Cache cache) {
        int before = cache.writes();
        Outcome obstacle = stageEntries(request, first, guard, cache);
        if (obstacle != null) {
            cache.takeBackWrites(before);
            return obstacle;
        }
        long version = 0;
        if (guard != null) {
            version = (guard.value() | 1) + 1;
            cache.storeEarly(guard, guard.valueAtFirstUse() | 1);
            guard.store(version);
        }
        request.answer(1, version, 0);
        request.advance(1);
        return Step.STAGED;
    }

    private static @Nullable Outcome stageEntries(BatchCursor request, long first, @Nullable Word guard, Cache cache) {
        MemorySegment bytes = request.bytes();
        long end = request.bodyEnd();
        long entries = 0;
        CachedRegion region = null;
        for (long entry = first; entry < end; entries++) {
            int length = payloadBytes(bytes, entry, end);
            if (length < 0) {
                return Refusal.MALFORMED;
            }
            int generation = bytes.get(I32, entry + ENTRY_REGION);
            region = cache.region(generation, region);
            if (region == null) {
                return Refusal.unknownRegion(generation);
            }
            long offset = bytes.get(I64, entry + ENTRY_OFFSET);
            Refusal refusal = Refusal.checkRange(region.shape(), offset, length);
            if (refusal == null && guard != null && guard.generation() == generation) {
                refusal = Refusal.checkGuard(generation, offset, length, guard.offset());
            }
            if (refusal != null) {
                return refusal;
            }
            if (!cache.prepareWrite(region, offset, length)) {
                return Step.NEEDS_COMMIT;
            }
            if (entries < Limits.SCATTER_ENTRIES) {
                cache.write(region, offset, bytes, entry + ENTRY_HEADER_BYTES, length);
            }
            entry += ENTRY_HEADER_BYTES + length;
        }
        if (entries > Limits.SCATTER_ENTRIES) {
            return Refusal.tooLarge(entries, Limits.SCATTER_ENTRIES);
        }
        long payload = end - first - entries * ENTRY_HEADER_BYTES;
        return payload > Limits.PAYLOAD_BYTES ? Refusal.tooLarge(payload, Limits.PAYLOAD_BYTES) : null;
    }

    /** Returns the length of the entry's payload, or a negative number if the entry does not fit before {@code end}. */
    private static int payloadBytes(MemorySegment bytes, long entry, long end) {
        long room = end - entry - ENTRY_HEADER_BYTES;
        int length = room < 0 ? -1 : bytes.get(I32, entry + ENTRY_LENGTH);
        return length > room ? -1 : length;
    }

    @Override
    public @Nullable Description describe(BatchCursor request, IntToLongFunction sizes) {
        Each entries = isOneRequest(request) ? describeEntries(request, request.body()) : null;
        return entries == null ? null : Description.of(entries);
    }

    static @Nullable Each describeEntries(BatchCursor request, long first) {
        MemorySegment bytes = request.bytes();
        List<Description> entries = new ArrayList<>();
        for (long entry = first; entry < request.bodyEnd(); ) {
            int length = payloadBytes(bytes, entry, request.bodyEnd());
            if (length < 0 || entries.size() == Limits.SCATTER_ENTRIES) {
                return null;
            }
            entries.add(Description.of(
                    new RegionRef(bytes.get(I32, entry + ENTRY_REGION)),
                    new Value("offset", bytes.get(I64, entry + ENTRY_OFFSET)),
                    new Payload(bytes.asSlice(entry + ENTRY_HEADER_BYTES, length))));
            entry += ENTRY_HEADER_BYTES + length;
        }
        return new Each("entries", entries);
    }
}
