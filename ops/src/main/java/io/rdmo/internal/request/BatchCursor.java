package io.rdmo.internal.request;

import static io.rdmo.internal.memory.Layouts.I32;
import static io.rdmo.internal.memory.Layouts.I64;
import static io.rdmo.internal.request.BatchLayout.RECORD_HEADER_BYTES;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * A cursor over the requests of one batch, read in place. The batch has passed its checksum, but its records are not
 * trusted: from the first unreadable record on, every request has the op {@link BatchLayout#NO_OP}, as in a gap.
 */
public final class BatchCursor {
    private final long endpoint;
    private MemorySegment bytes = MemorySegment.NULL;
    private boolean gap;
    private long batchEnd;
    private long position;
    private long sequence = 1;
    private long lastSequence;
    private long volumeBefore;
    private long volumeAfter;
    private long timeMillis;
    private long told;
    private long checkpoint;

    private int op;
    private int flags;
    private int count;
    private int remaining;
    private long body;
    private long bodyEnd;
    private long operands;
    private long operandsEnd;

    /** Whether the current record extends to the end of the batch, and so grows when the batch grows. */
    private boolean reachesEnd;

    /** The offset of the body's bytes that came with the batch's latest growth, or else the start of the body. */
    private long newBody;

    private int fullRegion;
    private ResultSink results = ResultSink.NONE;

    /** Creates a cursor whose requests are only read, and never staged. */
    public BatchCursor() {
        this(0);
    }

    public BatchCursor(long endpoint) {
        this.endpoint = endpoint;
    }

    /**
     * Moves to the first request of a batch.
     *
     * @param queuePosition where the queue can find this batch again
     */
    public void open(MemorySegment source, long start, long queuePosition) {
        bytes = source;
        gap = false;
        batchEnd = start + source.get(I32, start + BatchLayout.LENGTH);
        position = queuePosition;
        sequence = source.get(I64, start + BatchLayout.FIRST_SEQUENCE);
        lastSequence = sequence + source.get(I32, start + BatchLayout.COUNT) - 1;
        volumeAfter = source.get(I64, start + BatchLayout.VOLUME);
        volumeBefore = volumeAfter - (batchEnd - start);
        timeMillis = source.get(I64, start + BatchLayout.TIME);
        told = source.get(I64, start + BatchLayout.TOLD);
        checkpoint = source.get(I64, start + BatchLayout.CHECKPOINT);
        op = BatchLayout.NO_OP;
        reachesEnd = false;
        bodyEnd = start + BatchLayout.HEADER_BYTES;
        readRecord();
    }

    /** Extends the cursor over a batch that has grown. A cursor that was done moves to the first new request. */
    public void grow(int addedBytes, int addedRequests) {
        boolean wasDone = isDone();
        batchEnd += addedBytes;
        volumeAfter += addedBytes;
        lastSequence += addedRequests;
        if (reachesEnd) {
            newBody = wasDone ? bodyEnd : newBody;
            count += addedRequests;
            remaining += addedRequests;
            bodyEnd = batchEnd;
        } else if (wasDone) {
            readRecord();
        }
    }

    /**
     * Moves to the first request of a gap: batches that were lost to damage. A gap has no bytes, and its told is 0.
     *
     * @param lastSequence {@code firstSequence - 1} if the lost batches held no request
     * @param volumeAfter the endpoint's volume through the last lost batch
     * @param queuePosition where the queue can find this gap again
     */
    public void openGap(long firstSequence, long lastSequence, long volumeAfter, long queuePosition) {
        if (firstSequence < 1 || lastSequence < firstSequence - 1 || lastSequence == Long.MAX_VALUE) {
            throw new IllegalArgumentException("a gap cannot run from " + firstSequence + " to " + lastSequence);
        }
        bytes = MemorySegment.NULL;
        gap = true;
        batchEnd = 0;
        position = queuePosition;
        sequence = firstSequence;
        this.lastSequence = lastSequence;
        this.volumeAfter = volumeAfter;
        volumeBefore = 0;
        timeMillis = 0;
        told = 0;
        checkpoint = BatchLayout.NO_CHECKPOINT;
        op = BatchLayout.NO_OP;
        bodyEnd = 0;
        readRecord();
    }

    /** Moves to another cursor's request, so as to read ahead in that cursor's batch. */
    public void follow(BatchCursor other) {
        bytes = other.bytes;
        batchEnd = other.batchEnd;
        position = other.position;
        timeMillis = other.timeMillis;
        sequence = other.sequence;
        lastSequence = other.lastSequence;
        op = other.op;
        flags = other.flags;
        count = other.count;
        remaining = other.remaining;
        body = other.body;
        bodyEnd = other.bodyEnd;
        operands = other.operands;
        operandsEnd = other.operandsEnd;
    }

    public boolean isGap() {
        return gap;
    }

    /** Whether the cursor has passed the batch's last request. */
    public boolean isDone() {
        return sequence > lastSequence;
    }

    /** Moves past the given number of requests of the current record. */
    public void advance(int requests) {
        sequence += requests;
        remaining -= requests;
        if (remaining == 0) {
            readRecord();
        }
    }

    /** Records that the region is too full for the current request, and returns {@code NO_ROOM}. */
    public Outcome lackRoom(int generation) {
        fullRegion = generation;
        return Outcome.Step.NO_ROOM;
    }

    /** The generation last given to {@link #lackRoom}. */
    public int fullRegion() {
        return fullRegion;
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
        reachesEnd = (flags & BatchLayout.OPEN_RUN) != 0 && header >>> 16 == 0;
        count = reachesEnd ? (int) left : (int) header >>> 16;
        body = bodyEnd + RECORD_HEADER_BYTES;
        bodyEnd = reachesEnd ? batchEnd : body + (header >>> 32);
        if (flags >= BatchLayout.WANTS_RESULT) {
            body += RecordPrefix.bytes(flags);
        }
        if (!sharesOperands()) {
            operands = body;
            operandsEnd = bodyEnd;
        }
        int knownFlags = BatchLayout.SAME_OPERANDS
                | BatchLayout.WANTS_RESULT
                | (reachesEnd ? BatchLayout.OPEN_RUN : BatchLayout.FENCED | BatchLayout.CONDITIONAL);
        if (count == 0
                || count > left
                || bodyEnd > batchEnd
                || body > bodyEnd
                || (flags & ~knownFlags) != 0
                || (sharesOperands() && op != previousOp)) {
            reachesEnd = true;
            op = BatchLayout.NO_OP;
            flags = 0;
            // Only a gap can hold more requests than an int counts, and such a gap reads as several records.
            count = (int) Math.min(left, Integer.MAX_VALUE);
            body = Math.min(body, batchEnd);
            bodyEnd = batchEnd;
        }
        remaining = count;
        newBody = body;
    }

    public MemorySegment bytes() {
        return bytes;
    }

    /** The id of the endpoint whose queue holds the batch. */
    public long endpoint() {
        return endpoint;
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

    /** Whether the request has no fence and no condition, and does not want its result. */
    public boolean isPlain() {
        return (flags & (BatchLayout.FENCED | BatchLayout.CONDITIONAL | BatchLayout.WANTS_RESULT)) == 0;
    }

    public boolean isConditional() {
        return (flags & BatchLayout.CONDITIONAL) != 0;
    }

    /** The offset of a conditional request's {@link Condition}. */
    public long conditionOffset() {
        return body - Condition.BYTES;
    }

    public @Nullable Condition condition() {
        return isConditional() ? Condition.read(bytes, conditionOffset()) : null;
    }

    public boolean wantsResult() {
        return (flags & BatchLayout.WANTS_RESULT) != 0;
    }

    /** Sends the results of the requests that are staged from now on to the sink. */
    public void sendResultsTo(ResultSink sink) {
        results = sink;
    }

    /**
     * Gives the results of the next {@code requests} of the record, if they want them: {@code first}, and then
     * {@code step} more for each. An op calls this method before it advances.
     */
    public void answer(int requests, long first, long step) {
        for (int i = 0; wantsResult() && i < requests; i++) {
            answerAhead(i, first + i * step);
        }
    }

    /** Gives the result of the request that is {@code distance} ahead in a record that wants results. */
    public void answerAhead(int distance, long value) {
        results.applied(slot(distance), sequence + distance, value);
    }

    /** Gives the refusal as the result of the next {@code requests} of a record that wants results. */
    public void answer(int requests, Refusal refusal) {
        for (int i = 0; i < requests; i++) {
            results.refused(slot(i), sequence + i, op, refusal);
        }
    }

    /** Whether the writer has yet to collect the result that it asked for that many results before the current one. */
    public boolean hasUncollectedResult(int distanceBack) {
        return results.isClaimed(slot(-distanceBack));
    }

    private int slot(int distance) {
        return ResultTable.after(bytes.get(I32, body - RecordPrefix.bytes(flags)), count - remaining + distance);
    }

    /** The number of requests in the current record. */
    public int count() {
        return count;
    }

    /** The number of requests left in the current record, including the current request. */
    public int remaining() {
        return remaining;
    }

    public long body() {
        return body;
    }

    public long bodyEnd() {
        return bodyEnd;
    }

    /** The length of the body, less what the cursor had passed before the batch grew. */
    public long newBodyBytes() {
        return bodyEnd - newBody;
    }

    public boolean sharesOperands() {
        return (flags & BatchLayout.SAME_OPERANDS) != 0;
    }

    /** The offset of the current record's operands, which are in its own body or in an earlier record's body. */
    public long operands() {
        return operands;
    }

    /** The length of each item, given the length of the operands, or -1 if the record is not a run of that shape. */
    public int itemLength(int operandBytes) {
        int runBytes = (int) (bodyEnd - body) - (sharesOperands() ? 0 : operandBytes);
        int length = count == 1 ? runBytes : runBytes / count;
        return operandsEnd - operands >= operandBytes && length * count == runBytes ? length : -1;
    }

    /** The offset of the current request's item, in a run whose items have the given length. */
    public long item(int length) {
        return bodyEnd - (long) remaining * length;
    }

    public long position() {
        return position;
    }

    public long lastSequence() {
        return lastSequence;
    }

    /** The endpoint's bytes in batches that the cursor has wholly passed, or 0 inside a gap. */
    public long volumePassed() {
        return isDone() ? volumeAfter : volumeBefore;
    }

    public long volumeBefore() {
        return volumeBefore;
    }

    public long volumeAfter() {
        return volumeAfter;
    }

    /** When the batch was enqueued, by its initiator's clock, or 0 for a gap. */
    public long timeMillis() {
        return timeMillis;
    }

    public long told() {
        return told;
    }

    public long checkpoint() {
        return checkpoint;
    }
}
