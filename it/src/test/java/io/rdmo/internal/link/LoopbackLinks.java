package io.rdmo.internal.link;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;

/** Makes links over real sockets without a handshake, so that the caller can write any bytes as the peer. */
public final class LoopbackLinks {
    private final ServerSocketChannel port =
            ServerSocketChannel.open().bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));

    public LoopbackLinks() throws IOException {}

    public SocketChannel connectPeer() throws IOException {
        return SocketChannel.open(port.getLocalAddress());
    }

    /** The link whose peer has just connected. */
    public Link accept() throws IOException {
        return new SocketLink(new Wire(new Connection(port.accept())));
    }
}
