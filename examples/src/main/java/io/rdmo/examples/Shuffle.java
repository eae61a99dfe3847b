package io.rdmo.examples;

import io.rdmo.Endpoint;
import io.rdmo.Rdmo;
import io.rdmo.Target;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentHashMap;
import java.util.zip.CRC32C;

/**
 * Eight mappers shuffle reviews into 16 partitions by product, and each partition is then reduced. A few products have
 * most of the reviews, and two mappers die and are run again. {@link MapOutputs} is the part that uses rdmo.
 */
final class Shuffle {
    static final int MAPPERS = 8;
    static final int REVIEWS_EACH = 25_000;
    static final int PARTITIONS = 16;
    private static final int DIES_MIDWAY = 3;
    private static final int DIES_AFTER_COMMIT = 5;

    record Review(int product, ByteBuffer text) {
        /** Stands in for reading a mapper's input. The first review is longer than any one request may be. */
        static Review of(int mapper, int index) {
            SplittableRandom random = new SplittableRandom((long) index * MAPPERS + mapper);
            int product = (int) Math.pow(10_000, Math.pow(random.nextDouble(), 2));
            byte[] text = new byte[mapper + index == 0 ? 9 << 20 : (int) Math.pow(1_000, random.nextDouble()) - 1];
            random.nextBytes(text);
            return new Review(product, ByteBuffer.wrap(text));
        }

        static Review read(ByteBuffer records) {
            int product = records.getInt();
            byte[] text = new byte[records.getInt()];
            records.get(text);
            return new Review(product, ByteBuffer.wrap(text));
        }

        byte[] record() {
            return ByteBuffer.allocate(2 * Integer.BYTES + text.remaining())
                    .putInt(product)
                    .putInt(text.remaining())
                    .put(text.duplicate())
                    .array();
        }

        void addTo(Map<Integer, Total> totals) {
            CRC32C checksum = new CRC32C();
            checksum.update(text.duplicate());
            totals.merge(product, new Total(1, checksum.getValue()), Total::plus);
        }
    }

    record Total(long reviews, long checksums) {
        Total plus(Total other) {
            return new Total(reviews + other.reviews, checksums + other.checksums);
        }
    }

    private Shuffle() {}

    public static void main(String[] arguments) throws IOException {
        Path directory = Path.of(arguments[0]);
        try (Worker _ = Worker.start(directory);
                Rdmo rdmo = Rdmo.open(directory)) {
            Target target = rdmo.target("shuffle");
            MapOutputs outputs = new MapOutputs(target, MAPPERS);
            Threads.start(MAPPERS, mapper -> schedule(target, outputs, mapper)).join();

            Map<Integer, Total> totals = new ConcurrentHashMap<>();
            Threads.start(PARTITIONS, partition -> reduce(outputs, partition, totals))
                    .join();

            if (!totals.equals(expected())) {
                throw new IllegalStateException("the totals differ from the input");
            }
            var top = Collections.max(totals.entrySet(), Comparator.comparingLong(entry -> entry.getValue().reviews));
            IO.println("each of %d reviews was counted once; product %d has %d"
                    .formatted(MAPPERS * REVIEWS_EACH, top.getKey(), top.getValue().reviews));
        }
    }

    /** Runs the mapper until an attempt reports back. A scheduler cannot know how far a silent attempt got. */
    private static void schedule(Target target, MapOutputs outputs, int mapper) {
        boolean isDone = outputs.isCommitted(mapper);
        for (int attempt = 1; !isDone; attempt++) {
            try (Endpoint out = target.endpoint("mapper-" + mapper + "." + attempt)) {
                isDone = map(outputs.attempt(out, mapper), mapper, attempt == 1);
            }
            if (!isDone) {
                IO.println("mapper " + mapper + " died, and is run again");
            }
        }
    }

    /** Returns false in place of dying, and cleans nothing up. */
    private static boolean map(MapOutputs.Attempt output, int mapper, boolean mayDie) {
        for (int index = 0; index < REVIEWS_EACH; index++) {
            if (mayDie && mapper == DIES_MIDWAY && index == REVIEWS_EACH / 2) {
                return false;
            }
            Review review = Review.of(mapper, index);
            output.write(review.product % PARTITIONS, review.record());
        }
        if (!output.commit()) {
            IO.println("mapper " + mapper + " had committed already, so this attempt does not count");
        }
        return !(mayDie && mapper == DIES_AFTER_COMMIT);
    }

    private static void reduce(MapOutputs outputs, int partition, Map<Integer, Total> totals) {
        for (int mapper = 0; mapper < MAPPERS; mapper++) {
            for (ByteBuffer records = outputs.read(mapper, partition); records.hasRemaining(); ) {
                Review.read(records).addTo(totals);
            }
        }
    }

    /** The totals with no shuffle. */
    private static Map<Integer, Total> expected() {
        Map<Integer, Total> totals = new HashMap<>();
        for (int n = 0; n < MAPPERS * REVIEWS_EACH; n++) {
            Review.of(n % MAPPERS, n / MAPPERS).addTo(totals);
        }
        return totals;
    }
}
