package io.rdmo.internal.queue;

import io.rdmo.internal.memory.Faults;
import io.rdmo.internal.memory.RawMemory;
import io.rdmo.internal.os.Ticker;
import io.rdmo.internal.request.BatchWriter;
import io.rdmo.internal.request.CommitWord;
import io.rdmo.internal.request.Operands;
import io.rdmo.internal.request.ResultTable;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.EngineDoorbell;
import java.nio.ByteBuffer;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * The fast path to the queue, for consecutive calls with the same operands and length. Each call stores its item at
 * {@link #nextAddress} and then calls {@link #enqueue}, which publishes the item as {@link QueueWriter#grow} would.
 *
 * <p>While the run is open, only this object counts the calls, so {@link #close} must come before any other use of the
 * batch or the queue. Only the endpoint's thread uses a run.
 */
public final class OpenRun {
    private final QueueWriter queue;
    private final BatchWriter batch;
    private final Counters.TailWriter tail;
    private final EngineDoorbell bell;
    private final CRC32C crc;

    private @Nullable Operands operands;
    /** In place of {@link #operands}, for a run whose requests ask for results in the slots from {@link #firstSlot} on. */
    private @Nullable Operands askingOperands;

    private int firstSlot;
    private int itemLength;
    private int items;

    /** Zero while the run is closed. */
    private int maxItems;

    // Copied from the batch and the queue when the run was opened.
    private ByteBuffer unsummed;
    private long tick;
    private long firstAddress;
    private int firstOffset;
    private long commitAddress;
    private long commit;
    private int salt;
    private long sequence;
    private long volume;

    public OpenRun(QueueWriter queue, BatchWriter batch, EngineDoorbell bell) {
        this.queue = queue;
        this.batch = batch;
        this.bell = bell;
        tail = queue.tail;
        crc = batch.runningChecksum();
        unsummed = batch.unsummed();
    }

    /** Whether the run is open, and can take another item of that length for this same operands object. */
    @SuppressWarnings("ReferenceEquality")
    public boolean continues(Operands next, int length) {
        return next == operands && length == itemLength && items < maxItems && Ticker.isCurrent(tick);
    }

    /** Returns whether the run can take such an item. Opens the run if the growing batch ends in matching items. */
    public boolean open(Operands next, int length) {
        if (maxItems != 0) {
            if (length == itemLength && items < maxItems && Ticker.isCurrent(tick) && next.equals(operands)) {
                return true;
            }
            close();
        }
        maxItems = Ticker.isCurrent(queue.tick) ? batch.roomInOpenRun(next, length) : 0;
        operands = next;
        askingOperands = null;
        return start(length);
    }

    /** Like {@link #open}, for an item that asks for its result in that slot. */
    @SuppressWarnings("ReferenceEquality")
    public boolean openAsking(Operands next, int length, int slot) {
        return (next == askingOperands
                        && length == itemLength
                        && items < maxItems
                        && slot == ResultTable.after(firstSlot, items)
                        && Ticker.isCurrent(tick))
                || reopenAsking(next, length, slot);
    }

    private boolean reopenAsking(Operands next, int length, int slot) {
        close();
        maxItems = Ticker.isCurrent(queue.tick) ? batch.roomInAskingRun(next, length, slot) : 0;
        operands = null;
        askingOperands = next;
        firstSlot = slot;
        return start(length);
    }

    private boolean start(int length) {
        if (maxItems == 0) {
            return false;
        }
        itemLength = length;
        unsummed = batch.unsummed();
        tick = queue.tick;
        firstAddress = batch.endAddress();
        firstOffset = unsummed.position();
        commitAddress = queue.commitAddress;
        commit = queue.commit;
        salt = queue.salt;
        sequence = queue.sequence();
        volume = queue.volume();
        return true;
    }

    public long nextAddress() {
        int bytes = items * itemLength;
        return firstAddress + bytes;
    }

    public long nextSequence() {
        return sequence + items + 1;
    }

    /** Enqueues the item that has been stored. */
    public void enqueue() {
        Faults.surface();
        int count = ++items;
        int bytes = count * itemLength;
        crc.update(unsummed.limit(firstOffset + bytes));
        // Readers acquire the word, and then read the bytes that it counts.
        RawMemory.releaseLong(commitAddress, currentCommit(count, bytes));
        tail.grow(sequence + count, volume + bytes);
        bell.ring();
    }

    private long currentCommit(int count, int bytes) {
        return CommitWord.grown(commit, bytes, count, (int) crc.getValue(), salt);
    }

    /** Closes the run if it is open, and reports the enqueued calls to the batch and the queue. */
    public void close() {
        if (maxItems != 0) {
            int bytes = items * itemLength;
            batch.countPublishedItems(items);
            queue.countGrowth(items, bytes, currentCommit(items, bytes));
            items = 0;
            maxItems = 0;
        }
    }
}
