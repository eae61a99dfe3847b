package io.rdmo.bench;

import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.RingReader;
import io.rdmo.internal.memory.Layouts;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** A ring's reader. Each round it reads every byte of that many records into a digest, and releases each. */
final class ReaderProcess implements Trial {
    static final String RING = "ring";
    private static final String UNNAMED = "";
    private static final String DIGEST = "digest";
    private static final int RECORD_BYTES = 64;

    private final Rdmo rdmo;
    private final RingReader reader;
    private final int count;

    ReaderProcess(Path directory, int count) {
        this(Rdmo.open(directory), count, UNNAMED);
    }

    private ReaderProcess(Rdmo rdmo, int count, String name) {
        this.rdmo = rdmo;
        Region ring = rdmo.target("bench").region(RING);
        reader = name.equals(UNNAMED) ? ring.reader() : ring.reader(name);
        this.count = count;
    }

    static Child start(Path directory, int count) throws IOException {
        return startNamed(directory, count, UNNAMED);
    }

    static Child startNamed(Path directory, int count, String name) throws IOException {
        return new Child(ReaderProcess.class, List.of(), directory, count, name, WorkerProcess.NONE);
    }

    /** Starts a reader that takes the records from the socket of the worker at that address. */
    static Child startRemote(Path directory, int count, String worker) throws IOException {
        return new Child(ReaderProcess.class, List.of(), directory, count, UNNAMED, worker);
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        Path directory = Path.of(arguments[0]);
        boolean isRemote = !arguments[3].equals(WorkerProcess.NONE);
        Rdmo rdmo = isRemote ? Rdmo.connect(arguments[3], Route.SOCKET.options(directory)) : Rdmo.open(directory);
        ReaderProcess reader = new ReaderProcess(rdmo, Integer.parseInt(arguments[1]), arguments[2]);
        if (isRemote && Files.readString(Path.of("/proc/self/maps")).contains(directory.toRealPath() + "/")) {
            throw new IllegalStateException("the remote reader has mapped the ring, so it would not use the socket");
        }
        Child.serve(reader);
    }

    @Override
    public Map<String, Double> round(int number) {
        long digest = 0;
        for (int record = 0; record < count; record++) {
            digest = consume(digest);
        }
        return Map.of(DIGEST, figure(digest));
    }

    private long consume(long digest) {
        if (!reader.next(Load.PATIENCE)) {
            throw new IllegalStateException("a record never came");
        }
        MemorySegment payload = reader.payload();
        long next = fold(digest + payload.byteSize(), payload, 0);
        reader.release();
        return next;
    }

    private static long fold(long digest, MemorySegment bytes, long start) {
        long sum = 0;
        for (int i = 0; i < RECORD_BYTES; i += Long.BYTES) {
            sum = Long.rotateLeft(sum, 7) + bytes.get(Layouts.I64, start + i);
        }
        return Long.rotateLeft((digest ^ sum) * 0x9E3779B97F4A7C15L, 29);
    }

    /** As many of its bits as a figure holds exactly. */
    private static double figure(long digest) {
        return (double) (digest >>> 11);
    }

    /** Throws unless a round's figures are those of the first so many payloads. */
    static void check(Map<String, Double> figures, Payloads payloads, int count) {
        MemorySegment pool = MemorySegment.ofArray(payloads.pool);
        long digest = 0;
        for (int record = 0; record < count; record++) {
            digest = fold(digest + payloads.size, pool, payloads.start(record));
        }
        if (!figures.equals(Map.of(DIGEST, figure(digest)))) {
            throw new IllegalStateException("the ring's reader did not see what was pushed");
        }
    }

    @Override
    public void close() {
        rdmo.close();
    }
}
