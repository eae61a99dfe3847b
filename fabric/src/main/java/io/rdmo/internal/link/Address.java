package io.rdmo.internal.link;

import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.net.UnknownHostException;
import java.nio.channels.ServerSocketChannel;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** {@code HOST:PORT}, with an IPv6 host in brackets. The host is looked up anew for each connection. */
public record Address(String host, int port) {
    private static final Pattern FORM =
            Pattern.compile("(?:\\[([0-9A-Fa-f:.]{2,45}(?:%[\\w.-]{1,32})?)]|([\\w.-]{1,253})):(\\d{1,5})");

    /** Throws {@link IllegalArgumentException} if the text is not one. */
    public static Address parse(String text) {
        Matcher form = FORM.matcher(text);
        if (!form.matches() || Integer.parseInt(form.group(3)) > 65_535) {
            throw new IllegalArgumentException("\"" + Message.printable(text, 80)
                    + "\" is not an address: write HOST:PORT, such as 10.0.0.5:7300 or [::1]:7300");
        }
        return new Address(form.group(1) != null ? form.group(1) : form.group(2), Integer.parseInt(form.group(3)));
    }

    public static Address of(InetSocketAddress socket) {
        return new Address(socket.getAddress().getHostAddress(), socket.getPort());
    }

    InetSocketAddress resolve() throws UnknownHostException {
        InetSocketAddress socket = new InetSocketAddress(host, port);
        if (socket.isUnresolved()) {
            throw new UnknownHostException("no host is called " + host);
        }
        return socket;
    }

    /** Opens a port there, with room for that many connections that wait to be accepted. */
    public ServerSocketChannel listen(int backlog) throws IOException {
        return listen(resolve(), backlog);
    }

    ServerSocketChannel listen(InetSocketAddress socket, int backlog) throws IOException {
        ServerSocketChannel port = ServerSocketChannel.open(
                socket.getAddress() instanceof Inet6Address
                        ? StandardProtocolFamily.INET6
                        : StandardProtocolFamily.INET);
        try {
            return port.setOption(StandardSocketOptions.SO_REUSEADDR, true).bind(socket, backlog);
        } catch (IOException e) {
            port.close();
            throw new IOException("cannot listen on " + this + ": " + e.getMessage(), e);
        }
    }

    @Override
    public String toString() {
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    }
}
