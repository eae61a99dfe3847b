package io.rdmo.internal.ops;

import static io.rdmo.internal.memory.Layouts.I32;
import static io.rdmo.internal.memory.Layouts.I64;

import io.rdmo.internal.cache.Cache;
import io.rdmo.internal.cache.CachedRegion;
import io.rdmo.internal.cache.Word;
import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.request.Condition;
import io.rdmo.internal.request.Outcome;
import io.rdmo.internal.request.Outcome.Step;
import io.rdmo.internal.request.Refusal;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Tests the condition of a request of any op. The word is loaded as an op loads one, so the journal has its value. */
public final class Conditions {
    private Conditions() {}

    /** Returns null if the condition of the request under the cursor holds, or else why the op may not run now. */
    public static @Nullable Outcome test(BatchCursor request, Cache cache) {
        MemorySegment bytes = request.bytes();
        long condition = request.conditionOffset();
        int generation = bytes.get(I32, condition + Condition.REGION);
        long offset = bytes.get(I64, condition + Condition.OFFSET);
        CachedRegion region = cache.region(generation);
        if (region == null) {
            return Refusal.unknownRegion(generation);
        }
        Refusal refusal = Refusal.checkWord(region.shape(), offset);
        if (refusal != null) {
            return refusal;
        }
        Word word = cache.load(region, offset);
        if (word == null) {
            return Step.NEEDS_COMMIT;
        }
        if (!word.isPresent()) {
            return Step.STALLED;
        }
        long expected = bytes.get(I64, condition + Condition.VALUE);
        return word.value() == expected ? null : Refusal.conditionFailed(generation, offset, word.value(), expected);
    }

    /**
     * Keeps the word of a condition that held, after its op took back a payload over the word. Two requests that each
     * cover both of their words would otherwise fetch them again in turn, and each fetch would block the other request.
     */
    public static void keepWord(BatchCursor request, Cache cache) {
        long condition = request.conditionOffset();
        cache.undoEviction(
                request.bytes().get(I32, condition + Condition.REGION),
                request.bytes().get(I64, condition + Condition.OFFSET));
    }

    /** Starts to fetch the word of a later request's condition. */
    public static void prefetch(BatchCursor request, Cache cache) {
        long condition = request.conditionOffset();
        cache.prefetch(
                request.bytes().get(I32, condition + Condition.REGION),
                request.bytes().get(I64, condition + Condition.OFFSET));
    }
}
