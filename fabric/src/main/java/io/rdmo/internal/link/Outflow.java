package io.rdmo.internal.link;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Queue;

/** A socket's unsent bytes: a stream of copied bytes, with lent payloads in between. One write gathers them all. */
final class Outflow {
    private static final class Loan {
        /** How many bytes of the stream come between the loan before and this one. */
        int bytesBefore;

        ByteBuffer unsent;

        Loan(int bytesBefore, ByteBuffer payload) {
            this.bytesBefore = bytesBefore;
            unsent = payload;
        }

        /** A frame that has begun must be finished, so the rest of a payload that is taken back early is copied. */
        void recall() {
            if (unsent.hasRemaining()) {
                unsent = Arena.ofAuto()
                        .allocate(unsent.remaining())
                        .asByteBuffer()
                        .put(unsent)
                        .flip();
            }
        }
    }

    private final ByteQueue stream;
    private final Queue<Loan> loans = new ArrayDeque<>(1);
    private int lentBytes;

    Outflow(ByteQueue stream) {
        this.stream = stream;
    }

    /** Inserts the payload before that offset of the stream's memory, which must follow every earlier loan. */
    Link.Lent lend(int offset, ByteBuffer payload) {
        int bytesBefore = offset - stream.start();
        for (Loan earlier : loans) {
            bytesBefore -= earlier.bytesBefore;
        }
        Loan loan = new Loan(bytesBefore, payload);
        loans.add(loan);
        lentBytes += payload.remaining();
        return loan::recall;
    }

    /** How many lent bytes have yet to be read. */
    int lentBytes() {
        return lentBytes;
    }

    /** Returns whether the connection took anything. */
    boolean writeTo(Connection connection) throws IOException {
        ByteBuffer copied = stream.view(stream.start(), stream.size());
        if (loans.isEmpty()) {
            int written = connection.write(copied);
            stream.remove(written);
            return written > 0;
        }
        ByteBuffer[] parts = new ByteBuffer[2 * loans.size() + 1];
        int count = 0;
        for (Loan loan : loans) {
            parts[count++] = copied.slice(copied.position(), loan.bytesBefore);
            parts[count++] = loan.unsent;
            copied.position(copied.position() + loan.bytesBefore);
        }
        parts[count] = copied;
        int written = (int) connection.write(parts, 0, parts.length);
        forget(written);
        return written > 0;
    }

    private void forget(int written) {
        int unreadBefore = lentBytes;
        lentBytes = 0;
        for (Loan loan : loans) {
            lentBytes += loan.unsent.remaining();
        }
        int copied = written - (unreadBefore - lentBytes);
        stream.remove(copied);
        for (Loan first; (first = loans.peek()) != null; loans.remove()) {
            int taken = Math.min(copied, first.bytesBefore);
            first.bytesBefore -= taken;
            copied -= taken;
            if (first.bytesBefore > 0 || first.unsent.hasRemaining()) {
                return;
            }
        }
    }

    /** Drops all that is unsent. */
    void clear() {
        loans.forEach(loan -> loan.unsent.limit(0));
        loans.clear();
        lentBytes = 0;
        stream.remove(stream.size());
    }
}
