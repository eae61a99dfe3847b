package io.rdmo.internal.link;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/**
 * A stream of bytes between a client and a worker, in the clear or over TLS. Only {@link #await} blocks. Any thread may
 * call any method, but only one thread may wait at a time.
 *
 * <p>A caller that sleeps on a selector of its own must first see that {@link #hasBufferedInput} is false, and must
 * select for writing as long as {@link #flush} returns false.
 */
public final class Connection implements AutoCloseable {
    /** A wait for input gives up its selector, which costs two descriptors, after this long. */
    private static final Duration IDLE = Duration.ofSeconds(1);

    private static final int NO_BYTE = -1;

    private final SocketChannel channel;
    private @Nullable TlsStream tls;

    /** In the clear, the byte that ended a wait without a selector. */
    private int firstByte = NO_BYTE;

    private volatile Token token = Token.NONE;
    private volatile long secret;
    private volatile Grant grant = Grant.ALL;
    private volatile boolean revoked;
    private volatile @Nullable Selector waiting;

    /** Takes the channel over, and closes it on failure. */
    Connection(SocketChannel channel) throws IOException {
        this.channel = channel;
        try {
            channel.configureBlocking(false);
            channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
        } catch (IOException e) {
            channel.close();
            throw e;
        }
    }

    /** From now on the socket carries TLS, starting with the handshake that {@link #shakeHands} drives. */
    synchronized void startTls(SSLEngine engine) throws IOException {
        engine.beginHandshake();
        tls = new TlsStream(channel, engine);
    }

    /** Returns whether the TLS handshake, if any, is done. It may compute for milliseconds. */
    synchronized boolean shakeHands() throws IOException {
        try {
            return tls == null || tls.shakeHands();
        } catch (RuntimeException e) {
            // The JDK's TLS throws unchecked exceptions for some malformed messages.
            throw new SSLException(e);
        }
    }

    /** Ends the {@link Handshake}, in which both sides proved that token. */
    synchronized void admit(Token proved, long derivedSecret, Grant granted) {
        token = proved;
        secret = derivedSecret;
        grant = granted;
        if (tls != null) {
            tls.liftInputLimit();
        }
    }

    Token token() {
        return token;
    }

    void regrant(Grant wider) {
        grant = wider;
    }

    /** Reads what has come, and returns the number of bytes, or -1 at the end of the stream. */
    public synchronized int read(ByteBuffer into) throws IOException {
        requireOpen();
        if (revoked) {
            return -1;
        } else if (tls != null) {
            return tls.read(into);
        } else if (firstByte != NO_BYTE && into.hasRemaining()) {
            into.put((byte) firstByte);
            firstByte = NO_BYTE;
            return 1 + Math.max(0, channel.read(into));
        }
        return channel.read(into);
    }

    /** Takes as many bytes as can be sent now, and returns their number. Some may remain for {@link #flush}. */
    public synchronized int write(ByteBuffer source) throws IOException {
        requireOpen();
        return tls == null ? channel.write(source) : (int) tls.write(new ByteBuffer[] {source}, 0, 1);
    }

    /** Writes from several buffers in turn, as {@link #write(ByteBuffer)} does from one. */
    public synchronized long write(ByteBuffer[] sources, int offset, int length) throws IOException {
        requireOpen();
        return tls == null ? channel.write(sources, offset, length) : tls.write(sources, offset, length);
    }

    /** A closed connection must borrow no buffer, since nothing would give the buffer back. */
    private void requireOpen() throws ClosedChannelException {
        if (!channel.isOpen()) {
            throw new ClosedChannelException();
        }
    }

    /** Sends bytes that a write has taken but the socket had no room for, and returns whether none are left. */
    public synchronized boolean flush() throws IOException {
        return tls == null || tls.flush();
    }

    /** Whether a read may make progress though the socket has nothing more, so that a selector would not tell. */
    public synchronized boolean hasBufferedInput() {
        return tls == null ? firstByte != NO_BYTE : tls.hasBufferedInput();
    }

    synchronized boolean hasUnsent() {
        return tls != null && tls.hasUnsent();
    }

    /** Gives up the buffers that an idle connection does not need. Nothing is lost. */
    public synchronized void trim() {
        if (tls != null) {
            tls.trim();
        }
    }

    /**
     * Waits until the {@link SelectionKey} operation may make progress, or for a while. An interrupt of a long wait for
     * input closes the connection.
     *
     * @throws SocketTimeoutException if the deadline has passed
     * @throws InterruptedIOException if the thread is interrupted
     */
    public void await(int operation, Deadline deadline) throws IOException {
        if (Thread.currentThread().isInterrupted()) {
            throw new InterruptedIOException("interrupted while waiting for the peer");
        } else if (deadline.hasPassed()) {
            throw new SocketTimeoutException("the peer does not answer");
        } else if (operation == SelectionKey.OP_READ && hasBufferedInput()) {
            return;
        }
        int operations = operation == SelectionKey.OP_READ && !flush() ? operation | SelectionKey.OP_WRITE : operation;
        Deadline busy = deadline.within(IDLE);
        if (!select(operations, busy)
                && operations == SelectionKey.OP_READ
                && busy.hasPassed()
                && !deadline.hasPassed()
                && !channel.isRegistered()) {
            awaitFirstByte(deadline);
        }
    }

    private boolean select(int operations, Deadline deadline) throws IOException {
        try (Selector selector = Selector.open()) {
            waiting = selector;
            channel.register(selector, operations);
            return selector.select(_ -> {}, millisLeft(deadline)) > 0;
        } catch (CancelledKeyException closed) {
            throw new ClosedChannelException();
        } finally {
            waiting = null;
        }
    }

    /** A blocking read is the JDK's only way to wait for a socket without a selector. */
    private void awaitFirstByte(Deadline deadline) throws IOException {
        trim();
        channel.configureBlocking(true);
        try {
            channel.socket().setSoTimeout(millisLeft(deadline));
            keep(channel.socket().getInputStream().read());
        } catch (SocketTimeoutException silent) {
            return;
        } catch (ClosedByInterruptException e) {
            throw new InterruptedIOException("interrupted while waiting for the peer");
        } finally {
            if (channel.isOpen()) {
                channel.configureBlocking(false);
            }
        }
    }

    private synchronized void keep(int next) {
        if (tls == null) {
            firstByte = next;
        } else if (next != NO_BYTE) {
            tls.received((byte) next);
        }
    }

    private static int millisLeft(Deadline deadline) {
        return Math.clamp(TimeUnit.NANOSECONDS.toMillis(deadline.leftNanos()) + 1, 1, Integer.MAX_VALUE);
    }

    /** The socket, to register with a selector. Never read or write it. */
    public SocketChannel channel() {
        return channel;
    }

    public synchronized boolean isEncrypted() {
        return tls != null;
    }

    /** A number that only the two ends know. In the clear, so does anyone with the token and a recording. */
    public long secret() {
        return secret;
    }

    /** On the worker's side, what the client may do. If the grant loses anything, the connection's input ends. */
    public Grant grant() {
        return grant;
    }

    /** Ends the input, and wakes whoever waits for it. An answer that is under way can still be sent. */
    void revoke() {
        revoked = true;
        try {
            channel.shutdownInput();
        } catch (IOException closed) {
            return;
        }
    }

    void endOutput() {
        try {
            channel.shutdownOutput();
        } catch (IOException closed) {
            return;
        }
    }

    boolean isRevoked() {
        return revoked;
    }

    public InetSocketAddress localSocket() throws IOException {
        return (InetSocketAddress) channel.getLocalAddress();
    }

    public InetSocketAddress remoteSocket() throws IOException {
        return (InetSocketAddress) channel.getRemoteAddress();
    }

    public String peer() {
        try {
            return Address.of(remoteSocket()).toString();
        } catch (IOException closed) {
            return "a peer that has gone";
        }
    }

    /** Closes the socket, and drops whatever {@link #flush} has not sent. */
    @Override
    public void close() {
        close(channel);
        releaseBuffers();
        Selector selector = waiting;
        if (selector != null) {
            selector.wakeup();
        }
    }

    static void close(SocketChannel socket) {
        try {
            socket.close();
        } catch (IOException e) {
            // Linux frees a descriptor whatever close returns.
            return;
        }
    }

    private synchronized void releaseBuffers() {
        if (tls != null) {
            tls.close();
        }
    }
}
