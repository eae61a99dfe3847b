package io.rdmo;

import io.rdmo.internal.endpoint.AskedResults;
import io.rdmo.internal.endpoint.EndpointLock;
import io.rdmo.internal.endpoint.EndpointSession;
import io.rdmo.internal.endpoint.FlushTerms;
import io.rdmo.internal.endpoint.PendingResult;
import io.rdmo.internal.endpoint.SharedBatch;
import io.rdmo.internal.endpoint.SharedSession;
import io.rdmo.internal.memory.RawMemory;
import io.rdmo.internal.ops.AddOp;
import io.rdmo.internal.request.Condition;
import io.rdmo.internal.request.Refusal;
import io.rdmo.internal.request.ResultTable;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Requests that are enqueued all or not at all, with a checkpoint if you give one. A batch holds up to 8 MiB of
 * payload; 64 to 256 KiB is the fastest. Only the thread that called {@link Endpoint#batch} may use the batch.
 *
 * <p>The batch of a {@linkplain Target#sharedEndpoint shared} endpoint gets its sequences when it is committed, so the
 * batch's ops return 0.
 */
public final class Batch extends Requests implements AutoCloseable {
    private final EndpointLock owner;

    /** Null unless the endpoint is shared. */
    private final @Nullable SharedBatch sharedBatch;

    Batch(Target target, EndpointSession session) {
        super(target, session, session.batch, null, null, null);
        owner = session.owner;
        sharedBatch = null;
    }

    Batch(Target target, EndpointSession session, SharedSession shared, SharedBatch sharedBatch) {
        super(target, session, sharedBatch.writer, shared, null, null);
        owner = sharedBatch.owner;
        this.sharedBatch = sharedBatch;
    }

    /** Creates the view that {@link #when} returns. */
    private Batch(Batch base, Condition condition) {
        super(base.target, base.session, base.writer, base.shared, null, condition);
        owner = base.owner;
        sharedBatch = base.sharedBatch;
    }

    /**
     * Stores a number of your choice with this batch, such as how much of your input the batch completes. After a
     * crash, {@link Endpoint#checkpoint} says where to resume.
     *
     * @throws IllegalArgumentException if the checkpoint is negative
     */
    public void checkpoint(long checkpoint) {
        owner.requireHolder();
        if (checkpoint < 0) {
            throw new IllegalArgumentException("a checkpoint cannot be negative, and this is " + checkpoint);
        }
        if (sharedBatch != null) {
            sharedBatch.setCheckpoint(checkpoint);
        } else {
            session.setCheckpoint(checkpoint);
        }
    }

    /** {@return the number of requests added and not yet committed} */
    public int size() {
        owner.requireHolder();
        return writer.count();
    }

    /**
     * Enqueues the requests that have been added. The batch is then empty, and can be filled again.
     *
     * @throws UnavailableException if nothing could be enqueued; the batch is as it was, and may be committed again
     * @throws UnknownOutcomeException if it is not known whether the batch was enqueued; the endpoint is closed
     */
    public void commit() {
        commit(true);
    }

    /**
     * Commits, unless the commit would have to wait for room in the backlog. Throws as {@link #commit} does.
     *
     * @return false if there is no room; the batch is as it was, and may be committed later
     */
    public boolean tryCommit() {
        return commit(false);
    }

    /** Discards what has not been committed, and frees the endpoint for other threads. */
    @Override
    public void close() {
        if (sharedBatch != null) {
            sharedBatch.close();
        } else if (owner.isHeld()) {
            owner.requireHolder();
            session.discard();
            owner.release();
        }
    }

    private boolean commit(boolean waits) {
        owner.requireHolder();
        if (sharedBatch != null) {
            return sharedBatch.isEmpty() || sharedBatch.commit(false, null, session.enqueueTimeout, waits) != FULL;
        } else if (session.isBatchEmpty()) {
            return true;
        } else if (!waits && !session.hasRoom(writer.length(), 0)) {
            return false;
        }
        session.enqueue();
        return true;
    }

    @Override
    boolean enter(long bytes) {
        owner.requireHolder();
        if (sharedBatch != null) {
            sharedBatch.beginRequest();
        }
        if (condition != null) {
            writer.setPrefix(condition, ResultTable.NO_SLOT);
        }
        return true;
    }

    @Override
    Requests withCondition(Condition added) {
        return new Batch(this, added);
    }

    @Override
    boolean waitsForRoom() {
        return true;
    }

    @Override
    long repeatAppend(Pointer pointer, byte[] payload, int start, int length) {
        owner.requireHolder();
        if (shared != null
                || condition != null
                || !target.isSame(pointer.target)
                || !writer.repeatsLastItem(pointer.operands, length)) {
            return RepeatedCalls.NO_REPEAT;
        }
        try {
            RawMemory.put(writer.endAddress(), payload, start, length);
            writer.addToRun();
            return added();
        } catch (InternalError fault) {
            throw failWrite(fault);
        }
    }

    @Override
    @Nullable
    PendingResult repeatAskingAdd(Region region, long offset, long value) {
        owner.requireHolder();
        int length = AddOp.itemLength(offset, value);
        if (shared != null
                || condition != null
                || Refusal.checkWord(region.shape, offset) != null
                || !writer.extendsAskingRun(region.adds, length, session.results.nextFreeSlot())) {
            return null;
        }
        try {
            AddOp.storeItem(writer.addressOf(writer.length(), length), offset, value);
            writer.addToRun();
            PendingResult result = session.results.reserveNext();
            session.asked.add(result, writer.count());
            return result;
        } catch (InternalError fault) {
            throw failWrite(fault);
        }
    }

    @Override
    AskedResults asked() {
        return sharedBatch != null ? sharedBatch.asked : session.asked;
    }

    @Override
    long added() {
        return shared != null ? 0 : session.sequence() + writer.count();
    }

    @Override
    void addFence() {
        owner.requireHolder();
        writer.fence();
    }

    @Override
    long enqueueFlush(@Nullable FlushTerms terms) {
        owner.requireHolder();
        return sharedBatch != null
                ? sharedBatch.commit(true, terms, session.enqueueTimeout, true)
                : session.startFlush(terms);
    }

    @Override
    void flushAndWait(Duration timeout, @Nullable FlushTerms terms) {
        owner.requireHolder();
        if (shared != null && sharedBatch != null) {
            long start = System.nanoTime();
            shared.awaitOwnFlush(sharedBatch.commit(true, terms, timeout, true), timeout, start);
        } else {
            session.flush(timeout, terms);
        }
    }

    @Override
    RuntimeException failWrite(InternalError fault) {
        return shared != null ? shared.failWrite(fault) : session.failWrite(fault);
    }

    @Override
    boolean lend(MemorySegment payload, int place) {
        return false;
    }

    @Override
    void exit() {
        if (condition != null) {
            writer.clearPrefix();
        }
    }
}
