package io.rdmo.internal.link;

import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.nio.channels.UnsupportedAddressTypeException;

/**
 * A {@link Connection} that carries each {@link Message} after its u32 length. Every wait has a deadline, and ends at
 * an interrupt. One thread uses it at a time.
 */
public final class Wire implements AutoCloseable {
    /** Enough for a list of 4,096 regions with long paths, or for a mebibyte of a region's contents. */
    public static final int MAX_MESSAGE_BYTES = 32 << 20;

    /** The JDK copies each read or write through a direct buffer of the same size, which the thread then keeps. */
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

    long secret() {
        return connection.secret();
    }

    InetSocketAddress localSocket() throws IOException {
        return connection.localSocket();
    }

    public String peer() {
        return connection.peer();
    }

    public void send(Message message, Deadline deadline) throws IOException {
        write(new Message().put(message.toArray()).toArray(), deadline);
    }

    public Message receive(int mostBytes, Deadline deadline) throws IOException {
        int length = ByteBuffer.wrap(read(Integer.BYTES, deadline))
                .order(ByteOrder.LITTLE_ENDIAN)
                .getInt();
        if (length < 0 || length > mostBytes) {
            throw new ProtocolException("the peer sent a message of " + Integer.toUnsignedString(length) + " bytes");
        }
        return new Message(read(length, deadline));
    }

    void write(byte[] bytes, Deadline deadline) throws IOException {
        for (ByteBuffer rest = ByteBuffer.wrap(bytes); rest.position() < bytes.length; ) {
            if (connection.write(nextPart(rest)) == 0) {
                connection.await(SelectionKey.OP_WRITE, deadline);
            }
        }
        while (!connection.flush()) {
            connection.await(SelectionKey.OP_WRITE, deadline);
        }
    }

    byte[] read(int length, Deadline deadline) throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(length);
        while (bytes.position() < length) {
            int read = connection.read(nextPart(bytes));
            if (read < 0) {
                throw new EOFException("the peer has closed the connection");
            } else if (read == 0) {
                connection.await(SelectionKey.OP_READ, deadline);
            }
        }
        return bytes.array();
    }

    private static ByteBuffer nextPart(ByteBuffer whole) {
        return whole.limit(Math.min(whole.capacity(), whole.position() + PART_BYTES));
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
