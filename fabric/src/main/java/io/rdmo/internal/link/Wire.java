package io.rdmo.internal.link;

import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.nio.channels.UnsupportedAddressTypeException;
import org.jspecify.annotations.Nullable;

/**
 * A {@link Connection} that carries each {@link Message} after its u32 length. Every wait has a deadline, and ends at
 * an interrupt. One thread uses it at a time.
 */
public final class Wire implements AutoCloseable {
    /** Enough for a list of 4,096 regions with long paths. */
    public static final int MAX_MESSAGE_BYTES = 32 << 20;

    /** The JDK copies each heap buffer through a direct buffer of the same size, which the thread then keeps. */
    private static final int PART_BYTES = 16 << 10;

    /** The state of a peer from which no message is due. */
    public enum Silence {
        /** The peer is still connected. */
        OPEN,
        /** The peer has closed the connection on purpose, and means to reconnect. */
        BACK_SOON,
        /** The peer has closed the connection, or died. */
        GONE
    }

    private final Connection connection;
    private final ByteBuffer probe = ByteBuffer.allocate(1);
    private Silence silence = Silence.OPEN;
    private volatile boolean isStalled;
    private volatile long stalledAt;

    // The message that is arriving.
    private final ByteBuffer length = ByteBuffer.allocate(Integer.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    private @Nullable ByteBuffer body;

    public Wire(Connection connection) {
        this.connection = connection;
    }

    /** The stream beneath. A wire reads nothing ahead, so a caller may go on with the stream after any message. */
    public Connection connection() {
        return connection;
    }

    void connect(InetSocketAddress address, Deadline deadline) throws IOException {
        SocketChannel channel = connection.channel();
        try {
            channel.connect(address);
        } catch (UnsupportedAddressTypeException e) {
            throw new IOException("this host has no IPv6", e);
        }
        while (!channel.finishConnect()) {
            connection.await(SelectionKey.OP_CONNECT, deadline);
        }
        if (address.equals(channel.getLocalAddress())) {
            throw new IOException("Connection refused"); // TCP has met itself on a port where nothing listens.
        }
    }

    public String peer() {
        return connection.peer();
    }

    public void send(Message message, Deadline deadline) throws IOException {
        write(message.framed(), deadline);
    }

    /** Sends a short message for a thread that must not wait. Throws if the peer has left the socket full. */
    public void sendAtOnce(Message message) throws IOException {
        if (!offer(message.framed())) {
            throw new IOException("it does not read");
        }
    }

    /** Sends bare bytes. */
    public void write(ByteBuffer bytes, Deadline deadline) throws IOException {
        while (!offer(bytes)) {
            await(SelectionKey.OP_WRITE, deadline);
        }
        isStalled = false;
    }

    /** Sends as many of the bare bytes as the socket takes now, and returns whether none are left. */
    public boolean offer(ByteBuffer bytes) throws IOException {
        for (int written = 1; written > 0 && bytes.hasRemaining(); ) {
            written = connection.write(nextPart(bytes));
            bytes.position(bytes.position() + written);
        }
        return connection.flush() && !bytes.hasRemaining();
    }

    public Message receive(int mostBytes, Deadline deadline) throws IOException {
        Message message;
        while ((message = poll(mostBytes)) == null) {
            await(SelectionKey.OP_READ, deadline);
        }
        isStalled = false;
        return message;
    }

    /** Returns the next message, or null if it has not fully arrived. */
    public @Nullable Message poll(int mostBytes) throws IOException {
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
        return new Message(whole.array());
    }

    /** Fills the buffer with bare bytes, and returns the buffer. */
    public ByteBuffer read(ByteBuffer into, Deadline deadline) throws IOException {
        while (!fill(into)) {
            connection.await(SelectionKey.OP_READ, deadline);
        }
        return into;
    }

    private boolean fill(ByteBuffer into) throws IOException {
        for (int read = 1; read > 0 && into.hasRemaining(); ) {
            read = connection.read(nextPart(into));
            if (read < 0) {
                throw new EOFException("the peer has closed the connection");
            }
            into.position(into.position() + read);
        }
        return !into.hasRemaining();
    }

    private static ByteBuffer nextPart(ByteBuffer whole) {
        return whole.slice(
                whole.position(), Math.min(whole.remaining(), whole.isDirect() ? Integer.MAX_VALUE : PART_BYTES));
    }

    private void await(int operation, Deadline deadline) throws IOException {
        if (!isStalled) {
            stalledAt = System.nanoTime();
            isStalled = true;
        }
        connection.await(operation, deadline);
    }

    /** How long the current write or receive has waited for the peer, or 0. Any thread may call it. */
    public long stalledNanos() {
        return isStalled ? System.nanoTime() - stalledAt : 0;
    }

    /** Says what a connection without a thread waits for, to {@link #poll} or {@link #offer} again. */
    public Idle park(int operation, Deadline deadline) throws SocketTimeoutException {
        long left = deadline.leftNanos();
        if (left <= 0) {
            throw new SocketTimeoutException("the peer is silent, or does not read");
        }
        connection.trim();
        return new Idle(operation, operation == SelectionKey.OP_READ && connection.hasBufferedInput() ? 0 : left);
    }

    /** Checks, without waiting, a connection on which no message is due. Any thread may call it. */
    public synchronized Silence look() {
        try {
            if (silence == Silence.OPEN) {
                int read = connection.read(probe.clear());
                silence = read == 0 ? Silence.OPEN : read > 0 ? Silence.BACK_SOON : Silence.GONE;
            }
        } catch (IOException reset) {
            silence = Silence.GONE;
        }
        return silence;
    }

    /** Waits for the end of a connection on which no message is due, or for the deadline. */
    void awaitEnd(Deadline deadline) {
        try {
            while (look() == Silence.OPEN) {
                connection.await(SelectionKey.OP_READ, deadline);
            }
        } catch (IOException stillOpen) {
            return;
        }
    }

    synchronized void sayBackSoon() {
        try {
            connection.write(probe.clear());
        } catch (IOException broken) {
            // The peer then treats this side as dead, which costs only this side's lease.
            return;
        }
    }

    @Override
    public void close() {
        connection.close();
    }
}
