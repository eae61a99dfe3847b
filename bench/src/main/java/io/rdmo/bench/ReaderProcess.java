package io.rdmo.bench;

import org.jspecify.annotations.Nullable;
import io.rdmo.Region;
import io.rdmo.Rdmo;
import io.rdmo.RingReader;
import io.rdmo.internal.memory.Layouts;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** A ring's reader. Each round it reads every byte of that many records into a digest, and releases each. */
final class ReaderProcess implements Trial {
    static final String RING = "ring";
    private static final String DIGEST = "digest";
    private static final int RECORD_BYTES = 64;

    private final Rdmo rdmo;
    private final RingReader reader;
    private final int count;

    ReaderProcess(Path directory, int count) {
        this(directory, count, null);
    }

    private ReaderProcess(Path directory, int count, @Nullable String name) {
        rdmo = Rdmo.open(directory);
        Region ring = rdmo.target("bench").region(RING);
        reader = name == null ? ring.reader() : ring.reader(name);
        this.count = count;
    }

    static Child start(Path directory, int count) throws IOException {
        return new Child(ReaderProcess.class, List.of(), directory, count);
    }

    static Child startNamed(Path directory, int count, String name) throws IOException {
        return new Child(ReaderProcess.class, List.of(), directory, count, name);
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        String name = arguments.length > 2 ? arguments[2] : null;
        Child.serve(new ReaderProcess(Path.of(arguments[0]), Integer.parseInt(arguments[1]), name));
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
