package io.rdmo.internal.request;

import static io.rdmo.internal.request.BatchLayout.HEADER_BYTES;
import static io.rdmo.internal.request.BatchLayout.RECORD_HEADER_BYTES;

import io.rdmo.internal.memory.Faults;
import io.rdmo.internal.memory.RawMemory;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Lays a batch's requests out as records and runs. No operand is checked, so tests can build what a client would reject.
 * This class is a superclass and not a field, so that reaching its fields takes no extra load.
 *
 * <p>A request of a run takes three calls: {@link #placeItem}, a {@code put} of its bytes, then {@link #addItem}. Only
 * {@code addItem} changes the batch, so a copy that throws leaves the batch as it was.
 */
@SuppressWarnings("ReferenceEquality") // Identity is the quick way to find operands equal.
public abstract sealed class RecordWriter extends BatchSpace permits BatchWriter {
    private static final int MAX_FRAMING_BYTES = RECORD_HEADER_BYTES + Operands.MAX_BYTES;

    /** Leaves room for a flush, so that a flush can always join the batch. */
    private static final int MAX_END =
            Limits.BATCH_BYTES - MAX_FRAMING_BYTES - RECORD_HEADER_BYTES - 2 * BatchLayout.MAX_PREFIX_BYTES;

    private static final int NONE = -1;

    int end = HEADER_BYTES;
    int count;
    private int framingBytes = HEADER_BYTES;
    private boolean fenceNext;
    private final RecordPrefix prefix = new RecordPrefix();

    // The last record's header stays unwritten, so that more items can join it.
    private int recordStart = NONE;
    private int recordOp;
    private int recordFlags;
    private int countBeforeRecord;
    private int runLength;
    /** The result slot of the record's first request. */
    private int runSlot = ResultTable.NO_SLOT;

    private @Nullable Operands operands;

    /** While {@code end} is at most this value, one more item of the run fits the batch's place and every limit. */
    private int runEnd = NONE;
    /** The same bound for a run whose requests ask for results, and so need successive slots too. */
    private int askingRunEnd = NONE;

    // A growing batch's length and count as its header has them, and its published count. All 0 for other batches.
    int firstEnd;
    int firstCount;
    int publishedCount;
    private boolean endsInOpenRun;

    // The last item's shape is kept across batches, since a call that repeats it will probably be repeated again.
    private @Nullable Operands lastOperands;
    private int lastLength;
    private boolean isRepeat;

    RecordWriter() {}

    /** The number of requests that are not published yet. */
    public int count() {
        return count - publishedCount;
    }

    public int length() {
        return end;
    }

    /**
     * Moves the batch so far to {@code offset} in other memory, which has {@code room} bytes, and continues there.
     *
     * @param sameBytes a view of {@code memory}, whose position and limit this writer may change
     */
    public void moveTo(MemorySegment memory, ByteBuffer sameBytes, int offset, int room) {
        Objects.checkFromIndexSize(offset, room, sameBytes.capacity());
        if (end > HEADER_BYTES) {
            MemorySegment.copy(
                    bytes, (long) start + HEADER_BYTES, memory, (long) offset + HEADER_BYTES, end - HEADER_BYTES);
            Faults.surface();
        }
        use(memory, sameBytes, offset, room);
        endShortcuts();
    }

    /** Moves the batch from the queue to the private buffer, and zeroes the bytes that it leaves in the queue. */
    public void moveToBuffer() {
        if (isInPlace()) {
            MemorySegment left = bytes.asSlice(start, end);
            buffer.ensure(end + RECORD_HEADER_BYTES);
            moveTo(buffer.segment(), buffer.view(), 0, buffer.capacity());
            left.fill((byte) 0);
        }
    }

    /** Makes room for {@code more} bytes and a flush after them. May close a growing batch and start a new one. */
    void makeRoom(int more, boolean startsRecord) {
        int needed = prefix.bytes + more + RECORD_HEADER_BYTES;
        if (isGrowing()
                && (end + needed > capacity
                        || count - firstCount == CommitWord.MAX_ADDED_REQUESTS
                        || (endsInOpenRun && startsRecord))) {
            endGrowth();
        }
        if (capacity == 0) {
            findPlace(end + needed);
        }
        if (end + needed > capacity) {
            moveToBuffer();
            buffer.ensure(end + needed);
            use(buffer.segment(), buffer.view(), 0, buffer.capacity());
            endShortcuts();
        }
    }

    /** Fences the next request that is added. */
    public void fence() {
        fenceNext = true;
        endShortcuts();
    }

    /** Gives each request that is added from now on a condition and a slot for its result. Either may be absent. */
    public void setPrefix(@Nullable Condition condition, int slot) {
        prefix.set(condition, slot);
        runEnd = NONE;
    }

    public void clearPrefix() {
        setPrefix(null, ResultTable.NO_SLOT);
    }

    public boolean isFenceWaiting() {
        return fenceNext;
    }

    public void dropFence() {
        fenceNext = false;
    }

    /** Returns null if one more request with that much payload and framing fits the batch, or else the refusal. */
    public @Nullable Refusal checkRoom(long payload, int framing) {
        // A growing batch is closed when a request does not fit, so the request is checked against an empty batch.
        int used = isGrowing() ? HEADER_BYTES : end;
        int payloadBytes = isGrowing() ? 0 : end - framingBytes;
        if (payload > Limits.PAYLOAD_BYTES - payloadBytes) {
            return Refusal.tooLarge(payload + payloadBytes, Limits.PAYLOAD_BYTES);
        }
        long excess = used + payload + framing - MAX_END;
        if (excess > 0 || count >= Limits.BATCH_REQUESTS - 1) {
            return Refusal.tooLarge(Limits.BATCH_BYTES + Math.max(excess, 1), Limits.BATCH_BYTES);
        }
        return null;
    }

    /** Whether the item continues the current run, and so can go at {@link #length} with no {@link #checkRoom}. */
    public boolean extendsRun(Operands next, long length) {
        return length == runLength && end <= runEnd && (next == operands || next.equals(operands));
    }

    /** Like {@link #extendsRun}, but only for the very operands object that the run has. */
    public boolean repeatsLastItem(Operands next, int length) {
        return next == operands && length == runLength && end <= runEnd;
    }

    /** Like {@link #extendsRun}, for an item with no condition that asks for its result in that slot. */
    public boolean extendsAskingRun(Operands next, int length, int slot) {
        return length == runLength && end <= askingRunEnd && next == operands && slot == nextSlotOfRun();
    }

    /** Adds an item that has been stored at {@link #length}, after {@link #repeatsLastItem} or {@link #extendsAskingRun}. */
    public void addToRun() {
        end += runLength;
        count++;
    }

    /** Adds an item from an array in one step, or returns false if the caller must use {@link #placeItem} instead. */
    public boolean tryAddItem(Operands next, byte[] source, int from, int length) {
        int place = end;
        if (!extendsRun(next, length)) {
            if (!hasRoomForRecord(MAX_FRAMING_BYTES + prefix.bytes + length) || next.equals(operands)) {
                return false;
            }
            startRun(next, length, false);
            place = end;
        }
        RawMemory.put(address + place, source, from, length);
        end = place + length;
        count++;
        return true;
    }

    /** Whether a record of that length fits the batch's place and every limit. False negatives are possible. */
    private boolean hasRoomForRecord(int length) {
        return length >= 0
                && length <= Math.min(capacity, Limits.PAYLOAD_BYTES) - RECORD_HEADER_BYTES - end
                && count - firstCount < (isGrowing() ? CommitWord.MAX_ADDED_REQUESTS : Limits.BATCH_REQUESTS - 1)
                && !endsInOpenRun;
    }

    /** Returns where an item goes. Call {@link #checkRoom} first; then store the item, and call {@link #addItem}. */
    public int placeItem(Operands next, int length) {
        makeRoom(MAX_FRAMING_BYTES + length, !joinsRun(next, length));
        return joinsRun(next, length)
                ? end
                : end + RECORD_HEADER_BYTES + prefix.bytes + (next.equals(operands) ? 0 : next.length());
    }

    public void addItem(Operands next, int length) {
        if (!extendsRun(next, length)) {
            if (joinsRun(next, length)) {
                findRunEnd();
            } else {
                startRun(next, length, next.equals(operands));
            }
        }
        end += length;
        count++;
    }

    private boolean joinsRun(Operands next, int length) {
        return length == runLength
                && next.equals(operands)
                && count - countBeforeRecord < BatchLayout.MAX_RUN
                && !fenceNext
                && prefix.condition == null
                && prefix.slot == nextSlotOfRun();
    }

    private int nextSlotOfRun() {
        return runSlot == ResultTable.NO_SLOT ? runSlot : ResultTable.after(runSlot, count - countBeforeRecord);
    }

    private void endShortcuts() {
        runEnd = NONE;
        askingRunEnd = NONE;
    }

    private void findRunEnd() {
        long more = isGrowing()
                ? CommitWord.MAX_ADDED_REQUESTS - (count - firstCount)
                : Math.min(BatchLayout.MAX_RUN - (count - countBeforeRecord), Limits.BATCH_REQUESTS - 1 - count);
        long limit = Math.min(Math.min(capacity - RECORD_HEADER_BYTES, MAX_END), framingBytes + Limits.PAYLOAD_BYTES);
        int bound = runLength == 0 ? NONE : (int) Math.min(limit, end + more * runLength) - runLength;
        runEnd = runSlot == ResultTable.NO_SLOT ? bound : NONE;
        askingRunEnd = runSlot == ResultTable.NO_SLOT ? NONE : bound;
    }

    private void startRun(Operands next, int length, boolean isSame) {
        // No item joins a fenced or conditional request, because the flags apply to the whole record.
        runLength = fenceNext || prefix.condition != null ? NONE : length;
        boolean asksAsBefore = (runSlot == ResultTable.NO_SLOT) == (prefix.slot == ResultTable.NO_SLOT);
        startRecord(next.op(), isSame ? BatchLayout.SAME_OPERANDS : 0);
        isRepeat = runLength > 0 && asksAsBefore && length == lastLength && next.equals(lastOperands);
        lastLength = length;
        if (!isSame) {
            next.write(address + end);
            end += next.length();
            framingBytes += next.length();
            operands = next;
            lastOperands = next;
        }
    }

    /** Excludes {@code framing} bytes of the last item from the limit on payloads. */
    public void countAsFraming(int framing) {
        framingBytes += framing;
    }

    /** Adds one request whose body is part of an array. Only {@code payloadBytes} of the body count as payload. */
    public void add(int op, byte[] body, int from, int length, int payloadBytes) {
        put(startRequest(op, length), body, from, length);
        framingBytes -= payloadBytes;
    }

    /** Copies the requests of {@code built}, which stays usable, into this batch, which must have none unpublished. */
    public void copyFrom(RecordWriter built) {
        endGrowth();
        if (built.count == 0) {
            return;
        }
        built.closeRecord();
        int length = built.end - HEADER_BYTES;
        makeRoom(length, true);
        MemorySegment.copy(built.bytes, (long) built.start + HEADER_BYTES, bytes, (long) start + HEADER_BYTES, length);
        end = built.end;
        count = built.count;
        framingBytes = built.framingBytes;
    }

    /** How many more bytes a growing batch can take, or 0 if the batch is not growing. */
    public int roomToGrow() {
        return isGrowing() ? capacity - end : 0;
    }

    /** Whether a flush can join the batch as it grows, and so needs no room of its own. */
    public boolean canGrowByFlush() {
        return isGrowing() && !endsInOpenRun && count - firstCount < CommitWord.MAX_ADDED_REQUESTS && prefix.bytes == 0;
    }

    /** Returns the length that a batch which is not growing will have with a flush, and makes room for a prefix. */
    public int prepareFlush() {
        if (prefix.bytes > 0) {
            makeRoom(0, true);
        }
        return end + RECORD_HEADER_BYTES + prefix.bytes;
    }

    /** Adds a flush. A flush is always fenced, so a pending {@link #fence} is kept for the request after the flush. */
    public void addFlush() {
        boolean asked = fenceNext;
        fence();
        if (end + RECORD_HEADER_BYTES > capacity || (isGrowing() && !canGrowByFlush())) {
            makeRoom(0, true);
        }
        startBody(BatchLayout.FLUSH, 0);
        fenceNext = asked;
    }

    /** Takes back the flush that was added last. The record before it stays closed. */
    public void removeFlush() {
        framingBytes -= end - recordStart;
        end = recordStart;
        count--;
        recordStart = NONE;
    }

    /** Starts a record for one request, and returns the offset of its body. */
    private int startRequest(int op, int length) {
        makeRoom(RECORD_HEADER_BYTES + length, true);
        return startBody(op, length);
    }

    private int startBody(int op, int length) {
        startRecord(op, 0);
        end += length;
        framingBytes += length;
        count++;
        operands = null;
        lastOperands = null;
        isRepeat = false;
        return end - length;
    }

    private void startRecord(int op, int flags) {
        closeRecord();
        recordStart = end;
        recordOp = op;
        recordFlags = prefix.flags | (fenceNext ? flags | BatchLayout.FENCED : flags);
        runSlot = prefix.slot;
        countBeforeRecord = count;
        endShortcuts();
        fenceNext = false;
        if (prefix.bytes > 0) {
            prefix.write(addressOf(end + RECORD_HEADER_BYTES, prefix.bytes));
        }
        end += RECORD_HEADER_BYTES + prefix.bytes;
        framingBytes += RECORD_HEADER_BYTES + prefix.bytes;
    }

    void closeRecord() {
        if (recordStart != NONE) {
            int bodyBytes = end - recordStart - RECORD_HEADER_BYTES;
            putLong(recordStart, BatchLayout.recordHeader(recordOp, recordFlags, count - countBeforeRecord, bodyBytes));
        }
    }

    public boolean isGrowing() {
        return firstEnd != 0;
    }

    /** A published record header cannot change, so only an open run takes more items, and no record may follow it. */
    void finishRecord() {
        if (recordStart == NONE) {
            return;
        }
        endsInOpenRun = isRepeat;
        if (endsInOpenRun) {
            putLong(recordStart, BatchLayout.recordHeader(recordOp, recordFlags | BatchLayout.OPEN_RUN, 0, 0));
            findRunEnd();
        } else {
            closeRecord();
            runLength = NONE;
        }
        recordStart = NONE;
    }

    /** Whether the batch is growing, and ends in a run that later calls can join. */
    public boolean endsInOpenRun() {
        return endsInOpenRun;
    }

    /** How many more such items fit the open run that ends a growing batch, or 0 if the batch has no matching run. */
    public int roomInOpenRun(Operands next, int length) {
        return endsInOpenRun && extendsRun(next, length) ? (runEnd - end) / length + 1 : 0;
    }

    /** Like {@link #roomInOpenRun}, for items that ask for their results in the slots from that one on. */
    public int roomInAskingRun(Operands next, int length, int slot) {
        return endsInOpenRun && extendsAskingRun(next, length, slot) ? (askingRunEnd - end) / length + 1 : 0;
    }

    /** The address of the byte after the batch. */
    public long endAddress() {
        return address + end;
    }

    /** Counts items that the caller has added directly to the open run, and has published. */
    public void countPublishedItems(int items) {
        end += items * runLength;
        count += items;
        publishedCount = count;
    }

    /** Drops a batch that is not published, and leaves none of its bytes in the queue. */
    public void discard() {
        if (!isGrowing()) {
            MemorySegment left = isInPlace() ? bytes.asSlice(start, end) : MemorySegment.NULL;
            clear();
            left.fill((byte) 0);
        }
    }

    /** Starts an empty batch. A pending {@link #fence} still applies to the next request. */
    public void clear() {
        use(buffer.segment(), buffer.view(), 0, 0);
        endShortcuts();
        end = HEADER_BYTES;
        count = 0;
        framingBytes = HEADER_BYTES;
        recordStart = NONE;
        operands = null;
        firstEnd = 0;
        firstCount = 0;
        publishedCount = 0;
        endsInOpenRun = false;
    }

    /** Gives a batch that has no place yet one of at least that many bytes, if there is a queue to give it. */
    abstract void findPlace(int bytes);

    /** Closes a batch that is growing, and starts an empty one. */
    public abstract void endGrowth();
}
