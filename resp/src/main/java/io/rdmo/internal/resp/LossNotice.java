package io.rdmo.internal.resp;

/**
 * Whether an endpoint's producer has learnt where the endpoint ends, after a possible loss. An answer with the loss may
 * itself be lost, so only {@code RDMO.LAST} shows that. But an operator may ask that too, just to look, so it counts only
 * with a sign that the producer has asked. Thread-safe.
 */
final class LossNotice {
    private static final long NOBODY = -1;

    private long askedBy = NOBODY;
    private boolean isReported;
    private long reportedAt;
    private boolean isHeeded;

    /** @param showsLoss false if writes with a star have taken lost numbers, so that the answer may look right */
    synchronized void noteLast(Session session, Command last, boolean showsLoss) {
        isHeeded |= isReported && last.receivedAt - reportedAt > 0;
        askedBy = showsLoss ? session.id : askedBy;
    }

    /** A numbered write may come on any connection of a pool. */
    synchronized void noteRequest(Session session, Write request) {
        isHeeded |= askedBy == session.id || (askedBy != NOBODY && request.isNumbered());
    }

    synchronized boolean isHeeded() {
        return isHeeded;
    }

    synchronized RespError report(long kept) {
        if (!isReported) {
            isReported = true;
            reportedAt = System.nanoTime();
        }
        return new RespError("REFUSED MAYBE_LOST number=" + (kept + 1) + " count=0 power loss or a restore may have"
                + " taken the earlier writes from that number on: ask RDMO.LAST, and send again what is missing");
    }
}
