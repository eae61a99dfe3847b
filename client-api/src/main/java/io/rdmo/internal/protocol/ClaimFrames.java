package io.rdmo.internal.protocol;

import static io.rdmo.internal.memory.Layouts.I32;
import static io.rdmo.internal.memory.Layouts.I64;

import io.rdmo.internal.link.Frame;
import io.rdmo.internal.link.Link;
import io.rdmo.internal.request.ResultTable;
import java.net.ProtocolException;
import java.util.BitSet;

/** Writes and reads the CLAIMS frames of {@link BatchFrames}, which both sides send. */
public final class ClaimFrames {
    private static final int CLAIM_BYTES = Integer.BYTES + Long.BYTES;

    @FunctionalInterface
    public interface Receiver {
        void claim(int slot, long sequence);
    }

    private ClaimFrames() {}

    /** Sends the claims that the table has for those slots. */
    public static void send(Link link, long channel, BitSet slots, ResultTable table, long nearSequence) {
        int slot = slots.nextSetBit(0);
        for (int left = slots.cardinality(); left > 0; left -= BatchFrames.SLOTS_OF_A_FRAME) {
            int count = Math.min(left, BatchFrames.SLOTS_OF_A_FRAME);
            long at = link.begin(BatchFrames.CLAIMS, channel, count * CLAIM_BYTES);
            for (int i = 0; i < count; i++, at += CLAIM_BYTES, slot = slots.nextSetBit(slot + 1)) {
                link.outgoing().set(I32, at, slot);
                link.outgoing().set(I64, at + Integer.BYTES, Math.max(0, table.claimOf(slot, nearSequence)));
            }
        }
    }

    public static void read(Frame frame, Receiver receiver) throws ProtocolException {
        for (int at = 0; at < frame.length(); at += CLAIM_BYTES) {
            long sequence = frame.number(at + Integer.BYTES);
            if (sequence < 0) {
                throw new ProtocolException("the peer claimed a result for the sequence " + sequence);
            }
            receiver.claim(slot(frame, at), sequence);
        }
    }

    /** Reads the slot that starts a claim or an answer. */
    public static int slot(Frame frame, int at) throws ProtocolException {
        int slot = (int) frame.number(at);
        if (slot < 0 || slot >= ResultTable.SLOTS) {
            throw new ProtocolException("the peer named the result slot " + Integer.toUnsignedString(slot));
        }
        return slot;
    }
}
