package io.rdmo.internal.link;

import io.rdmo.internal.memory.Faults;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLEngineResult.HandshakeStatus;
import javax.net.ssl.SSLException;

/** TLS records over a non-blocking socket. Its {@link Connection} makes sure that one thread uses it at a time. */
final class TlsStream {
    private static final int HEADER_BYTES = 5;
    private static final int LENGTH_OFFSET = 3;
    private static final ByteBuffer NONE = ByteBuffer.allocate(0);
    private static final ByteBuffer[] NO_SOURCES = {NONE};

    /** What a peer may send until it has proved itself. TLS's own messages could otherwise go on for ever. */
    private static final int MAX_HANDSHAKE_BYTES = 64 << 10;

    private final SSLEngine engine;
    private final SocketChannel channel;

    // In each of these buffers, the remaining bytes are those that wait.
    private ByteBuffer received = NONE;
    private ByteBuffer decrypted = NONE;
    private ByteBuffer unsent = NONE;

    private long mayReceiveBytes = MAX_HANDSHAKE_BYTES;

    TlsStream(SocketChannel channel, SSLEngine engine) {
        this.channel = channel;
        this.engine = engine;
    }

    /** Takes the TLS handshake as far as the socket allows, and returns whether it is done and sent. */
    boolean shakeHands() throws IOException {
        try {
            return advanceHandshake();
        } catch (SSLException e) {
            sendAlert();
            throw e;
        }
    }

    /** Tells the peer why the handshake has failed. */
    private void sendAlert() {
        try {
            ByteBuffer alert = ByteBuffer.allocate(RecordBuffers.RECORD_BYTES);
            engine.wrap(NO_SOURCES, alert);
            if (flush()) {
                channel.write(alert.flip());
            }
        } catch (IOException gone) {
            return;
        }
    }

    private boolean advanceHandshake() throws IOException {
        while (true) {
            switch (engine.getHandshakeStatus()) {
                case NEED_TASK -> engine.getDelegatedTask().run();
                case NEED_WRAP -> answer();
                case NEED_UNWRAP, NEED_UNWRAP_AGAIN -> {
                    if (!flush()) {
                        return false;
                    }
                    int read = hasWholeRecord() ? 1 : receive();
                    if (read == 0) {
                        return false;
                    } else if (read < 0 || (hasWholeRecord() && !decryptAside())) {
                        throw new EOFException("the peer has closed the connection");
                    }
                }
                case FINISHED, NOT_HANDSHAKING -> {
                    return flush();
                }
            }
        }
    }

    int read(ByteBuffer into) throws IOException {
        int start = into.position();
        boolean open = true;
        // A read of the socket that leaves room in the buffer has taken everything, so another would be wasted.
        for (boolean drained = false; open && into.hasRemaining(); ) {
            if (decrypted.hasRemaining()) {
                int length = Math.min(decrypted.remaining(), into.remaining());
                into.put(decrypted.slice(decrypted.position(), length));
                decrypted.position(decrypted.position() + length);
            } else if (hasWholeRecord()) {
                open = into.remaining() >= recordBytes() ? decrypt(into) : decryptAside();
                while (open && engine.getHandshakeStatus() != HandshakeStatus.NOT_HANDSHAKING) {
                    answerKeyUpdate();
                }
            } else if (drained) {
                break;
            } else {
                open = receive() >= 0;
                drained = received.limit() < received.capacity();
            }
        }
        if (!received.hasRemaining()) {
            received = release(received);
        }
        return open || into.position() > start ? into.position() - start : -1;
    }

    private int receive() throws IOException {
        if (received.capacity() < RecordBuffers.RECORD_BYTES) {
            received = RecordBuffers.take().clear().put(received.duplicate());
        } else {
            received.compact();
        }
        try {
            int read = channel.read(received);
            mayReceiveBytes -= Math.max(0, read);
            if (mayReceiveBytes < 0) {
                throw new SSLException("the peer's handshake is over 64 KiB");
            }
            return read;
        } finally {
            received.flip();
        }
    }

    /** A record that is too long counts as whole, so that {@link #decrypt} refuses it at once. */
    private boolean hasWholeRecord() {
        return received.remaining() >= HEADER_BYTES
                && (received.remaining() >= recordBytes() || recordBytes() > RecordBuffers.RECORD_BYTES);
    }

    private int recordBytes() {
        return HEADER_BYTES + received.getChar(received.position() + LENGTH_OFFSET);
    }

    /** Decrypts a record for a caller that has too little room for it. */
    private boolean decryptAside() throws SSLException {
        if (decrypted.hasRemaining()) {
            throw new SSLException("the peer sent data in the middle of the TLS handshake");
        }
        int needed = Math.min(recordBytes(), RecordBuffers.RECORD_BYTES);
        decrypted = decrypted.capacity() < needed ? ByteBuffer.allocate(needed) : decrypted.clear();
        try {
            return decrypt(decrypted);
        } finally {
            decrypted.flip();
        }
    }

    /** Decrypts one record, and returns false if the peer has ended the stream. */
    private boolean decrypt(ByteBuffer into) throws SSLException {
        if (recordBytes() > RecordBuffers.RECORD_BYTES) {
            throw new SSLException("the peer sent a TLS record of " + recordBytes() + " bytes");
        }
        SSLEngineResult result = RecordCipher.unwrap(engine, received, recordBytes(), into);
        return switch (result.getStatus()) {
            case OK -> true;
            case CLOSED -> false;
            case BUFFER_OVERFLOW, BUFFER_UNDERFLOW -> throw new SSLException("the peer sent a malformed TLS record");
        };
    }

    private void answerKeyUpdate() throws IOException {
        switch (engine.getHandshakeStatus()) {
            case NEED_TASK -> engine.getDelegatedTask().run();
            case NEED_WRAP -> {
                answer();
                flush();
            }
            default -> throw new SSLException("the peer has begun another TLS handshake");
        }
    }

    /** Encrypts a message of TLS's own, after whatever is unsent. */
    private void answer() throws IOException {
        int waiting = unsent.remaining();
        if (waiting > RecordBuffers.LARGE_BYTES + RecordBuffers.RECORD_BYTES) {
            throw new SSLException("the peer asks for TLS messages that it does not read");
        }
        ByteBuffer larger =
                ByteBuffer.allocate(waiting + RecordBuffers.RECORD_BYTES).put(unsent.duplicate());
        unsent = release(unsent);
        encrypt(NO_SOURCES, 0, 1, larger);
        unsent = copy(larger.flip());
    }

    long write(ByteBuffer[] sources, int offset, int length) throws IOException {
        long wanted = 0;
        for (int i = offset; i < offset + length; i++) {
            wanted += sources[i].remaining();
        }
        long taken = 0;
        while (flush() && taken < wanted) {
            unsent = RecordBuffers.take().clear();
            try {
                while (taken < wanted && unsent.remaining() >= RecordBuffers.RECORD_BYTES) {
                    taken += encrypt(sources, offset, length, unsent);
                }
                // Records from a file that has been cut short hold stale bytes, which must not be sent.
                Faults.surface();
                unsent.flip();
            } catch (IOException | RuntimeException | Error e) {
                unsent = release(unsent);
                throw e;
            }
        }
        return taken;
    }

    private int encrypt(ByteBuffer[] sources, int offset, int length, ByteBuffer into) throws SSLException {
        SSLEngineResult result = RecordCipher.wrap(engine, sources, offset, length, into);
        // The wrap that finishes a handshake may have nothing to send.
        boolean advanced = result.bytesProduced() > 0 || result.getHandshakeStatus() == HandshakeStatus.FINISHED;
        if (result.getStatus() != SSLEngineResult.Status.OK || !advanced) {
            throw new SSLException("the TLS connection has ended");
        }
        return result.bytesConsumed();
    }

    boolean flush() throws IOException {
        if (unsent.hasRemaining()) {
            channel.write(unsent);
        }
        if (!unsent.hasRemaining()) {
            unsent = release(unsent);
        }
        return !unsent.hasRemaining();
    }

    boolean hasUnsent() {
        return unsent.hasRemaining();
    }

    boolean hasBufferedInput() {
        return decrypted.hasRemaining() || hasWholeRecord();
    }

    void liftInputLimit() {
        mayReceiveBytes = Long.MAX_VALUE;
    }

    /** Takes a byte that was read from the socket elsewhere. No whole record may be waiting. */
    void received(byte next) {
        ByteBuffer longer = ByteBuffer.allocate(received.remaining() + 1).put(received.duplicate());
        release(received);
        received = longer.put(next).flip();
    }

    void trim() {
        decrypted = copy(decrypted);
        if (received.remaining() < RecordBuffers.RECORD_BYTES) {
            ByteBuffer rest = copy(received);
            release(received);
            received = rest;
        }
    }

    void close() {
        received = release(received);
        unsent = release(unsent);
        decrypted = NONE;
    }

    private static ByteBuffer copy(ByteBuffer waiting) {
        return waiting.hasRemaining()
                ? ByteBuffer.allocate(waiting.remaining()).put(waiting).flip()
                : NONE;
    }

    private static ByteBuffer release(ByteBuffer buffer) {
        RecordBuffers.giveBack(buffer);
        return NONE;
    }
}
