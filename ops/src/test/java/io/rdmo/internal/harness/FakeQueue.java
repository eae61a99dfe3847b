package io.rdmo.internal.harness;

import io.rdmo.internal.engine.EndpointQueue;
import io.rdmo.internal.request.Ledger;
import io.rdmo.internal.request.Progress;
import io.rdmo.internal.request.Request;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/**
 * One endpoint's batches and stored progress, which outlive a worker. It lends the engine copies, and scribbles over
 * each as soon as the port allows, so a batch that is read too late shows as wrong bytes.
 */
public final class FakeQueue implements EndpointQueue {
    /** Batches lie at an odd place in their segment, so that nothing relies on their start or alignment. */
    private static final int START = 3;

    private final long id;
    private final Fuse fuse;
    private final List<byte[]> batches = new ArrayList<>();
    private final List<MemorySegment> lent = new ArrayList<>();
    private final Progress stored = new Progress();
    private int nextPosition;
    private boolean withheld;
    private long mostBytesLent;

    FakeQueue(long id, Fuse fuse) {
        this.id = id;
        this.fuse = fuse;
    }

    void add(byte[] batch) {
        batches.add(batch);
    }

    /** Starts to read for a new worker, and returns the progress that it finds. */
    Progress reopen() {
        lent.clear();
        nextPosition = (int) stored.position;
        Progress found = new Progress();
        copyCounters(stored, found);
        copyLedger(stored.ledger, found.ledger);
        return found;
    }

    /** What the initiator and the next worker would see now. */
    public Progress stored() {
        return stored;
    }

    /** While withheld, no batch can be had, as when a file is still being opened. */
    public void setWithheld(boolean withhold) {
        withheld = withhold;
    }

    /** The most that the queue had to keep readable at one time. */
    public long mostBytesLent() {
        return mostBytesLent;
    }

    @Override
    public long id() {
        return id;
    }

    @Override
    public boolean next(Request cursor) {
        if (withheld || nextPosition == batches.size()) {
            return false;
        }
        fuse.step();
        byte[] batch = batches.get(nextPosition);
        byte[] copy = new byte[START + batch.length];
        System.arraycopy(batch, 0, copy, START, batch.length);
        lent.add(MemorySegment.ofArray(copy));
        cursor.open(lent.getLast(), START, nextPosition++);
        return true;
    }

    @Override
    public void settle(Progress progress) {
        fuse.step();
        copyCounters(progress, stored);
        if (progress.ledgerChanged) {
            copyLedger(progress.ledger, stored.ledger);
        }
        long bytesLent = lent.stream().mapToLong(MemorySegment::byteSize).sum();
        mostBytesLent = Math.max(mostBytesLent, bytesLent);
        List<MemorySegment> released = lent.subList(0, Math.max(0, lent.size() - 1));
        released.forEach(batch -> batch.fill((byte) '#'));
        released.clear();
        fuse.step();
    }

    @Override
    public void forceBatches() {
        fuse.step();
    }

    @Override
    public void forceProgress() {
        fuse.step();
    }

    private static void copyCounters(Progress from, Progress to) {
        to.sequence = from.sequence;
        to.position = from.position;
        to.volume = from.volume;
        to.refused = from.refused;
    }

    private static void copyLedger(Ledger from, Ledger to) {
        MemorySegment bytes = MemorySegment.ofArray(new byte[Ledger.MAX_BYTES]);
        from.write(bytes, 0);
        to.read(bytes, 0);
    }
}
