package io.rdmo.internal.remote;

import io.rdmo.internal.link.Frame;
import io.rdmo.internal.link.Link;
import io.rdmo.internal.protocol.ClaimFrames;
import io.rdmo.internal.request.ResultTable;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * A remote writer's copy of its endpoint's results. Claims go to the worker ahead of their batches, and answers come
 * back ahead of the progress that covers them. Any thread may claim or free a slot without the {@link Channel}'s monitor, so
 * this object's monitor guards its state.
 */
final class ChannelResults {
    private final BitSet unsent = new BitSet();
    private volatile @Nullable ResultTable table;

    @Nullable
    ResultTable table() {
        return table;
    }

    synchronized ResultTable createTable() {
        ResultTable current = table;
        if (current == null) {
            current = new ResultTable();
            table = current;
        }
        return current;
    }

    /** Returns whether this is the first change that the worker has yet to be sent. */
    synchronized boolean claim(int slot, long sequence) {
        boolean isFirst = unsent.isEmpty();
        createTable().claim(slot, sequence);
        unsent.set(slot);
        return isFirst;
    }

    /** Sends the claims that have changed, and returns whether there were any. */
    boolean send(Link link, long channel, long nearSequence) {
        ResultTable current = table;
        if (current == null) {
            return false;
        }
        synchronized (this) {
            boolean hasAny = !unsent.isEmpty();
            ClaimFrames.send(link, channel, unsent, current, nearSequence);
            unsent.clear();
            return hasAny;
        }
    }

    /** Takes the worker's claims: a new writer inherits them, and a returning writer corrects them with its own. */
    synchronized void hearClaims(Frame frame, boolean isReturning) throws ProtocolException {
        ResultTable current = createTable();
        ClaimFrames.read(frame, isReturning ? (slot, _) -> unsent.set(slot) : current::claim);
    }

    /** Marks every claim for sending again, since a lost link may have dropped any. */
    synchronized void resend(long nearSequence) {
        ResultTable current = table;
        for (int slot = 0; current != null && slot < ResultTable.SLOTS; slot++) {
            if (current.claimOf(slot, nearSequence) != ResultTable.FREE) {
                unsent.set(slot);
            }
        }
    }

    void hearAnswers(Frame frame) throws ProtocolException {
        MemorySegment body = frame.bytes().asSlice(frame.start(), frame.length());
        try {
            for (int at = 0; at < frame.length(); ) {
                at += Integer.BYTES
                        + createTable().copyAnswerFrom(ClaimFrames.slot(frame, at), body, at + Integer.BYTES);
            }
        } catch (IndexOutOfBoundsException e) {
            throw new ProtocolException("the peer sent an answer that is cut short");
        }
    }
}
