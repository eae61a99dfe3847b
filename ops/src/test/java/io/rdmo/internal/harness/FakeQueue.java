package io.rdmo.internal.harness;

import io.rdmo.internal.engine.EndpointQueue;
import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.request.CommitWord;
import io.rdmo.internal.request.Ledger;
import io.rdmo.internal.request.Progress;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Random;

/**
 * One endpoint's batches and stored progress, which outlive a worker. It lends the engine copies, and scribbles over
 * each as soon as the port allows, so a batch that is read too late shows as wrong bytes. Positions count from 0.
 */
public final class FakeQueue implements EndpointQueue {
    /** Batches lie at an odd place in their segment, so that nothing relies on their start or alignment. */
    private static final int START = 3;

    private final long id;
    private final Fuse fuse;
    private final FakeResults results;
    private final List<byte[]> batches = new ArrayList<>();
    private final IdentityHashMap<byte[], List<Long>> commits = new IdentityHashMap<>();

    /** The commit words of the latest batch, from the one that the engine has seen on. */
    private final Deque<Long> unseen = new ArrayDeque<>();

    private final BitSet lost = new BitSet();
    private final List<MemorySegment> lent = new ArrayList<>();
    private final Progress stored = new Progress();

    /** The progress that was last forced, and each that has been stored since. */
    private final List<Progress> onDisk = new ArrayList<>(List.of(new Progress()));

    private final MemorySegment ledgerBytes = MemorySegment.ofArray(new byte[Ledger.MAX_BYTES]);
    private int firstRetained;
    private int nextPosition;
    private int firstUnopened;
    private int firstUnforced;
    private boolean withheld;
    private long mostBytesLent;
    private int fullRing;
    private int growths;

    FakeQueue(long id, Fuse fuse) {
        this.id = id;
        this.fuse = fuse;
        results = new FakeResults(fuse);
    }

    void add(byte[] batch) {
        batches.add(batch);
    }

    void add(GrownBatch batch) {
        add(batch.bytes());
        commits.put(batch.bytes(), batch.commits());
    }

    /** How often a worker has taken in a batch's growth. */
    public int growths() {
        return growths;
    }

    /** A cursor at the end of the newest batch, or null if there is none. */
    BatchCursor tail() {
        return batches.isEmpty() ? null : endOf(batches.size() - 1);
    }

    /** Starts to read for a new worker, and returns the progress that it finds. */
    Progress reopen() {
        lent.clear();
        unseen.clear();
        fullRing = 0;
        nextPosition = (int) stored.position;
        Progress found = new Progress();
        copy(stored, found);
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

    public boolean isWithheld() {
        return withheld;
    }

    /** The ring that the engine says this endpoint has no room in, or 0. */
    public int fullRing() {
        return fullRing;
    }

    /** The most that the queue had to keep readable at one time. */
    public long mostBytesLent() {
        return mostBytesLent;
    }

    /** The position of the first batch that no worker has read. */
    public int firstUnopened() {
        return firstUnopened;
    }

    /** Damages up to that many batches, which an operator then skips. Returns whether there was any. */
    public boolean lose(long position, int count) {
        int end = (int) Math.min(position + count, batches.size());
        if (position >= end) {
            return false;
        }
        lost.set((int) position, end);
        firstUnforced = Math.max(firstUnforced, end);
        return true;
    }

    public boolean isLost(long sequence) {
        return !lost.isEmpty()
                && lost.stream()
                        .anyMatch(position -> startOf(position).sequence() <= sequence
                                && sequence <= startOf(position).lastSequence());
    }

    /** A cursor on that request or the first after it, in the sound and retained batches between two positions. */
    public BatchCursor find(long sequence, long from, long to) {
        for (int position = (int) Math.max(from, firstRetained);
                position <= to && position < batches.size();
                position++) {
            BatchCursor cursor = startOf(position);
            cursor.skipTo(sequence);
            if (!lost.get(position) && !cursor.isDone()) {
                return cursor;
            }
        }
        return null;
    }

    /** Deletes the batches before that one, as retention does. */
    public void deleteBefore(long position) {
        firstRetained = Math.max(firstRetained, (int) position);
    }

    /** Loses any tail of the unforced batches, and any part of the unforced progress. */
    void cutPower(Random random) {
        results.cutPower(random);
        batches.subList(random.nextInt(firstUnforced, batches.size() + 1), batches.size())
                .clear();
        firstUnforced = batches.size();
        firstUnopened = Math.min(firstUnopened, batches.size());
        noteStored();
        stored.sequence = anyOnDisk(random).sequence;
        stored.position = anyOnDisk(random).position;
        stored.volume = anyOnDisk(random).volume;
        stored.refused = anyOnDisk(random).refused;
        copyLedger(anyOnDisk(random), stored);
        keepStored();
    }

    private Progress anyOnDisk(Random random) {
        return onDisk.get(random.nextInt(onDisk.size()));
    }

    private void noteStored() {
        onDisk.add(new Progress());
        copy(stored, onDisk.getLast());
    }

    private void keepStored() {
        onDisk.clear();
        noteStored();
    }

    /** Forces its files, as a process other than the worker can. */
    void forceAll() {
        firstUnforced = batches.size();
        keepStored();
    }

    /** Whether its batches reach as far as a record says that they have run. */
    boolean reaches(long sequence, long volume) {
        BatchCursor tail = tail();
        return tail != null && tail.lastSequence() >= sequence && tail.volumePassed() >= volume;
    }

    @Override
    public long id() {
        return id;
    }

    @Override
    public boolean next(BatchCursor cursor) {
        if (!withheld && unseen.size() > 1) {
            fuse.step();
            grow(cursor, unseen.remove(), unseen.element());
            growths++;
            return true;
        }
        if (withheld || nextPosition >= batches.size()) {
            return false;
        }
        if (nextPosition < firstRetained) {
            // Recovery may have stored progress past batches that this reader never opened.
            nextPosition = Math.max(nextPosition, (int) stored.position);
        }
        if (nextPosition < firstRetained) {
            throw new AssertionError("batch " + nextPosition + " of endpoint " + id + " is wanted, but was deleted");
        }
        fuse.step();
        int position = nextPosition;
        if (lost.get(position)) {
            nextPosition = lost.nextClearBit(position);
            BatchCursor end = endOf(nextPosition - 1);
            lent.add(MemorySegment.ofArray(new byte[0]));
            cursor.openGap(startOf(position).sequence(), end.lastSequence(), end.volumePassed(), position);
        } else {
            byte[] batch = batches.get(nextPosition++);
            byte[] copy = new byte[START + batch.length];
            System.arraycopy(batch, 0, copy, START, batch.length);
            lent.add(MemorySegment.ofArray(copy));
            cursor.open(lent.getLast(), START, position);
            unseen.clear();
            if (position >= firstUnopened) {
                unseen.addAll(commits.getOrDefault(batch, List.of()));
            } else {
                growWhole(cursor, batch);
            }
        }
        firstUnopened = Math.max(firstUnopened, nextPosition);
        return true;
    }

    @Override
    public void settle(Progress progress) {
        fuse.step();
        if (progress.ledgerChanged) {
            copyLedger(progress, stored);
        }
        stored.refused = progress.refused;
        stored.volume = progress.volume;
        fuse.step();
        stored.sequence = progress.sequence;
        fuse.step();
        stored.position = progress.position;
        noteStored();
        release();
        fuse.step();
    }

    @Override
    public void rewind(Progress progress) {
        nextPosition = Math.max((int) progress.position, firstRetained);
    }

    @Override
    public void waitsForRoom(int generation) {
        fullRing = generation;
    }

    @Override
    public FakeResults results() {
        return results;
    }

    @Override
    public void forceResults() {
        results.force();
    }

    @Override
    public void forceBatches() {
        fuse.step();
        firstUnforced = Math.max(firstUnforced, nextPosition);
    }

    @Override
    public void forceProgress() {
        fuse.step();
        keepStored();
    }

    private void release() {
        long bytesLent = 0;
        for (MemorySegment batch : lent) {
            bytesLent += batch.byteSize();
        }
        mostBytesLent = Math.max(mostBytesLent, bytesLent);
        List<MemorySegment> released = lent.subList(0, Math.max(0, lent.size() - 1));
        released.forEach(batch -> batch.fill((byte) '#'));
        released.clear();
    }

    private BatchCursor startOf(int position) {
        BatchCursor cursor = new BatchCursor(id);
        cursor.open(MemorySegment.ofArray(batches.get(position)), 0, position);
        growWhole(cursor, batches.get(position));
        return cursor;
    }

    private void growWhole(BatchCursor cursor, byte[] batch) {
        if (commits.containsKey(batch)) {
            grow(cursor, 0, commits.get(batch).getLast());
        }
    }

    private static void grow(BatchCursor cursor, long from, long to) {
        cursor.grow(
                CommitWord.addedBytes(to) - CommitWord.addedBytes(from),
                CommitWord.addedRequests(to) - CommitWord.addedRequests(from));
    }

    private BatchCursor endOf(int position) {
        BatchCursor cursor = startOf(position);
        cursor.skipTo(Long.MAX_VALUE);
        return cursor;
    }

    private void copy(Progress from, Progress to) {
        to.sequence = from.sequence;
        to.position = from.position;
        to.volume = from.volume;
        to.refused = from.refused;
        copyLedger(from, to);
    }

    private void copyLedger(Progress from, Progress to) {
        from.ledger.write(ledgerBytes, 0);
        to.ledger.read(ledgerBytes, 0);
    }
}
