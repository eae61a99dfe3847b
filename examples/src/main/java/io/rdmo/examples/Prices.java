package io.rdmo.examples;

import io.rdmo.Endpoint;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.Scatter;
import io.rdmo.Target;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;

/**
 * Four feeds overwrite the same rows of a price table while a reader prints it. A row's guard makes sure that its bid
 * and its ask always come from one quote.
 *
 * <pre>
 * row  u64 guard, u64 bid, u64 ask, u64 feed
 * </pre>
 */
final class Prices {
    private static final List<String> METALS = List.of("gold", "silver", "copper", "tin");
    private static final int FEEDS = 4;
    private static final int QUOTES_EACH = 100_000;
    private static final int QUOTE_BYTES = 3 * Long.BYTES;
    private static final long ROW_BYTES = Long.BYTES + QUOTE_BYTES;

    private Prices() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        Path directory = Path.of(arguments[0]);
        try (Worker _ = Worker.start(directory);
                Rdmo rdmo = Rdmo.open(directory)) {
            Target target = rdmo.target("market");
            Region table = target.create("prices", METALS.size() * ROW_BYTES);

            CompletableFuture<Void> feeds = Threads.start(FEEDS, feed -> publish(target, table, feed));
            while (!feeds.isDone()) {
                print(table);
                Thread.sleep(100);
            }
            feeds.join();
            print(table);
        }
    }

    /** Each feed has a spread of its own: one cent more than its number. */
    private static void publish(Target target, Region table, int feed) {
        Random random = new Random(feed);
        ByteBuffer quote = ByteBuffer.allocate(QUOTE_BYTES);
        Scatter update = new Scatter();
        try (Endpoint out = target.endpoint("feed-" + feed)) {
            for (int n = 0; n < QUOTES_EACH; n++) {
                long row = n % METALS.size() * ROW_BYTES;
                long bid = random.nextLong(1_000, 9_000);
                quote.clear().putLong(bid).putLong(bid + feed + 1).putLong(feed).flip();
                out.scatter(update.clear().guard(table.guard(row)).put(table, row + Long.BYTES, quote));
            }
            out.flush(Duration.ofMinutes(1));
        }
    }

    /** Takes no lock, so it never holds up a feed. */
    private static void print(Region table) {
        byte[] bytes = new byte[QUOTE_BYTES];
        for (int metal = 0; metal < METALS.size(); metal++) {
            long row = metal * ROW_BYTES;
            long version = table.guard(row).read(table, row + Long.BYTES, bytes, Duration.ofSeconds(30));
            if (version > 0) {
                ByteBuffer quote = ByteBuffer.wrap(bytes);
                IO.println("%-6s bid %d ask %d feed %d version %d"
                        .formatted(METALS.get(metal), quote.getLong(), quote.getLong(), quote.getLong(), version));
            }
        }
    }
}
