package io.rdmo.examples;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.Pointer;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.Target;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.LongStream;

/**
 * Eight mappers shuffle a million sales into 4,096 partitions by customer, with no lock and no round trip. Each
 * partition is then reduced where it lies.
 */
final class Shuffle {
    private static final int MAPPERS = 8;
    private static final int SALES_EACH = 125_000;
    private static final int SALES_A_BATCH = 5_000;
    private static final int PARTITIONS = 4096;
    private static final long PARTITION_BYTES = 4096;

    record Sale(int customer, int cents) {
        /** Stands in for reading a mapper's input. */
        static Sale of(int mapper, long index) {
            SplittableRandom random = new SplittableRandom(index * MAPPERS + mapper);
            return new Sale(random.nextInt(100_000), random.nextInt(1, 10_000));
        }
    }

    private Shuffle() {}

    public static void main(String[] arguments) throws IOException {
        Path directory = Path.of(arguments[0]);
        try (Worker _ = Worker.start(directory);
                Rdmo rdmo = Rdmo.open(directory)) {
            Target target = rdmo.target("shuffle");
            List<Pointer> partitions = partitions(target);

            Threads.start(MAPPERS, mapper -> map(target, mapper, partitions)).join();

            Map.Entry<Integer, Long> best = partitions.stream()
                    .flatMap(partition -> reduce(partition).entrySet().stream())
                    .max(Map.Entry.comparingByValue())
                    .orElseThrow();
            IO.println("customer %d spent the most: %d cents".formatted(best.getKey(), best.getValue()));
        }
    }

    /** A partition is a slice of one region, with its pointer in another. */
    static List<Pointer> partitions(Target target) {
        Region tails = target.create("tails", PARTITIONS * Long.BYTES);
        Region sales = target.create("sales", PARTITIONS * PARTITION_BYTES);
        return LongStream.range(0, PARTITIONS)
                .mapToObj(n -> tails.pointer(n * Long.BYTES, sales).slice(n * PARTITION_BYTES, PARTITION_BYTES))
                .toList();
    }

    /** A mapper that is run again goes on from its checkpoint. Its flush throws if a partition overflowed. */
    private static void map(Target target, int mapper, List<Pointer> partitions) {
        ByteBuffer record = ByteBuffer.allocate(2 * Integer.BYTES);
        try (Endpoint out = target.endpoint("mapper-" + mapper);
                Batch batch = out.batch()) {
            for (long index = out.checkpoint().orElse(0); index < SALES_EACH; index++) {
                Sale sale = Sale.of(mapper, index);
                record.clear().putInt(sale.customer).putInt(sale.cents).flip();
                batch.append(partitions.get(sale.customer % PARTITIONS), record);
                batch.checkpoint(index + 1);
                if (batch.size() == SALES_A_BATCH) {
                    batch.commit();
                }
            }
            batch.flush(Duration.ofMinutes(1));
        }
    }

    private static Map<Integer, Long> reduce(Pointer partition) {
        Map<Integer, Long> centsByCustomer = new HashMap<>();
        ByteBuffer records = partition.bytes().asByteBuffer();
        while (records.hasRemaining()) {
            centsByCustomer.merge(records.getInt(), (long) records.getInt(), Long::sum);
        }
        return centsByCustomer;
    }
}
