package io.rdmo;

import io.rdmo.internal.endpoint.CallPermit;
import io.rdmo.internal.endpoint.EndpointLock;
import io.rdmo.internal.endpoint.EndpointSession;
import io.rdmo.internal.endpoint.PendingResult;
import io.rdmo.internal.endpoint.SharedSession;
import io.rdmo.internal.memory.RawMemory;
import io.rdmo.internal.memory.RingLayout;
import io.rdmo.internal.ops.AddOp;
import io.rdmo.internal.ops.PushOp;
import io.rdmo.internal.queue.OpenRun;
import io.rdmo.internal.request.Operands;
import io.rdmo.internal.request.Refusal;
import io.rdmo.internal.request.ResultTable;
import org.jspecify.annotations.Nullable;

/**
 * Enqueues a call that repeats the one before it, through the endpoint's {@link OpenRun}. The first call of the run has
 * passed the checks of its operands and length, so the checks are not repeated. Each method returns the request's
 * sequence, or {@link #NO_REPEAT} if it has done nothing.
 */
final class RepeatedCalls {
    /** No request has this sequence. */
    static final long NO_REPEAT = 0;

    private final Target target;
    private final EndpointSession session;
    private final EndpointLock owner;
    private final @Nullable SharedSession shared;
    private final OpenRun run;

    private RepeatedCalls(Target target, EndpointSession session, @Nullable SharedSession shared, OpenRun run) {
        this.shared = shared;
        this.session = session;
        this.run = run;
        this.target = target;
        owner = session.owner;
    }

    static @Nullable RepeatedCalls of(Target target, EndpointSession session, @Nullable SharedSession shared) {
        return session.run == null ? null : new RepeatedCalls(target, session, shared, session.run);
    }

    private @Nullable CallPermit enter() {
        return shared == null ? owner.enterIfBiased() : shared.enterToRepeat();
    }

    long append(Pointer pointer, byte[] payload, int start, int length) {
        CallPermit permit = enter();
        if (permit == null) {
            return NO_REPEAT;
        }
        try {
            if (!run.continues(pointer.operands, length) && !open(pointer.target, pointer.operands, length)) {
                return NO_REPEAT;
            }
            RawMemory.put(run.nextAddress(), payload, start, length);
            return enqueue();
        } catch (InternalError fault) {
            throw session.failRepeatedCall(fault, run.nextSequence());
        } finally {
            permit.exit();
        }
    }

    long push(Region ring, byte[] payload, int start, int length) {
        CallPermit permit = enter();
        if (permit == null) {
            return NO_REPEAT;
        }
        try {
            int recordBytes = (int) Math.min(RingLayout.recordBytes(length), Integer.MAX_VALUE);
            if (!run.continues(ring.pushes, recordBytes) && !open(ring.target, ring.pushes, recordBytes)) {
                return NO_REPEAT;
            }
            RawMemory.put(PushOp.frame(run.nextAddress(), session.id, length), payload, start, length);
            return enqueue();
        } catch (InternalError fault) {
            throw session.failRepeatedCall(fault, run.nextSequence());
        } finally {
            permit.exit();
        }
    }

    long add(Region region, long offset, long value) {
        CallPermit permit = Refusal.checkWord(region.shape, offset) == null ? enter() : null;
        if (permit == null) {
            return NO_REPEAT;
        }
        try {
            int length = AddOp.itemLength(offset, value);
            if (!run.continues(region.adds, length) && !open(region.target, region.adds, length)) {
                return NO_REPEAT;
            }
            AddOp.storeItem(run.nextAddress(), offset, value);
            return enqueue();
        } catch (InternalError fault) {
            throw session.failRepeatedCall(fault, run.nextSequence());
        } finally {
            permit.exit();
        }
    }

    /** Enqueues an add that asks for its result, or returns null if it has done nothing, as on a shared endpoint. */
    @Nullable
    PendingResult addAsking(Region region, long offset, long value) {
        CallPermit permit =
                shared == null && Refusal.checkWord(region.shape, offset) == null ? owner.enterIfBiased() : null;
        if (permit == null) {
            return null;
        }
        try {
            int slot = session.results.nextFreeSlot();
            if (slot == ResultTable.NO_SLOT
                    || !target.isSame(region.target)
                    || !run.openAsking(region.adds, AddOp.itemLength(offset, value), slot)) {
                return null;
            }
            AddOp.storeItem(run.nextAddress(), offset, value);
            PendingResult result = session.results.claimNext(run.nextSequence());
            enqueue();
            return result;
        } catch (InternalError fault) {
            throw session.failRepeatedCall(fault, run.nextSequence());
        } finally {
            permit.exit();
        }
    }

    /** If this fails, only the queue can tell whether the request was published. */
    private long enqueue() {
        long sequence = run.nextSequence();
        try {
            run.enqueue();
            return sequence;
        } catch (RuntimeException | Error e) {
            throw session.failRepeatedCall(e, sequence);
        }
    }

    /** Checks the target too, because a region of another target can have equal operands. */
    private boolean open(Target named, Operands operands, int length) {
        return target.isSame(named) && run.open(operands, length);
    }
}
