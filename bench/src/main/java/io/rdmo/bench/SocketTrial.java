package io.rdmo.bench;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * A Java socket's own speed on loopback, into the mapped memory of another process. That process answers with one byte:
 * to the whole of a stream, or else to each record. Round trips are timed both blocking and spinning, and the faster
 * count.
 */
final class SocketTrial implements Trial {
    private final Case measured;
    private final Laps laps;
    private final BareSocket socket;
    private final Child other;
    private final ByteBuffer answer = ByteBuffer.allocateDirect(1);
    private final Latencies latencies = new Latencies(Latencies.Pace.BACK_TO_BACK);

    SocketTrial(Case measured, Path directory, long bytes, boolean isTls) throws IOException {
        this.measured = measured;
        laps = laps(measured, bytes);
        try (ServerSocketChannel listener = ServerSocketChannel.open().bind(Programs.onLoopback(0))) {
            int port = listener.socket().getLocalPort();
            other = new Child(Far.class, List.of(), directory, measured.name(), bytes, port, isTls);
            socket = isTls ? new BareTlsSocket(listener.accept(), true) : new BareSocket(listener.accept());
        }
    }

    /** Of round trips, the first lap blocks and the second spins. */
    private static Laps laps(Case measured, long bytes) {
        return measured.isRate() ? Laps.over(bytes, measured.recordBytes) : new Laps(2, Roundtrips.overNetwork(bytes));
    }

    @Override
    public Map<String, Double> round(int number) throws IOException {
        Payloads payloads = new Payloads(measured.recordBytes, number);
        ByteBuffer pool = socket.source(payloads.pool);
        other.begin(number);
        socket.prepare();
        socket.receive(answer.clear());
        Map<String, Double> figures = measured.isRate() ? stream(payloads, pool) : roundtrips(payloads, pool);
        other.answer();
        return figures;
    }

    private Map<String, Double> stream(Payloads payloads, ByteBuffer pool) throws IOException {
        long start = System.nanoTime();
        for (int record = 0; record < laps.total(); record++) {
            send(payloads, pool, record);
        }
        socket.receive(answer.clear());
        return Map.of(MAIN, Trial.rate(laps.total(), start));
    }

    private Map<String, Double> roundtrips(Payloads payloads, ByteBuffer pool) throws IOException {
        Map<String, Double> blocking = latencies.measure(laps.records(), record -> ping(payloads, pool, record));
        socket.setSpinning(true);
        Map<String, Double> spinning =
                latencies.measure(laps.records(), record -> ping(payloads, pool, laps.startOfLast() + record));
        socket.setSpinning(false);
        double blockingNanos = Objects.requireNonNull(blocking.get(MAIN));
        double spinningNanos = Objects.requireNonNull(spinning.get(MAIN));
        Map<String, Double> figures = new HashMap<>(blockingNanos < spinningNanos ? blocking : spinning);
        figures.put("p50_blocking", blockingNanos);
        figures.put("p50_spinning", spinningNanos);
        return figures;
    }

    private void ping(Payloads payloads, ByteBuffer pool, int record) {
        try {
            send(payloads, pool, record);
            socket.receive(answer.clear());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void send(Payloads payloads, ByteBuffer pool, int record) throws IOException {
        int start = payloads.start(record);
        socket.send(pool.limit(start + payloads.size).position(start));
    }

    @Override
    public void close() throws IOException {
        try (other) {
            socket.close();
        }
    }

    /** The other process. It says that it is ready, receives straight into its memory, and then checks that. */
    record Far(BareSocket socket, Case measured, Laps laps, MemorySegment memory, ByteBuffer answer) implements Trial {
        public static void main(String[] arguments) throws IOException, InterruptedException {
            Case measured = Case.valueOf(arguments[1]);
            Laps laps = SocketTrial.laps(measured, Long.parseLong(arguments[2]));
            MemorySegment memory =
                    MappedFile.touched(Path.of(arguments[0], "memory"), (long) laps.records() * measured.recordBytes);
            SocketChannel channel = SocketChannel.open(Programs.onLoopback(Integer.parseInt(arguments[3])));
            BareSocket socket =
                    Boolean.parseBoolean(arguments[4]) ? new BareTlsSocket(channel, false) : new BareSocket(channel);
            Child.serve(new Far(socket, measured, laps, memory, ByteBuffer.allocateDirect(1)));
        }

        @Override
        public Map<String, Double> round(int number) throws IOException {
            ByteBuffer into = memory.asByteBuffer();
            socket.prepare();
            socket.send(answer.clear());
            if (measured.isRate()) {
                for (int lap = 0; lap < laps.count(); lap++) {
                    socket.receive(into.clear());
                }
                socket.send(answer.clear());
            } else {
                answerEach(into);
                socket.setSpinning(true);
                answerEach(into);
                socket.setSpinning(false);
            }
            laps.check(new Payloads(measured.recordBytes, number), memory);
            return Map.of();
        }

        private void answerEach(ByteBuffer into) throws IOException {
            into.clear();
            for (int record = 1; record <= laps.records(); record++) {
                socket.receive(into.limit(record * measured.recordBytes));
                socket.send(answer.clear());
            }
        }

        @Override
        public void close() throws IOException {
            socket.close();
        }
    }
}
