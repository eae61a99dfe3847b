package io.rdmo.internal.endpoint;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Supplier;

/** The batches of a shared endpoint, each with a native buffer that is worth reusing and must be freed. */
final class BatchPool {
    private static final int MAX_IDLE = 16;

    private final Supplier<SharedBatch> factory;
    private final Deque<SharedBatch> idle = new ArrayDeque<>();
    private final Set<SharedBatch> all = new HashSet<>();
    private boolean isClosed;

    BatchPool(Supplier<SharedBatch> factory) {
        this.factory = factory;
    }

    /** Returns a batch that the calling thread holds. */
    synchronized SharedBatch take() {
        if (idle.isEmpty()) {
            idle.push(factory.get());
            all.add(idle.getFirst());
        }
        SharedBatch batch = idle.pop();
        batch.owner.hold();
        return batch;
    }

    synchronized void giveBack(SharedBatch batch) {
        batch.owner.release();
        if (isClosed || idle.size() == MAX_IDLE) {
            all.remove(batch);
            batch.writer.close();
        } else {
            idle.push(batch);
        }
    }

    /** Frees every batch, except that a batch which a live thread has open is freed when that thread closes it. */
    synchronized void close() {
        isClosed = true;
        idle.clear();
        for (SharedBatch batch : all) {
            if (!batch.owner.isHeldByLiveThread()) {
                batch.writer.close();
            }
        }
        all.clear();
    }
}
