package io.rdmo.internal.resp;

import io.rdmo.Memo;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * The writes that power loss or a restore may have taken from an open endpoint, until its producer has heeded the
 * {@link LossNotice}. The next number does not show that nothing was lost: it may be the resend of a write whose
 * successors were answered on other connections. The holder of the producer's lock uses it.
 *
 * <pre>
 * 0  u64 1 once a write with a star may have taken a number that a lost write may have had
 * </pre>
 */
final class PossibleLoss {
    static final int BYTES = Long.BYTES;

    private final Memo memo;
    private final MemorySegment hasStar;
    private final long kept;
    private final boolean isEndpointNew;

    /** Null if nothing may be lost, or the producer knows. */
    private @Nullable LossNotice notice;

    PossibleLoss(Memo memo, MemorySegment hasStar, Regions regions, String endpoint, boolean isEndpointNew) {
        this.memo = memo;
        this.hasStar = hasStar;
        this.isEndpointNew = isEndpointNew;
        kept = memo.possibleLoss().orElse(0);
        notice = memo.possibleLoss().isPresent() ? regions.lossNotice(endpoint) : null;
    }

    /** Call it for a memo that starts anew. It cannot tell who has taken the numbers since a loss that came before. */
    void noteNewMemo(long last) {
        if (notice != null && last > kept) {
            hasStar.set(Window.I64, 0, 1);
        }
    }

    void noteLast(Session session, Command command) {
        if (notice != null) {
            notice.noteLast(session, command, doNumbersShowIt());
            endIf(notice.isHeeded());
        }
    }

    /** Call it for each write that has the next number, before {@link #precedes}. */
    void noteWrite(Session session, Write write) {
        if (notice != null) {
            notice.noteRequest(session, write);
            endIf(notice.isHeeded() || (isEndpointNew && write.wanted == 1));
        }
    }

    /** Call it before that write is enqueued. */
    void noteNumberTaken(Write write) {
        if (notice != null && !write.isNumbered()) {
            hasStar.set(Window.I64, 0, 1);
        }
    }

    /** Whether a write that its client made before this one may be missing. A number vouches for those below it. */
    boolean precedes(Write write) {
        return notice != null && !(write.isNumbered() && doNumbersShowIt());
    }

    /** Returns the answer for a flush, or for a write that asks for one, or null if it has lost nothing. */
    @Nullable
    RespError report(Session session, Write flush) {
        if (notice != null && flush.isFlush()) {
            notice.noteRequest(session, flush);
            endIf(notice.isHeeded());
        }
        return notice != null && precedes(flush) ? notice.report(kept) : null;
    }

    private boolean doNumbersShowIt() {
        return hasStar.get(Window.I64, 0) == 0;
    }

    private void endIf(boolean isKnown) {
        if (isKnown) {
            memo.acknowledgeLoss();
            notice = null;
        }
    }
}
