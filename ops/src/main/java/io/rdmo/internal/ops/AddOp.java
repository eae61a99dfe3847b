package io.rdmo.internal.ops;

import static io.rdmo.internal.memory.Layouts.I64;

import io.rdmo.internal.cache.Cache;
import io.rdmo.internal.cache.CachedRegion;
import io.rdmo.internal.cache.Word;
import io.rdmo.internal.memory.RawMemory;
import io.rdmo.internal.ops.Description.RegionRef;
import io.rdmo.internal.ops.Description.Value;
import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.request.BatchWriter;
import io.rdmo.internal.request.Outcome;
import io.rdmo.internal.request.Outcome.Step;
import io.rdmo.internal.request.Refusal;
import java.lang.foreign.MemorySegment;
import java.util.function.IntToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Adds to a word in the cache, so that memory gets one store for each word, however many adds a group has.
 *
 * <pre>
 * operands  u32 region
 * item      u32 offset, i32 value; or, if either does not fit, u64 offset, i64 value
 * </pre>
 */
public final class AddOp implements Op {
    private static final int NARROW = 8;
    private static final int WIDE = 16;

    AddOp() {}

    /** Writes an add to the batch and returns null, or returns the refusal if the batch has no room. */
    public static @Nullable Refusal write(BatchWriter batch, RegionOperand region, long offset, long value) {
        int length = itemLength(offset, value);
        int place = batch.length();
        if (!batch.extendsRun(region, length)) {
            Refusal refusal = batch.checkRoom(length, 0);
            if (refusal != null) {
                return refusal;
            }
            place = batch.placeItem(region, length);
        }
        storeItem(batch.addressOf(place, length), offset, value);
        batch.addItem(region, length);
        return null;
    }

    public static int itemLength(long offset, long value) {
        return offset >>> 32 == 0 && value == (int) value ? NARROW : WIDE;
    }

    /** Stores an item at an address that has room for it. */
    public static void storeItem(long address, long offset, long value) {
        if (itemLength(offset, value) == NARROW) {
            RawMemory.putLong(address, offset | value << 32);
        } else {
            RawMemory.putLong(address, offset);
            RawMemory.putLong(address + Long.BYTES, value);
        }
    }

    @Override
    public Outcome stage(BatchCursor request, int most, Cache cache) {
        int length = request.itemLength(RegionOperand.BYTES);
        if (length != NARROW && length != WIDE) {
            return Refusal.MALFORMED;
        }
        CachedRegion region = cache.region(RegionOperand.generationOf(request));
        if (region == null) {
            return Refusal.unknownRegion(RegionOperand.generationOf(request));
        }
        MemorySegment bytes = request.bytes();
        long item = request.item(length);
        int taken = 0;
        do {
            long first = bytes.get(I64, item);
            Outcome obstacle = length == NARROW
                    ? add(request, taken, cache, region, first & 0xFFFF_FFFFL, first >> 32)
                    : add(request, taken, cache, region, first, bytes.get(I64, item + Long.BYTES));
            if (obstacle != null) {
                if (taken == 0) {
                    return obstacle;
                }
                break;
            }
            item += length;
        } while (++taken < most && !cache.isFull());
        request.advance(taken);
        return Step.STAGED;
    }

    private static @Nullable Outcome add(
            BatchCursor request, int distance, Cache cache, CachedRegion region, long offset, long value) {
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
        if (request.wantsResult()) {
            request.answerAhead(distance, word.value());
        }
        word.store(word.value() + value);
        return null;
    }

    @Override
    public int prefetch(BatchCursor request, int most, Cache cache) {
        int length = request.itemLength(RegionOperand.BYTES);
        int count = Math.min(most, request.remaining());
        for (int i = 0; i < count && (length == NARROW || length == WIDE); i++) {
            long first = request.bytes().get(I64, request.item(length) + (long) i * length);
            cache.prefetch(RegionOperand.generationOf(request), length == NARROW ? first & 0xFFFF_FFFFL : first);
        }
        return count;
    }

    @Override
    public @Nullable Description describe(BatchCursor request, IntToLongFunction sizes) {
        int length = request.itemLength(RegionOperand.BYTES);
        if (length != NARROW && length != WIDE) {
            return null;
        }
        long item = request.item(length);
        long first = request.bytes().get(I64, item);
        return Description.of(
                new RegionRef(RegionOperand.generationOf(request)),
                new Value("offset", length == NARROW ? first & 0xFFFF_FFFFL : first),
                new Value(
                        "value",
                        length == NARROW ? first >> 32 : request.bytes().get(I64, item + Long.BYTES)));
    }
}
