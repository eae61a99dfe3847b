package io.rdmo.internal.gateway;

import io.rdmo.internal.link.Connection;
import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.link.Idle;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.link.Wire;
import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.SelectionKey;
import org.jspecify.annotations.Nullable;

/** Receives a {@link Wire}'s messages without waiting, so that a slow peer holds no thread. It reads nothing ahead. */
final class Inbox {
    private final Connection connection;
    private final ByteBuffer length = ByteBuffer.allocate(Integer.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    private @Nullable ByteBuffer body;

    Inbox(Wire wire) {
        connection = wire.connection();
    }

    /** Returns the next message, or null if it has not fully arrived. */
    @Nullable
    Message poll(int mostBytes) throws IOException {
        if (!fill(length)) {
            return null;
        }
        int bytes = length.getInt(0);
        if (bytes < 0 || bytes > mostBytes) {
            throw new ProtocolException("the peer sent a message of " + Integer.toUnsignedString(bytes) + " bytes");
        }
        ByteBuffer whole = body != null ? body : ByteBuffer.allocate(bytes);
        body = whole;
        if (!fill(whole)) {
            return null;
        }
        length.clear();
        body = null;
        return Message.of(MemorySegment.ofArray(whole.array()), 0, bytes);
    }

    private boolean fill(ByteBuffer into) throws IOException {
        if (into.hasRemaining() && connection.read(into) < 0) {
            throw new EOFException("the peer has closed the connection");
        }
        return !into.hasRemaining();
    }

    /** Says what to wait for until there is more to read. Throws if the deadline has passed. */
    Idle await(Deadline deadline) throws SocketTimeoutException {
        long left = deadline.leftNanos();
        if (left <= 0) {
            throw new SocketTimeoutException("the peer is silent");
        }
        connection.trim();
        return new Idle(SelectionKey.OP_READ, connection.hasBufferedInput() ? 0 : left);
    }
}
