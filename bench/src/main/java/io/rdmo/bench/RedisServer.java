package io.rdmo.bench;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.StandardSocketOptions;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;

/** A Redis of the benchmark's own, and one connection to it. */
final class RedisServer implements AutoCloseable {
    static final String FORCED_LOG = "appendonly yes\nappendfsync always\nauto-aof-rewrite-percentage 0\n";
    static final String LOG = "appendonly yes\nauto-aof-rewrite-percentage 0\n";
    static final String NO_LOG = "appendonly no\n";

    private static final Duration BETWEEN_ATTEMPTS = Duration.ofMillis(20);

    final OutputStream out;
    final DataInputStream in;
    private final Process server;

    private RedisServer(Path directory, SocketAddress address, String configuration)
            throws IOException, InterruptedException {
        server = new ProcessBuilder("redis-server", "-")
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start();
        try {
            try (OutputStream settings = server.getOutputStream()) {
                settings.write(("save \"\"\n" + configuration).getBytes(US_ASCII));
            }
            SocketChannel socket = connect(address);
            if (address instanceof InetSocketAddress) {
                socket.setOption(StandardSocketOptions.TCP_NODELAY, true);
            }
            out = new BufferedOutputStream(Channels.newOutputStream(socket), 1 << 16);
            in = new DataInputStream(new BufferedInputStream(Channels.newInputStream(socket), 1 << 16));
        } catch (IOException | InterruptedException e) {
            server.destroyForcibly();
            throw e;
        }
    }

    static RedisServer overUnixSocket(Path directory, String log) throws IOException, InterruptedException {
        SocketAddress address = UnixDomainSocketAddress.of(directory.resolve("socket"));
        return new RedisServer(directory, address, "port 0\nunixsocket socket\n" + log);
    }

    /** On loopback, with no log. */
    static RedisServer overTcp(Path directory) throws IOException, InterruptedException {
        return overTcp(directory, Programs.freePort(), NO_LOG);
    }

    static RedisServer overTcp(Path directory, int port, String log) throws IOException, InterruptedException {
        return new RedisServer(
                directory, Programs.onLoopback(port), "bind " + Programs.LOOPBACK + "\nport " + port + "\n" + log);
    }

    private SocketChannel connect(SocketAddress socket) throws IOException, InterruptedException {
        for (long start = System.nanoTime(); ; Thread.sleep(BETWEEN_ATTEMPTS)) {
            try {
                return SocketChannel.open(socket);
            } catch (IOException e) {
                if (!server.isAlive() || System.nanoTime() - start > Load.PATIENCE.toNanos()) {
                    throw new IOException("redis-server does not listen at " + socket, e);
                }
            }
        }
    }

    /** Sends a command whose words are separated by spaces, after whatever is buffered. */
    void send(String command) throws IOException {
        out.write((command + "\r\n").getBytes(US_ASCII));
        out.flush();
    }

    /** Reads a line that is that mark and a number. */
    long readNumber(char mark) throws IOException {
        if (in.readByte() != mark) {
            throw new IOException("redis-server answered with an error");
        }
        long number = 0;
        for (int digit = in.readByte(); digit != '\r'; digit = in.readByte()) {
            number = number * 10 + digit - '0';
        }
        in.skipNBytes(1);
        return number;
    }

    @Override
    public void close() throws IOException {
        try (in) {
            server.destroyForcibly().onExit().join();
        }
    }
}
