package io.rdmo.internal.link;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** {@code HOST:PORT}, with an IPv6 host in brackets. The host is looked up anew for each connection. */
public record Address(String host, int port) {
    private static final Pattern FORM =
            Pattern.compile("(?:\\[([0-9A-Fa-f:.]{2,45}(?:%[\\w.-]{1,32})?)]|([\\w.-]{1,253})):(\\d{1,5})");

    /** Parses {@code HOST:PORT}. Throws {@link IllegalArgumentException} if the text has another form. */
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

    /** Each address of the host, in the resolver's order. */
    public List<InetSocketAddress> resolve() throws UnknownHostException {
        try {
            return Stream.of(InetAddress.getAllByName(host))
                    .distinct()
                    .map(address -> new InetSocketAddress(address, port))
                    .toList();
        } catch (UnknownHostException e) {
            throw new UnknownHostException("no host is called " + host);
        }
    }

    @Override
    public String toString() {
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    }
}
