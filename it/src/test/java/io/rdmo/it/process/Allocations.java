package io.rdmo.it.process;

import com.sun.management.ThreadMXBean;
import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.Guard;
import io.rdmo.Pointer;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.Scatter;
import io.rdmo.Target;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.IntConsumer;

/**
 * Prints, for each kind of request, the bytes that the client's thread and the engine's allocate for one. Each kind
 * runs until a window of it is clean, so the result does not depend on when the JIT compiles or a file rolls.
 */
final class Allocations {
    static final int KINDS = 11;

    /** No object is smaller than 16 bytes. */
    static final double NEGLIGIBLE = 0.01;

    private static final int WINDOW = 2048;
    private static final int MOST_WINDOWS = 100;
    private static final Duration TIMEOUT = Duration.ofMinutes(1);
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    private Allocations() {}

    public static void main(String[] arguments) throws IOException {
        Path directory = Path.of(arguments[0]);
        try (Worker _ = Worker.start(directory);
                Rdmo rdmo = Rdmo.open(directory)) {
            Target target = rdmo.target("collector");
            Pointer tail = Records.tail(target);
            Region table = target.create("table", 1 << 20);
            Region ring = target.createRing("events", 64 << 20);
            Guard guard = table.guard(table.size() - Long.BYTES);
            Endpoint out = target.endpoint("sensor");
            byte[] array = new byte[16];
            ByteBuffer buffer = ByteBuffer.allocateDirect(16);
            MemorySegment segment = Arena.ofAuto().allocate(16);
            Scatter scatter = new Scatter();

            measure("append", out, _ -> out.append(tail, array));
            measure("append of a buffer", out, _ -> out.append(tail, buffer));
            measure("fenced append of a segment", out, _ -> out.fence().append(tail, segment));
            measure("batch", out, i -> {
                try (Batch batch = out.batch()) {
                    batch.append(tail, array);
                    batch.checkpoint(i);
                    batch.commit();
                }
            });
            measure(
                    "scatter",
                    out,
                    i -> out.scatter(scatter.clear()
                            .put(table, 256L * i, array)
                            .put(table, 256L * i + 64, buffer)
                            .put(table, 256L * i + 128, segment)));
            measure("push", out, _ -> out.push(ring, array));
            measure("push of a buffer", out, _ -> out.push(ring, buffer));
            measure("push of a segment", out, _ -> out.push(ring, segment));
            measure("add", out, i -> out.add(table, 8L * i, 1));
            measure(
                    "guarded scatter",
                    out,
                    i -> out.scatter(scatter.clear().guard(guard).put(table, 256L * i, array)));
            measure("append and flush", out, _ -> {
                out.append(tail, array);
                out.flush(TIMEOUT);
            });
        }
    }

    private static void measure(String kind, Endpoint out, IntConsumer request) {
        long engine = Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().equals("rdmo-engine-0"))
                .findFirst()
                .orElseThrow()
                .threadId();
        long clientBytes;
        long engineBytes;
        int windows = 0;
        do {
            engineBytes = -THREADS.getThreadAllocatedBytes(engine);
            clientBytes = -THREADS.getCurrentThreadAllocatedBytes();
            for (int i = 0; i < WINDOW; i++) {
                request.accept(i);
            }
            out.flush(TIMEOUT);
            clientBytes += THREADS.getCurrentThreadAllocatedBytes();
            engineBytes += THREADS.getThreadAllocatedBytes(engine);
        } while (++windows < MOST_WINDOWS && clientBytes + engineBytes >= NEGLIGIBLE * WINDOW);
        IO.println((double) (clientBytes + engineBytes) / WINDOW + " bytes for each " + kind + " (client " + clientBytes
                + ", engine " + engineBytes + ", in window " + windows + ")");
    }
}
