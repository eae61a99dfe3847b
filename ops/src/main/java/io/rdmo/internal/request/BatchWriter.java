package io.rdmo.internal.request;

import static io.rdmo.internal.memory.Layouts.I32;
import static io.rdmo.internal.memory.Layouts.I64;
import static io.rdmo.internal.request.BatchLayout.HEADER_BYTES;
import static io.rdmo.internal.request.BatchLayout.RECORD_HEADER_BYTES;

import io.rdmo.internal.memory.NativeBuffer;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * Builds one batch at a time, for one thread. It checks no operand, so tests can build what a client would reject.
 *
 * <p>A request of a run takes three calls: {@link #placeItem}, the caller's copy into {@link #buffer}, then {@link
 * #addItem}. Only the last changes the batch, so a copy that throws leaves it as it was.
 */
@SuppressWarnings("ReferenceEquality") // Operands are compared by identity: a miss costs at most 32 bytes.
public final class BatchWriter implements AutoCloseable {
    private static final int MAX_FRAMING_BYTES = RECORD_HEADER_BYTES + Operands.MAX_BYTES;

    /** Leaves room for a flush too, so that one can always ride in the batch. */
    private static final int MAX_END = Limits.BATCH_BYTES - MAX_FRAMING_BYTES - RECORD_HEADER_BYTES;

    private static final int NO_RUN = -1;

    private final NativeBuffer buffer = new NativeBuffer();
    private final CRC32C crc = new CRC32C();
    private int end = HEADER_BYTES;
    private int count;
    private int framingBytes = HEADER_BYTES;
    private boolean fenceNext;

    // The last record stays open, its header unwritten, so that more items can join it.
    private int recordStart;
    private int recordOp;
    private int recordFlags;
    private int countBeforeRecord;
    private int runLength;
    private @Nullable Operands operands;

    /** While the batch ends no later than this, one more item of the run is within the buffer and every limit. */
    private int runEnd = NO_RUN;

    public NativeBuffer buffer() {
        return buffer;
    }

    public int count() {
        return count;
    }

    /** Fences the next request that is added. */
    public void fence() {
        fenceNext = true;
        runEnd = NO_RUN;
    }

    public boolean isFenceWaiting() {
        return fenceNext;
    }

    public void dropFence() {
        fenceNext = false;
    }

    /** Null if the batch has room for one more request, whose body is that payload and that much else. */
    public @Nullable Refusal checkRoom(long payload, int framing) {
        int payloadBytes = end - framingBytes;
        if (payload > Limits.PAYLOAD_BYTES - payloadBytes) {
            return Refusal.tooLarge(payload + payloadBytes, Limits.PAYLOAD_BYTES);
        }
        long excess = end + payload + framing - MAX_END;
        if (excess > 0 || count >= Limits.BATCH_REQUESTS - 1) {
            return Refusal.tooLarge(Limits.BATCH_BYTES + Math.max(excess, 1), Limits.BATCH_BYTES);
        }
        return null;
    }

    /** Whether the item is like the last, and needs neither {@link #checkRoom} nor a place but {@link #length}. */
    public boolean extendsRun(Operands next, long length) {
        return next == operands && length == runLength && end <= runEnd;
    }

    /** Adds an item from an array in one step, or returns false unless it {@link #extendsRun}. */
    public boolean extendRun(Operands next, byte[] source, int start, int length) {
        if (!extendsRun(next, length)) {
            return false;
        }
        int place = end;
        int added = count + 1;
        buffer.put(place, source, start, length);
        end = place + length;
        count = added;
        return true;
    }

    /** Returns where in the buffer this item goes. */
    public int placeItem(Operands next, int length) {
        int place = end;
        if (!joinsRun(next, length)) {
            place += RECORD_HEADER_BYTES + (next == operands ? 0 : next.length());
        }
        buffer.ensure(place + length);
        return place;
    }

    public void addItem(Operands next, int length) {
        if (!extendsRun(next, length)) {
            if (joinsRun(next, length)) {
                runEnd = findRunEnd();
            } else {
                startRun(next, length);
            }
        }
        end += length;
        count++;
    }

    private boolean joinsRun(Operands next, int length) {
        return next == operands && length == runLength && count - countBeforeRecord < BatchLayout.MAX_RUN && !fenceNext;
    }

    private int findRunEnd() {
        long more = Math.min(BatchLayout.MAX_RUN - (count - countBeforeRecord), Limits.BATCH_REQUESTS - 1 - count);
        long limit = Math.min(Math.min(buffer.segment().byteSize(), MAX_END), framingBytes + Limits.PAYLOAD_BYTES);
        return runLength == 0 ? NO_RUN : (int) Math.min(limit, end + more * runLength) - runLength;
    }

    private void startRun(Operands next, int length) {
        // Nothing joins a fenced request: the flag is the record's.
        runLength = fenceNext ? -1 : length;
        if (next == operands) {
            startRecord(next.op(), BatchLayout.SAME_OPERANDS);
            return;
        }
        startRecord(next.op(), 0);
        next.write(buffer.segment(), end);
        end += next.length();
        framingBytes += next.length();
        operands = next;
    }

    /** Keeps that many bytes of the last item from counting against the limit on payloads. */
    public void countAsFraming(int bytes) {
        framingBytes += bytes;
    }

    /** Adds one request whose body is part of an array, and has that much payload in it. */
    public void add(int op, byte[] body, int start, int length, int payloadBytes) {
        int place = startRequest(op, length);
        buffer.put(place, body, start, length);
        framingBytes -= payloadBytes;
    }

    /** A flush is always fenced, so a fence that was asked for waits for the request after it. */
    public void addFlush() {
        boolean asked = fenceNext;
        fence();
        startRequest(BatchLayout.FLUSH, 0);
        fenceNext = asked;
    }

    /** Takes back the flush that was added last. The record before it stays closed. */
    public void removeFlush() {
        end -= RECORD_HEADER_BYTES;
        framingBytes -= RECORD_HEADER_BYTES;
        count--;
    }

    /** Adds one request whose body is already laid out. */
    public void add(int op, MemorySegment body, int length) {
        int place = startRequest(op, length);
        MemorySegment.copy(body, 0, buffer.segment(), place, length);
    }

    /** Returns where its body goes. */
    private int startRequest(int op, int length) {
        buffer.ensure(end + RECORD_HEADER_BYTES + length);
        startRecord(op, 0);
        end += length;
        framingBytes += length;
        count++;
        operands = null;
        return end - length;
    }

    private void startRecord(int op, int flags) {
        closeRecord();
        recordStart = end;
        recordOp = op;
        recordFlags = fenceNext ? flags | BatchLayout.FENCED : flags;
        countBeforeRecord = count;
        runEnd = NO_RUN;
        fenceNext = false;
        end += RECORD_HEADER_BYTES;
        framingBytes += RECORD_HEADER_BYTES;
    }

    private void closeRecord() {
        if (count > countBeforeRecord) {
            int bodyBytes = end - recordStart - RECORD_HEADER_BYTES;
            buffer.segment()
                    .set(
                            I64,
                            recordStart,
                            BatchLayout.recordHeader(recordOp, recordFlags, count - countBeforeRecord, bodyBytes));
        }
    }

    /** Finishes the batch, which is then the first {@link #length} bytes of the buffer. */
    public void seal(long firstSequence, long timeMillis, long volumeBefore, long told, long checkpoint) {
        closeRecord();
        MemorySegment bytes = buffer.segment();
        bytes.set(I32, BatchLayout.VERSION, BatchLayout.CURRENT_VERSION);
        bytes.set(I32, BatchLayout.LENGTH, end);
        bytes.set(I32, BatchLayout.COUNT, count);
        bytes.set(I64, BatchLayout.FIRST_SEQUENCE, firstSequence);
        bytes.set(I64, BatchLayout.TIME, timeMillis);
        bytes.set(I64, BatchLayout.VOLUME, volumeBefore + end);
        bytes.set(I64, BatchLayout.TOLD, told);
        bytes.set(I64, BatchLayout.CHECKPOINT, checkpoint);
        bytes.set(I32, BatchLayout.CRC, BatchLayout.checksum(buffer.view(), 0, end, crc));
    }

    /** Follows {@link #seal}, for a batch whose bytes at that place have been left where the caller has them. */
    public void sealAround(int place, ByteBuffer lent) {
        ByteBuffer own = buffer.view();
        int after = place + lent.remaining();
        crc.reset();
        crc.update(own.limit(place).position(BatchLayout.VERSION));
        crc.update(lent);
        crc.update(own.limit(end).position(after));
        own.clear();
        buffer.segment().set(I32, BatchLayout.CRC, (int) crc.getValue());
    }

    public int length() {
        return end;
    }

    /** Starts an empty batch. A fence that has not met its request yet still waits for one. */
    public void clear() {
        end = HEADER_BYTES;
        count = 0;
        framingBytes = HEADER_BYTES;
        operands = null;
    }

    /** Frees the buffer. Whatever is added or sealed afterwards throws. */
    @Override
    public void close() {
        buffer.close();
    }
}
