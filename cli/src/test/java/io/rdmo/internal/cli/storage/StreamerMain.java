package io.rdmo.internal.cli.storage;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.Scatter;
import io.rdmo.Target;
import java.nio.file.Path;
import java.util.Arrays;

/** Streams numbered batches until it is killed. Each adds 1 to a counter, and carries a block that is its number. */
public final class StreamerMain {
    static final int BLOCK_BYTES = 256 << 10;

    private StreamerMain() {}

    static void send(Target target, Endpoint out, int batches) {
        Region tails = target.region("tails");
        Region log = target.region("log");
        byte[] block = new byte[BLOCK_BYTES];
        Scatter scatter = new Scatter();
        long last = out.checkpoint().orElse(0) + batches;
        try (Batch batch = out.batch()) {
            for (long number = last - batches + 1; number <= last; number++) {
                Arrays.fill(block, (byte) number);
                batch.add(tails, 8, 1);
                batch.scatter(scatter.clear().put(log, 0, block));
                batch.checkpoint(number);
                batch.commit();
            }
        }
    }

    public static void main(String[] arguments) {
        try (Rdmo rdmo = Rdmo.open(Path.of(arguments[0]))) {
            Target target = rdmo.target("default");
            send(target, target.endpoint("sensor"), Integer.MAX_VALUE);
        }
    }
}
