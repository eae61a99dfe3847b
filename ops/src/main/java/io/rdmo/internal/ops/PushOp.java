package io.rdmo.internal.ops;

import static io.rdmo.internal.memory.Layouts.I64;
import static io.rdmo.internal.memory.RingLayout.DATA;
import static io.rdmo.internal.memory.RingLayout.FRAME_BYTES;

import io.rdmo.internal.cache.Cache;
import io.rdmo.internal.cache.CachedRegion;
import io.rdmo.internal.cache.Word;
import io.rdmo.internal.memory.RawMemory;
import io.rdmo.internal.memory.RingLayout;
import io.rdmo.internal.ops.Description.Payload;
import io.rdmo.internal.ops.Description.RegionRef;
import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.request.BatchWriter;
import io.rdmo.internal.request.Outcome;
import io.rdmo.internal.request.Outcome.Step;
import io.rdmo.internal.request.Refusal;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.function.IntToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Adds records to a ring. The initiator frames the records, so all of a run's records that fit are copied at once.
 *
 * <pre>
 * operands  u32 ring
 * item      a record, laid out as in {@link RingLayout}
 * </pre>
 */
public final class PushOp implements Op {
    private static final MemorySegment SKIP = Arena.global().allocateFrom(I64, RingLayout.SKIP);

    PushOp() {}

    /** Frames a record at an offset from {@link BatchWriter#placeItem}, and returns the offset of the payload. */
    public static int frame(BatchWriter batch, int place, long endpoint, int payloadBytes) {
        frame(batch.addressOf(place, (int) RingLayout.recordBytes(payloadBytes)), endpoint, payloadBytes);
        return place + FRAME_BYTES;
    }

    /** Frames a record at an address that has room for it, and returns the address of its payload. */
    public static long frame(long address, long endpoint, int payloadBytes) {
        // The padding must not show the reader what the queue held before.
        RawMemory.putLong(address + RingLayout.recordBytes(payloadBytes) - Long.BYTES, 0);
        RawMemory.putLong(address, RingLayout.frame(endpoint, payloadBytes));
        return address + FRAME_BYTES;
    }

    /** Makes the framed record part of the batch. */
    public static void add(BatchWriter batch, RegionOperand ring, int payloadBytes) {
        int length = (int) RingLayout.recordBytes(payloadBytes);
        batch.addItem(ring, length);
        batch.countAsFraming(length - payloadBytes);
    }

    @Override
    public Outcome stage(BatchCursor request, int most, Cache cache) {
        int length = request.itemLength(RegionOperand.BYTES);
        if (length < FRAME_BYTES || countFramed(request, length, 1) == 0) {
            return Refusal.MALFORMED;
        }
        CachedRegion ring = cache.region(RegionOperand.generationOf(request));
        if (ring == null) {
            return Refusal.unknownRegion(RegionOperand.generationOf(request));
        }
        long frame = request.bytes().get(I64, request.item(length));
        Refusal refusal = Refusal.checkRecord(ring.shape(), RingLayout.payloadBytes(frame));
        if (refusal != null) {
            return refusal;
        }
        return ring.isFull() ? request.lackRoom(ring.shape().generation()) : stage(request, most, cache, ring, length);
    }

    private static Outcome stage(BatchCursor request, int most, Cache cache, CachedRegion ring, int length) {
        Word head = cache.peek(ring, RingLayout.HEAD);
        Word tail = cache.peek(ring, RingLayout.TAIL);
        Word claim = cache.peek(ring, RingLayout.CLAIM);
        if (head == null || tail == null || claim == null) {
            return Step.NEEDS_COMMIT;
        }
        if (!head.isPresent() || !tail.isPresent() || !claim.isPresent()) {
            return Step.STALLED;
        }
        long released = cache.use(head);
        long position = cache.use(tail);
        cache.use(claim);

        long capacity = RingLayout.capacity(ring.shape().size());
        long offset = position % capacity;
        long skipped = offset + length > capacity ? capacity - offset : 0;
        long room = capacity - (position - released) - skipped;
        // Impossible words are the reader's fault, and no reason to lose a record: pushes stall until they are fixed.
        if (!RingLayout.isPossible(released, position, capacity) || room < length) {
            cache.markFull(ring, head);
            return request.lackRoom(ring.shape().generation());
        }
        if (skipped > 0) {
            cache.write(ring, DATA + offset, SKIP, 0, FRAME_BYTES);
            offset = 0;
        }
        room = Math.min(room, capacity - offset);
        int taken = countFramed(request, length, (long) most * length <= room ? most : (int) (room / length));
        cache.write(ring, DATA + offset, request.bytes(), request.item(length), taken * length);
        long end = position + skipped + (long) taken * length;
        cache.storeEarly(claim, end);
        claim.store(end);
        tail.store(end);
        request.answer(taken, position + skipped + length, length);
        request.advance(taken);
        return Step.STAGED;
    }

    /** Counts the consecutive records at the cursor, up to {@code most}, whose frames match the endpoint and length. */
    private static int countFramed(BatchCursor request, int length, int most) {
        MemorySegment bytes = request.bytes();
        long first = request.item(length);
        for (int i = 0; i < most; i++) {
            long frame = bytes.get(I64, first + (long) i * length);
            if (RingLayout.endpoint(frame) != request.endpoint()
                    || RingLayout.recordBytes(RingLayout.payloadBytes(frame)) != length) {
                return i;
            }
        }
        return most;
    }

    @Override
    public @Nullable Description describe(BatchCursor request, IntToLongFunction sizes) {
        int length = request.itemLength(RegionOperand.BYTES);
        if (length < FRAME_BYTES) {
            return null;
        }
        long item = request.item(length);
        int payloadBytes = RingLayout.payloadBytes(request.bytes().get(I64, item));
        return RingLayout.recordBytes(payloadBytes) != length
                ? null
                : Description.of(
                        new RegionRef(RegionOperand.generationOf(request)),
                        new Payload(request.bytes().asSlice(item + FRAME_BYTES, payloadBytes)));
    }
}
