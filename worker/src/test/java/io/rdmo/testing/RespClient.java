package io.rdmo.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A plain RESP connection, for tests that must choose each byte and when it is sent. An answer is a {@code Long}, a
 * {@code List}, null, or a {@code String}: a bulk string with a character for each byte, or a line with its + or -.
 */
public final class RespClient implements AutoCloseable {
    private final SocketChannel socket;
    private final InputStream in;

    public RespClient(String address) {
        int colon = address.lastIndexOf(':');
        try {
            socket = SocketChannel.open(
                    address.startsWith("unix:")
                            ? UnixDomainSocketAddress.of(address.substring("unix:".length()))
                            : new InetSocketAddress(
                                    address.substring(0, colon), Integer.parseInt(address.substring(colon + 1))));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        in = new BufferedInputStream(Channels.newInputStream(socket));
    }

    /** Encodes a command whose arguments are the words of the line, and then any further values. */
    public static String command(String line, Object... more) {
        List<Object> arguments = new ArrayList<>(List.of(line.split(" ", -1)));
        arguments.addAll(List.of(more));
        StringBuilder text = new StringBuilder("*" + arguments.size() + "\r\n");
        for (Object argument : arguments) {
            String value = argument instanceof byte[] bytes ? new String(bytes, ISO_8859_1) : argument.toString();
            text.append('$').append(value.length()).append("\r\n").append(value).append("\r\n");
        }
        return text.toString();
    }

    public Object call(String line, Object... more) {
        send(command(line, more));
        return read();
    }

    /** Calls a command whose answer is a line or a bulk string. */
    public String text(String line, Object... more) {
        return String.valueOf(call(line, more));
    }

    /** Sends the commands in one write, and returns their answers. */
    public List<Object> pipeline(String... lines) {
        send(Stream.of(lines).map(RespClient::command).collect(Collectors.joining()));
        return read(lines.length);
    }

    public void send(String bytes) {
        try {
            socket.write(ByteBuffer.wrap(bytes.getBytes(ISO_8859_1)));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public List<Object> read(int count) {
        return Stream.generate(this::read).limit(count).toList();
    }

    public Object read() {
        try {
            return read(in);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Reads one answer of RESP2 or RESP3. A map is a list of its keys and values. */
    public static Object read(InputStream in) throws IOException {
        StringBuilder line = new StringBuilder();
        for (int next = in.read(); next != '\n'; next = in.read()) {
            if (next < 0) {
                throw new EOFException("the connection has ended");
            }
            line.append((char) next);
        }
        assertThat(line).endsWith("\r");
        String rest = line.substring(1, line.length() - 1);
        return switch (line.charAt(0)) {
            case '+', '-' -> line.charAt(0) + rest;
            case ':' -> Long.valueOf(rest);
            case '_' -> null;
            case '$' -> rest.equals("-1") ? null : readBulk(in, Integer.parseInt(rest));
            case '*', '%' -> {
                List<Object> elements = new ArrayList<>();
                for (int left = Integer.parseInt(rest) * (line.charAt(0) == '%' ? 2 : 1); left > 0; left--) {
                    elements.add(read(in));
                }
                yield elements;
            }
            default -> throw new AssertionError("not an answer: " + line);
        };
    }

    private static String readBulk(InputStream in, int length) throws IOException {
        byte[] bytes = in.readNBytes(length + 2);
        if (bytes.length < length + 2) {
            throw new EOFException("the connection has ended");
        }
        return new String(bytes, 0, length, ISO_8859_1);
    }

    public void endInput() throws IOException {
        socket.shutdownOutput();
    }

    /** Returns all that comes until the server ends the connection. */
    public String readToEnd() {
        ByteArrayOutputStream rest = new ByteArrayOutputStream();
        try {
            in.transferTo(rest);
        } catch (IOException reset) {
            // A reset ends the connection too.
        }
        return rest.toString(ISO_8859_1);
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
