package io.rdmo.internal.gateway;

import static io.rdmo.internal.memory.Layouts.I32;

import io.rdmo.internal.backend.LockedQueue;
import io.rdmo.internal.link.Frame;
import io.rdmo.internal.link.Link;
import io.rdmo.internal.memory.Faults;
import io.rdmo.internal.protocol.BatchFrames;
import io.rdmo.internal.protocol.ClaimFrames;
import io.rdmo.internal.request.ResultTable;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.BitSet;

/** Stores a remote writer's claims of result slots, and sends it the answers. Used under the channel's lease. */
final class ResultRelay {
    private static final int LONGEST_ANSWER = Integer.BYTES + ResultTable.ANSWER_BYTES + ResultTable.REFUSAL_BYTES;

    private final Link link;
    private final long channel;
    /** The claimed slots whose answers this channel has not been sent. */
    private final BitSet unanswered = new BitSet();

    private long newestClaim;
    private MemorySegment buffer = MemorySegment.NULL;

    ResultRelay(Link link, long channel) {
        this.link = link;
        this.channel = channel;
    }

    /** The writer may be waiting for the requests up to this sequence. */
    long newestClaim() {
        return newestClaim;
    }

    /** Sends the claims that the endpoint has as the channel opens. Their answers follow as any others do. */
    void sendClaims(LockedQueue writer) {
        ResultTable table = writer.results().table();
        if (table == null) {
            return;
        }
        long last = writer.queue().sequence();
        for (int slot = 0; slot < ResultTable.SLOTS; slot++) {
            long sequence = table.claimOf(slot, last);
            unanswered.set(slot, sequence > 0);
            newestClaim = Math.max(newestClaim, sequence);
        }
        ClaimFrames.send(link, channel, unanswered, table, last);
    }

    void storeClaims(Frame frame, LockedQueue writer) throws IOException {
        ResultTable table = writer.results().createTable();
        long last = writer.queue().sequence();
        ClaimFrames.read(frame, (slot, sequence) -> {
            // A claim that is sent again after a lost link may have had its answer on this link already.
            if (sequence != table.claimOf(slot, last)) {
                table.claim(slot, sequence);
                unanswered.set(slot, sequence != ResultTable.FREE);
                newestClaim = Math.max(newestClaim, sequence);
            }
        });
        Faults.surface();
    }

    /** Sends the answers of the requests up to that sequence, which have run. */
    void sendAnswers(LockedQueue writer, long applied) {
        ResultTable table = unanswered.isEmpty() ? null : writer.results().table();
        if (table == null) {
            return;
        }
        if (buffer.byteSize() == 0) {
            buffer = MemorySegment.ofArray(new byte[BatchFrames.SLOTS_OF_A_FRAME * ResultTable.ANSWER_BYTES]);
        }
        int length = 0;
        for (int slot = unanswered.nextSetBit(0); slot >= 0; slot = unanswered.nextSetBit(slot + 1)) {
            if (table.claimOf(slot, applied) <= applied) {
                unanswered.clear(slot);
                buffer.set(I32, length, slot);
                length += Integer.BYTES + table.copyAnswerTo(slot, buffer, length + Integer.BYTES);
                length = length + LONGEST_ANSWER > buffer.byteSize() ? send(length) : length;
            }
        }
        send(length);
    }

    private int send(int length) {
        if (length > 0) {
            Faults.surface();
            link.send(BatchFrames.ANSWERS, channel, buffer, 0, length);
        }
        return 0;
    }
}
