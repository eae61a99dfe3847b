package io.rdmo;

import io.rdmo.internal.memory.RawMemory;
import io.rdmo.internal.memory.RingLayout;
import io.rdmo.internal.ops.Add;
import io.rdmo.internal.ops.Push;
import io.rdmo.internal.queue.OpenRun;
import io.rdmo.internal.request.Operands;
import io.rdmo.internal.request.Refusal;
import org.jspecify.annotations.Nullable;

/**
 * Enqueues a call that repeats the one before it, through the endpoint's {@link OpenRun}. The first call of the run has
 * passed the checks of its operands and length, so these are not made again. Each method returns the request's sequence,
 * or {@link #NO_REPEAT} if it has done nothing.
 */
final class RepeatedCalls {
    /** No request has this sequence. */
    static final long NO_REPEAT = 0;

    private final Stream stream;
    private final OwningThread owner;
    private final OpenRun run;

    private RepeatedCalls(Stream stream, OpenRun run) {
        this.stream = stream;
        this.run = run;
        owner = stream.owner;
    }

    static @Nullable RepeatedCalls of(Stream stream) {
        return stream.run == null ? null : new RepeatedCalls(stream, stream.run);
    }

    long append(Pointer pointer, byte[] payload, int start, int length) {
        OwningThread.Bias bias = owner.enterIfBiased();
        if (bias == null) {
            return NO_REPEAT;
        }
        try {
            if (!run.continues(pointer.operands, length) && !open(pointer.target, pointer.operands, length)) {
                return NO_REPEAT;
            }
            RawMemory.put(run.nextAddress(), payload, start, length);
            return run.enqueue();
        } catch (InternalError fault) {
            throw stream.failWrite(fault);
        } finally {
            bias.exit();
        }
    }

    long push(Region ring, byte[] payload, int start, int length) {
        OwningThread.Bias bias = owner.enterIfBiased();
        if (bias == null) {
            return NO_REPEAT;
        }
        try {
            int recordBytes = (int) Math.min(RingLayout.recordBytes(length), Integer.MAX_VALUE);
            if (!run.continues(ring.pushes, recordBytes) && !open(ring.target, ring.pushes, recordBytes)) {
                return NO_REPEAT;
            }
            RawMemory.put(Push.frame(run.nextAddress(), stream.id, length), payload, start, length);
            return run.enqueue();
        } catch (InternalError fault) {
            throw stream.failWrite(fault);
        } finally {
            bias.exit();
        }
    }

    long add(Region region, long offset, long value) {
        OwningThread.Bias bias = Refusal.checkWord(region.shape, offset) == null ? owner.enterIfBiased() : null;
        if (bias == null) {
            return NO_REPEAT;
        }
        try {
            int length = Add.itemLength(offset, value);
            if (!run.continues(region.adds, length) && !open(region.target, region.adds, length)) {
                return NO_REPEAT;
            }
            Add.storeItem(run.nextAddress(), offset, value);
            return run.enqueue();
        } catch (InternalError fault) {
            throw stream.failWrite(fault);
        } finally {
            bias.exit();
        }
    }

    /** The regions of another target can have equal operands. */
    private boolean open(Target target, Operands operands, int length) {
        return stream.target.isSame(target) && run.open(operands, length);
    }
}
