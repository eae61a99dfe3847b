package io.rdmo.internal.resp;

import io.rdmo.Batch;
import io.rdmo.RejectedException;
import io.rdmo.Result;
import io.rdmo.UnavailableException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;

/**
 * One attempt to enqueue some writes of one endpoint as one batch, whose checkpoint is its last number. It leaves each
 * write with its number or its error. The caller holds the producer's lock.
 */
final class NumberedBatch {
    private final Producer producer;
    private final List<Write> writes;
    private final boolean isAtomic;
    private final Session session;
    private final CRC32C first = new CRC32C();
    private final CRC32 second = new CRC32();
    private final Map<Long, Result> results = new HashMap<>();
    private long next;
    private boolean hasResend;

    NumberedBatch(Producer producer, List<Write> writes, boolean isAtomic, Session session) {
        this.producer = producer;
        this.writes = writes;
        this.isAtomic = isAtomic;
        this.session = session;
        next = producer.last + 1;
    }

    /**
     * Enqueues the writes that are new and right. In an atomic batch, one error is that of every write.
     *
     * @return the flush's sequence, or 0 if none was asked for or the batch has failed as a whole
     * @throws UnavailableException if nothing could be enqueued; writes that are resends keep their numbers
     */
    long enqueue(boolean flushes) {
        producer.collectAbandoned();
        producer.anchors.note(next, producer.endpoint.sequence() + 1);
        long flush = 0;
        try (Batch batch = producer.endpoint.batch()) {
            RequestBuilder builder = new RequestBuilder(batch, producer.regions, session.words);
            for (Write write : writes) {
                if (!write.isFlush() && !tryAdd(write, builder) && isAtomic) {
                    failAll(write);
                    return 0;
                }
            }
            if (next - 1 > producer.last) {
                batch.checkpoint(next - 1);
                if (flushes) {
                    flush = batch.startFlush();
                } else {
                    batch.commit();
                }
            }
        }
        // A lone flush stays out of the batch, where it would pass a rejected write's fence on to the next write.
        if (flushes && flush == 0) {
            flush = producer.endpoint.startFlush();
        }
        producer.last = next - 1;
        results.forEach(producer::expect);
        return flush;
    }

    private boolean tryAdd(Write write, RequestBuilder builder) {
        try {
            long number = write.wanted == Write.NEXT_NUMBER ? next : write.wanted;
            long fingerprint = write.fingerprint(first, second);
            if (number < next) {
                requireResend(number, fingerprint);
                noteResend(write, number);
            } else {
                requireNew(write, number);
                Result result = builder.add(write);
                if (result != null) {
                    results.put(number, result);
                }
                producer.loss.noteNumberTaken(write);
                producer.window.put(number, fingerprint);
                if (!producer.precedesReport(write.command.receivedAt)) {
                    producer.refusals.markSeen();
                }
                next++;
            }
            write.number = number;
            return true;
        } catch (RespError | RejectedException | UnavailableException | IllegalArgumentException e) {
            write.error = RespError.of(e);
            return false;
        }
    }

    private void requireResend(long number, long fingerprint) {
        Window.Match match = producer.window.match(number, fingerprint);
        if (match == Window.Match.FORGOTTEN) {
            throw new RespError("UNKNOWN NUMBER_EXPIRED next=" + nextToTell() + " number " + number
                    + " has been used, and it is no longer known for what: if no one else writes to this endpoint,"
                    + " the write is enqueued");
        } else if (match == Window.Match.OTHER) {
            throw used(number, "was used for another request: go on from the next, and give each writer its endpoint");
        } else if (isAtomic && next - 1 > producer.last) {
            throw used(number, "comes after a new one: a transaction's numbers are consecutive");
        }
    }

    /** The client has missed that write's answer, and so any refusal that it or a later answer carried. */
    private void noteResend(Write write, long number) {
        if (!hasResend) {
            producer.refusals.markMissed(number);
        }
        Window.Outcome outcome = write.asksResult ? producer.window.outcome(number) : null;
        if (outcome != null && outcome.refusal() != null) {
            // The result has been collected, so the worker would let a fenced write behind this one pass.
            producer.noteReport();
        }
        hasResend = true;
    }

    private void requireNew(Write write, long number) {
        if (number > next || number == Long.MAX_VALUE || number < 1) {
            throw RespError.rejected(
                    "NUMBER_SKIPPED",
                    "next=" + nextToTell() + " number " + number + " is not the next: send the writes before it first");
        }
        producer.loss.noteWrite(session, write);
        if (isAtomic && hasResend) {
            throw used(producer.last, "is in a transaction with new ones, which cannot be enqueued whole any more");
        } else if (write.isFenced
                && (producer.precedesReport(write.command.receivedAt) || producer.refusals.hasUnsent())) {
            throw RespError.rejected(
                    "FENCE_BROKEN",
                    "it is fenced, and was sent before the answer that reports an earlier refusal: flush, and read"
                            + " the answer first");
        } else if (write.isFenced && write.wanted == Write.NEXT_NUMBER && session.precedesFailure(write.command)) {
            throw RespError.rejected(
                    "FENCE_BROKEN", "it is fenced, and was sent before the error of an earlier command had been read");
        } else if (write.isFenced && producer.loss.precedes(write)) {
            throw RespError.rejected(
                    "FENCE_BROKEN",
                    "it is fenced, and power loss or a restore may have taken earlier writes: flush first");
        }
    }

    private RespError used(long number, String why) {
        return RespError.rejected("NUMBER_USED", "next=" + nextToTell() + " number " + number + " " + why);
    }

    private long nextToTell() {
        return isAtomic ? producer.last + 1 : next;
    }

    private void failAll(Write cause) {
        for (Write write : writes) {
            write.number = 0;
            write.error = cause.error;
        }
    }
}
