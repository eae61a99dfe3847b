package io.rdmo.internal.link;

import java.io.Closeable;
import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One TCP port, bound on each of a host name's addresses that is local. One thread uses it. */
public final class ServerPort implements Closeable {
    private final List<ServerSocketChannel> channels;
    private final Address address;

    private ServerPort(List<ServerSocketChannel> channels) throws IOException {
        this.channels = channels;
        address = Address.of((InetSocketAddress) channels.getFirst().getLocalAddress());
    }

    /** Opens the port, with room for {@code backlog} connections that wait to be accepted. */
    public static ServerPort open(Address name, int backlog) throws IOException {
        return open(name, name.resolve(), backlog);
    }

    static ServerPort open(Address name, List<InetSocketAddress> addresses, int backlog) throws IOException {
        List<InetSocketAddress> own = addresses.size() == 1
                ? addresses
                : addresses.stream().filter(ServerPort::isOwn).toList();
        List<ServerSocketChannel> channels = new ArrayList<>();
        try {
            int port = name.port();
            // If no address is local, bind anyway, so that the kernel's error says why.
            for (InetSocketAddress each : own.isEmpty() ? addresses : own) {
                channels.add(bind(new InetSocketAddress(each.getAddress(), port), backlog));
                port = channels.getLast().socket().getLocalPort();
            }
            return new ServerPort(channels);
        } catch (IOException e) {
            closeAll(channels);
            throw new IOException("cannot listen on " + name + ": " + e.getMessage(), e);
        }
    }

    private static boolean isOwn(InetSocketAddress address) {
        try {
            bind(new InetSocketAddress(address.getAddress(), 0), 1).close();
            return true;
        } catch (IOException elsewhere) {
            return false;
        }
    }

    private static ServerSocketChannel bind(InetSocketAddress address, int backlog) throws IOException {
        ServerSocketChannel channel;
        try {
            channel = ServerSocketChannel.open(
                    address.getAddress() instanceof Inet6Address
                            ? StandardProtocolFamily.INET6
                            : StandardProtocolFamily.INET);
        } catch (UnsupportedOperationException noIpv6) {
            throw new IOException(noIpv6.getMessage(), noIpv6);
        }
        try {
            channel.configureBlocking(false);
            return channel.setOption(StandardSocketOptions.SO_REUSEADDR, true).bind(address, backlog);
        } catch (IOException e) {
            channel.close();
            throw e;
        }
    }

    /** The first bound address. If port 0 was requested, the address has the port that the kernel chose. */
    public Address address() {
        return address;
    }

    public List<InetAddress> hosts() {
        return channels.stream()
                .map(channel -> channel.socket().getInetAddress())
                .toList();
    }

    /** Registers every channel for accepting, with keys that have no attachment. */
    public void register(Selector selector) throws IOException {
        for (ServerSocketChannel channel : channels) {
            channel.register(selector, SelectionKey.OP_ACCEPT);
        }
    }

    /** Returns a pending connection, or null. The addresses take turns, so a flood on one cannot starve another. */
    public @Nullable SocketChannel accept() throws IOException {
        SocketChannel accepted = null;
        for (int left = channels.size(); left > 0 && accepted == null; left--) {
            Collections.rotate(channels, 1);
            accepted = channels.getFirst().accept();
        }
        return accepted;
    }

    @Override
    public void close() throws IOException {
        closeAll(channels);
    }

    private static void closeAll(List<ServerSocketChannel> channels) throws IOException {
        for (ServerSocketChannel channel : channels) {
            channel.close();
        }
    }
}
