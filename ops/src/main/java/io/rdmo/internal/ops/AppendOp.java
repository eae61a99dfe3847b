package io.rdmo.internal.ops;

import static io.rdmo.internal.memory.Layouts.I32;
import static io.rdmo.internal.memory.Layouts.I64;

import io.rdmo.Status;
import io.rdmo.internal.cache.Cache;
import io.rdmo.internal.cache.CachedRegion;
import io.rdmo.internal.cache.Word;
import io.rdmo.internal.ops.Description.Payload;
import io.rdmo.internal.ops.Description.RegionRef;
import io.rdmo.internal.ops.Description.Value;
import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.request.Limits;
import io.rdmo.internal.request.Outcome;
import io.rdmo.internal.request.Outcome.Step;
import io.rdmo.internal.request.Refusal;
import java.lang.foreign.MemorySegment;
import java.util.function.IntToLongFunction;
import org.jspecify.annotations.Nullable;

/** Copies a payload to the pointer's offset, and advances the pointer. A run's items that fit are copied at once. */
final class AppendOp implements Op {
    @Override
    public Outcome stage(BatchCursor request, int most, Cache cache) {
        int length = request.itemLength(AppendOperands.BYTES);
        if (length < 0) {
            return Refusal.MALFORMED;
        }
        if (length > Limits.PAYLOAD_BYTES) {
            return Refusal.tooLarge(length, Limits.PAYLOAD_BYTES);
        }

        MemorySegment bytes = request.bytes();
        long operands = request.operands();
        int pointerGeneration = bytes.get(I32, operands + AppendOperands.POINTER_REGION);
        int dataGeneration = bytes.get(I32, operands + AppendOperands.DATA_REGION);
        long pointerOffset = bytes.get(I64, operands + AppendOperands.POINTER_OFFSET);
        long base = bytes.get(I64, operands + AppendOperands.BASE);
        long capacity = bytes.get(I64, operands + AppendOperands.CAPACITY);

        CachedRegion pointers = cache.region(pointerGeneration);
        CachedRegion data = cache.region(dataGeneration);
        if (pointers == null || data == null) {
            return Refusal.unknownRegion(pointers == null ? pointerGeneration : dataGeneration);
        }
        capacity = capacity == AppendOperands.WHOLE_REGION ? data.shape().size() : capacity;
        Refusal refusal = Refusal.checkWord(pointers.shape(), pointerOffset);
        refusal = refusal != null ? refusal : Refusal.checkRange(data.shape(), base, capacity);
        if (refusal != null) {
            return refusal;
        }

        Word pointer = cache.load(pointers, pointerOffset);
        if (pointer == null) {
            return Step.NEEDS_COMMIT;
        }
        if (!pointer.isPresent()) {
            return Step.STALLED;
        }
        long tail = pointer.value();
        if (tail < 0 || length > capacity - tail) {
            return new Refusal(Status.REGION_FULL, dataGeneration, tail, length, capacity);
        }
        long offset = base + tail;
        long room = capacity - tail;
        if (pointerGeneration == dataGeneration && offset < pointerOffset + Long.BYTES) {
            room = Math.clamp(pointerOffset - offset, 0, room);
            if (length > room) {
                return new Refusal(Status.OVERLAPS_POINTER, dataGeneration, offset, length, pointerOffset);
            }
        }

        int taken = (long) most * length <= room ? most : (int) (room / length);
        int takenBytes = taken * length;
        if (!cache.prepareWrite(data, offset, takenBytes)) {
            return Step.NEEDS_COMMIT;
        }
        cache.write(data, offset, bytes, request.item(length), takenBytes);
        pointer.store(tail + takenBytes);
        request.answer(taken, tail, length);
        request.advance(taken);
        return Step.STAGED;
    }

    @Override
    public int prefetch(BatchCursor request, int most, Cache cache) {
        if (request.itemLength(AppendOperands.BYTES) >= 0) {
            cache.prefetch(
                    request.bytes().get(I32, request.operands() + AppendOperands.POINTER_REGION),
                    request.bytes().get(I64, request.operands() + AppendOperands.POINTER_OFFSET));
        }
        return 1;
    }

    @Override
    public @Nullable Description describe(BatchCursor request, IntToLongFunction sizes) {
        int length = request.itemLength(AppendOperands.BYTES);
        if (length < 0) {
            return null;
        }
        AppendOperands to = AppendOperands.read(request.bytes(), request.operands());
        Description.Part pointer = Description.word("pointer", to.pointerRegion(), to.pointerOffset());
        RegionRef data = new RegionRef(to.dataRegion());
        Payload payload = new Payload(request.bytes().asSlice(request.item(length), length));
        boolean isWhole =
                to.capacity() == AppendOperands.WHOLE_REGION || to.capacity() == sizes.applyAsLong(to.dataRegion());
        return to.base() == 0 && isWhole
                ? Description.of(pointer, data, payload)
                : Description.of(
                        pointer, data, new Value("base", to.base()), new Value("capacity", to.capacity()), payload);
    }
}
