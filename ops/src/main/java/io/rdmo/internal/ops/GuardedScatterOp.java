package io.rdmo.internal.ops;

import static io.rdmo.internal.memory.Layouts.I32;
import static io.rdmo.internal.memory.Layouts.I64;
import static io.rdmo.internal.ops.ScatterWriter.ENTRY_HEADER_BYTES;

import io.rdmo.internal.cache.Cache;
import io.rdmo.internal.cache.CachedRegion;
import io.rdmo.internal.cache.Word;
import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.request.Outcome;
import io.rdmo.internal.request.Outcome.Step;
import io.rdmo.internal.request.Refusal;
import java.lang.foreign.MemorySegment;
import java.util.function.IntToLongFunction;
import org.jspecify.annotations.Nullable;

/** A scatter whose guard is odd while its group's payloads are written, and the next even number afterwards. */
final class GuardedScatterOp implements Op {
    @Override
    public Outcome stage(BatchCursor request, int most, Cache cache) {
        MemorySegment bytes = request.bytes();
        long body = request.body();
        if (!hasGuard(request)) {
            return Refusal.MALFORMED;
        }
        int generation = bytes.get(I32, body + ScatterWriter.ENTRY_REGION);
        long offset = bytes.get(I64, body + ScatterWriter.ENTRY_OFFSET);
        CachedRegion region = cache.region(generation);
        if (region == null) {
            return Refusal.unknownRegion(generation);
        }
        Refusal refusal = Refusal.checkWord(region.shape(), offset);
        if (refusal != null) {
            return refusal;
        }
        // Load the guard before staging the entries. Otherwise two requests could deadlock, each waiting to cover the
        // guard that the other fetched.
        Word guard = cache.load(region, offset);
        if (guard == null) {
            return Step.NEEDS_COMMIT;
        }
        if (!guard.isPresent()) {
            return Step.STALLED;
        }
        return ScatterOp.stage(request, body + ENTRY_HEADER_BYTES, guard, cache);
    }

    @Override
    public int prefetch(BatchCursor request, int most, Cache cache) {
        if (request.bodyEnd() - request.body() >= ENTRY_HEADER_BYTES) {
            cache.prefetch(
                    request.bytes().get(I32, request.body() + ScatterWriter.ENTRY_REGION),
                    request.bytes().get(I64, request.body() + ScatterWriter.ENTRY_OFFSET));
        }
        return 1;
    }

    private static boolean hasGuard(BatchCursor request) {
        return ScatterOp.isOneRequest(request)
                && request.bodyEnd() - request.body() >= ENTRY_HEADER_BYTES
                && request.bytes().get(I32, request.body() + ScatterWriter.ENTRY_LENGTH) == 0;
    }

    @Override
    public @Nullable Description describe(BatchCursor request, IntToLongFunction sizes) {
        long body = request.body();
        Description.Each entries =
                hasGuard(request) ? ScatterOp.describeEntries(request, body + ENTRY_HEADER_BYTES) : null;
        if (entries == null) {
            return null;
        }
        int generation = request.bytes().get(I32, body + ScatterWriter.ENTRY_REGION);
        long offset = request.bytes().get(I64, body + ScatterWriter.ENTRY_OFFSET);
        return Description.of(entries, Description.word("guard", generation, offset));
    }
}
