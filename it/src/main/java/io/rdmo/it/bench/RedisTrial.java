package io.rdmo.it.bench;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.rdmo.internal.store.Disk;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.foreign.MemorySegment;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** APPEND to a Redis on loopback from one client with a pipeline of 256. It forces its log before each answer, or has none. */
record RedisTrial(Path directory, int recordBytes, int count, boolean logs) implements Trial {
    static final int PIPELINE = 256;

    @Override
    public Map<String, Double> round(int number) throws IOException, InterruptedException {
        Payloads payloads = new Payloads(recordBytes, number);
        int port = Programs.freePort();
        Path files = Files.createDirectory(directory.resolve("redis-" + number));
        Process server = new ProcessBuilder("redis-server", "-")
                .directory(files.toFile())
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start();
        try {
            try (OutputStream settings = server.getOutputStream()) {
                settings.write("""
                        bind %s
                        port %d
                        save ""
                        appendonly %s
                        appendfsync always
                        auto-aof-rewrite-percentage 0
                        """.formatted(Programs.LOOPBACK, port, logs ? "yes" : "no")
                        .getBytes(US_ASCII));
            }
            try (Socket socket = connect(port)) {
                socket.setTcpNoDelay(true);
                OutputStream out = new BufferedOutputStream(socket.getOutputStream(), 1 << 16);
                DataInputStream in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
                long start = System.nanoTime();
                for (int first = 0; first < count; first += PIPELINE) {
                    append(payloads, first, Math.min(count, first + PIPELINE), out, in);
                }
                double rate = Trial.rate(count, start);
                check(payloads, out, in);
                return Map.of(MAIN, rate);
            }
        } finally {
            server.destroyForcibly().waitFor();
            Disk.deleteTree(files);
        }
    }

    private static Socket connect(int port) throws IOException, InterruptedException {
        for (int attempt = 1; ; attempt++) {
            Thread.sleep(100);
            try {
                return new Socket(InetAddress.ofLiteral(Programs.LOOPBACK), port);
            } catch (ConnectException e) {
                if (attempt == Programs.CONNECT_ATTEMPTS) {
                    throw e;
                }
            }
        }
    }

    private void append(Payloads payloads, int first, int end, OutputStream out, DataInputStream in)
            throws IOException {
        byte[] command = ("*3\r\n$6\r\nAPPEND\r\n$3\r\nlog\r\n$" + recordBytes + "\r\n").getBytes(US_ASCII);
        for (int record = first; record < end; record++) {
            out.write(command);
            out.write(payloads.pool, payloads.start(record), recordBytes);
            out.write(command, command.length - 2, 2);
        }
        out.flush();
        for (int record = first; record < end; record++) {
            readNumber(in, ':');
        }
    }

    private void check(Payloads payloads, OutputStream out, DataInputStream in) throws IOException {
        out.write("GET log\r\n".getBytes(US_ASCII));
        out.flush();
        byte[] log = new byte[readNumber(in, '$')];
        in.readFully(log);
        if (log.length != count * recordBytes) {
            throw new IllegalStateException("the log has " + log.length + " bytes after " + count + " appends");
        }
        payloads.checkInOrder(count, MemorySegment.ofArray(log));
    }

    /** Reads a line that is that mark and a number. */
    private static int readNumber(DataInputStream in, char mark) throws IOException {
        if (in.readByte() != mark) {
            throw new IOException("redis-server answered with an error");
        }
        int number = 0;
        for (int digit = in.readByte(); digit != '\r'; digit = in.readByte()) {
            number = number * 10 + digit - '0';
        }
        in.skipNBytes(1);
        return number;
    }

    @Override
    public void close() {}
}
