package io.rdmo.internal.link;

import java.io.EOFException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.SocketTimeoutException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.nio.channels.UnsupportedAddressTypeException;
import java.util.concurrent.TimeUnit;

/**
 * A control connection: TCP, carrying each {@link Message} after its u32 length. Every wait has a deadline, and ends at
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

    private final SocketChannel channel;
    private final Selector selector;
    private final SelectionKey key;
    private final ByteBuffer probe = ByteBuffer.allocate(1);
    private long secret;
    private Silence silence = Silence.OPEN;

    Wire(SocketChannel channel) throws IOException {
        this.channel = channel;
        Selector opened = null;
        try {
            channel.configureBlocking(false);
            channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
            opened = Selector.open();
            key = channel.register(opened, 0);
        } catch (IOException e) {
            channel.close();
            if (opened != null) {
                opened.close();
            }
            throw e;
        }
        selector = opened;
    }

    void connect(InetSocketAddress address, Deadline deadline) throws IOException {
        try {
            channel.connect(address);
        } catch (UnsupportedAddressTypeException e) {
            throw new IOException("this host has no IPv6", e);
        }
        while (!channel.finishConnect()) {
            await(SelectionKey.OP_CONNECT, deadline);
        }
        if (address.equals(channel.getLocalAddress())) {
            throw new IOException("Connection refused"); // TCP has met itself on a port where nothing listens.
        }
    }

    /** A secret known only to the two ends, and to anyone who has both the token and a recording of the handshake. */
    long secret() {
        return secret;
    }

    void setSecret(long derived) {
        secret = derived;
    }

    InetSocketAddress localSocket() throws IOException {
        return (InetSocketAddress) channel.getLocalAddress();
    }

    InetSocketAddress remoteSocket() throws IOException {
        return (InetSocketAddress) channel.getRemoteAddress();
    }

    public String peer() {
        try {
            return Address.of(remoteSocket()).toString();
        } catch (IOException closed) {
            return "a peer that has gone";
        }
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
            if (channel.write(nextPart(rest)) == 0) {
                await(SelectionKey.OP_WRITE, deadline);
            }
        }
    }

    byte[] read(int length, Deadline deadline) throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(length);
        while (bytes.position() < length) {
            int read = channel.read(nextPart(bytes));
            if (read < 0) {
                throw new EOFException("the peer has closed the connection");
            } else if (read == 0) {
                await(SelectionKey.OP_READ, deadline);
            }
        }
        return bytes.array();
    }

    private static ByteBuffer nextPart(ByteBuffer whole) {
        return whole.limit(Math.min(whole.capacity(), whole.position() + PART_BYTES));
    }

    private void await(int operation, Deadline deadline) throws IOException {
        long left = deadline.leftNanos();
        if (Thread.currentThread().isInterrupted()) {
            throw new InterruptedIOException("interrupted while waiting for the peer");
        } else if (left <= 0) {
            throw new SocketTimeoutException("the peer does not answer");
        }
        key.interestOps(operation);
        selector.select(_ -> {}, TimeUnit.NANOSECONDS.toMillis(left) + 1);
    }

    /** Checks, without waiting, a connection on which no message is due. Any thread may call it. */
    public synchronized Silence look() {
        try {
            if (silence == Silence.OPEN) {
                int read = channel.read(probe.clear());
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
                await(SelectionKey.OP_READ, deadline);
            }
        } catch (IOException stillOpen) {
            return;
        }
    }

    synchronized void sayBackSoon() {
        try {
            channel.write(probe.clear());
        } catch (IOException broken) {
            // The peer then treats this side as dead, which costs only this side's lease.
            return;
        }
    }

    @Override
    public void close() {
        try (channel) {
            selector.close();
        } catch (IOException e) {
            // Linux frees a descriptor whatever close returns.
            return;
        }
    }
}
