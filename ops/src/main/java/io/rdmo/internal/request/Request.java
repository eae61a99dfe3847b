package io.rdmo.internal.request;

import static io.rdmo.internal.memory.Layouts.I32;
import static io.rdmo.internal.memory.Layouts.I64;
import static io.rdmo.internal.request.BatchLayout.RECORD_HEADER_BYTES;

import java.lang.foreign.MemorySegment;

/**
 * A cursor over the requests of one batch, read in place. The batch has passed {@link BatchLayout#findFault}, but its
 * records are not trusted: from the first that cannot be read, all requests have the op {@link OpCode#NONE}.
 */
public final class Request {
    private MemorySegment bytes = MemorySegment.NULL;
    private long batchStart;
    private long batchEnd;
    private long position;
    private long sequence = 1;
    private long lastSequence;

    private int op;
    private int flags;
    private int count;
    private int remaining;
    private long body;
    private long bodyEnd;
    private long operands;
    private long operandsEnd;

    /**
     * Moves to the first request of a batch.
     *
     * @param queuePosition where the queue can find this batch again
     */
    public void open(MemorySegment source, long start, long queuePosition) {
        bytes = source;
        batchStart = start;
        batchEnd = start + source.get(I32, start + BatchLayout.LENGTH);
        position = queuePosition;
        sequence = source.get(I64, start + BatchLayout.FIRST_SEQUENCE);
        lastSequence = sequence + source.get(I32, start + BatchLayout.COUNT) - 1;
        op = OpCode.NONE;
        bodyEnd = start + BatchLayout.HEADER_BYTES;
        readRecord();
    }

    /** Whether the cursor has passed the batch's last request. */
    public boolean isDone() {
        return sequence > lastSequence;
    }

    /** Moves past that many requests of this record. */
    public void advance(int requests) {
        sequence += requests;
        remaining -= requests;
        if (remaining == 0) {
            readRecord();
        }
    }

    /** Moves to a later sequence, or to the end of the batch. */
    public void skipTo(long wanted) {
        while (sequence < wanted && !isDone()) {
            advance((int) Math.min(remaining, wanted - sequence));
        }
    }

    private void readRecord() {
        long left = lastSequence - sequence + 1;
        if (left == 0) {
            return;
        }
        long header = batchEnd - bodyEnd >= RECORD_HEADER_BYTES ? bytes.get(I64, bodyEnd) : 0;
        int previousOp = op;
        op = (int) header & 0xFF;
        flags = (int) header >>> 8 & 0xFF;
        count = (int) header >>> 16;
        body = bodyEnd + RECORD_HEADER_BYTES;
        bodyEnd = body + (header >>> 32);
        if (!sharesOperands()) {
            operands = body;
            operandsEnd = bodyEnd;
        }
        boolean knownFlags = flags <= (BatchLayout.FENCED | BatchLayout.SAME_OPERANDS);
        if (count == 0 || count > left || bodyEnd > batchEnd || !knownFlags || (sharesOperands() && op != previousOp)) {
            op = OpCode.NONE;
            flags = 0;
            count = (int) left;
            body = Math.min(body, batchEnd);
            bodyEnd = batchEnd;
        }
        remaining = count;
    }

    public MemorySegment bytes() {
        return bytes;
    }

    public long sequence() {
        return sequence;
    }

    public int op() {
        return op;
    }

    public boolean isFenced() {
        return (flags & BatchLayout.FENCED) != 0;
    }

    /** The requests in this record. */
    public int count() {
        return count;
    }

    /** The requests in this record from this one on. */
    public int remaining() {
        return remaining;
    }

    public long body() {
        return body;
    }

    public long bodyEnd() {
        return bodyEnd;
    }

    public boolean sharesOperands() {
        return (flags & BatchLayout.SAME_OPERANDS) != 0;
    }

    /** The start of the body that holds this record's operands: its own, or an earlier one's. */
    public long operands() {
        return operands;
    }

    public boolean hasOperands(int length) {
        return operandsEnd - operands >= length;
    }

    public long position() {
        return position;
    }

    public long lastSequence() {
        return lastSequence;
    }

    /** The endpoint's bytes in batches that the cursor has wholly passed. */
    public long volumePassed() {
        long through = bytes.get(I64, batchStart + BatchLayout.VOLUME);
        return isDone() ? through : through - (batchEnd - batchStart);
    }

    public long told() {
        return bytes.get(I64, batchStart + BatchLayout.TOLD);
    }

    public long checkpoint() {
        return bytes.get(I64, batchStart + BatchLayout.CHECKPOINT);
    }
}
