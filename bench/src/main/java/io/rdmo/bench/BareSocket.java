package io.rdmo.bench;

import java.io.EOFException;
import java.io.IOException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;

/** One end of a TCP connection with nothing on top. It blocks, unless it is told to spin. */
class BareSocket implements AutoCloseable {
    private final SocketChannel channel;

    BareSocket(SocketChannel channel) throws IOException {
        this.channel = channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
    }

    /** Both ends call this before each round's clock starts. */
    void prepare() throws IOException {}

    /** Returns those bytes in the kind of buffer that {@link #send} is fastest with. */
    ByteBuffer source(byte[] bytes) {
        return ByteBuffer.allocateDirect(bytes.length).put(bytes).flip();
    }

    final void setSpinning(boolean spins) throws IOException {
        channel.configureBlocking(!spins);
    }

    void send(ByteBuffer bytes) throws IOException {
        while (bytes.hasRemaining()) {
            channel.write(bytes);
        }
    }

    /** Fills the buffer, whose end must be the end of one of the other side's sends. */
    void receive(ByteBuffer into) throws IOException {
        while (into.hasRemaining()) {
            read(into);
        }
    }

    final void read(ByteBuffer into) throws IOException {
        if (channel.read(into) < 0) {
            throw new EOFException("the other process has closed the socket");
        }
    }

    @Override
    public final void close() throws IOException {
        channel.close();
    }
}
