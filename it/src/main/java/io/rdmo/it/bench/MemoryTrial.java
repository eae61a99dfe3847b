package io.rdmo.it.bench;

import io.rdmo.Endpoint;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.Scatter;
import io.rdmo.Target;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/**
 * A worker's resident anonymous memory, in KiB. The main figure is that of an idle one. Each other figure takes a fresh
 * worker, and is what many of one thing add to it, divided by their number, or else its peak under a crowd.
 */
final class MemoryTrial implements Trial {
    private static final int MIB = 1 << 20;
    private static final int LARGE = 8 * MIB;
    private static final int ENDPOINTS_PER_TARGET = 512;

    /** Long enough for quiet links and engines to give back what they have grown. */
    private static final Duration SETTLING = Duration.ofSeconds(6);

    @FunctionalInterface
    private interface Maker {
        /** Returns what makes one more, by its number. */
        IntConsumer on(MeasuredWorker worker);
    }

    private final Path directory;
    private final int links;
    private final byte[] payload = new byte[LARGE];
    private final byte[] discarded = new byte[MIB];
    private final MemorySegment nativePayload = Arena.ofAuto().allocate(LARGE);
    private final Map<String, Double> figures = new HashMap<>();

    /** With 256 links, the targets and connections are at their limits too. */
    MemoryTrial(Path directory, int links) {
        this.directory = directory;
        this.links = links;
    }

    @Override
    public Map<String, Double> round(int number) throws IOException, InterruptedException {
        try (MeasuredWorker worker = new MeasuredWorker(directory)) {
            add(worker.connect().target("t"));
            Thread.sleep(SETTLING);
            figures.put(MAIN, worker.residentKib());
        }
        each("target", 4 * links, worker -> {
            Rdmo rdmo = worker.open();
            return i -> add(rdmo.target("t" + i)).close();
        });
        each("local-endpoint", 4 * links, worker -> endpoints(worker.open()));
        each("remote-endpoint", 4 * links, worker -> endpoints(worker.connect()));
        each("link", links, worker -> _ -> add(worker.connect().target("t")));
        each("exposed-region", links / 4, this::exposedRegions);
        figures.put("crowd", crowd(links, 4 * links, links / 8));
        return Map.copyOf(figures);
    }

    /** The first is made before the count starts, since it also loads classes and libraries. */
    private void each(String thing, int count, Maker maker) throws IOException, InterruptedException {
        try (MeasuredWorker worker = new MeasuredWorker(directory)) {
            IntConsumer make = maker.on(worker);
            make.accept(0);
            double heap = worker.liveHeapKib();
            double resident = worker.residentKib();
            IntStream.range(1, count).forEach(make);
            Thread.sleep(SETTLING);
            figures.put(thing, (worker.residentKib() - resident) / (count - 1));
            figures.put(thing + "-heap", (worker.liveHeapKib() - heap) / (count - 1));
        }
    }

    private static Endpoint add(Target target) {
        Endpoint out = target.endpoint();
        out.add(target.create("count", Long.BYTES), 0, 1);
        out.flush(Load.PATIENCE);
        return out;
    }

    private static IntConsumer endpoints(Rdmo rdmo) {
        return i -> add(rdmo.target("t" + i / ENDPOINTS_PER_TARGET));
    }

    /** Each is in a target of its own, whose endpoint stays open after one large write. */
    private IntConsumer exposedRegions(MeasuredWorker worker) {
        Rdmo rdmo = worker.connect();
        return i -> {
            Target target = rdmo.target("t" + i);
            Endpoint out = target.endpoint();
            out.scatter(new Scatter().put(target.expose("r", Arena.ofAuto().allocate(LARGE, Long.BYTES)), 0, payload));
            out.flush(Load.PATIENCE);
        };
    }

    /**
     * Returns the peak while that many links all send, and the other connections read a mebibyte at a time. So many of
     * the links send 8 MiB at once, copied and lent, and the others fill their own buffers with smaller batches.
     */
    double crowd(int senders, int connections, int largeSenders) throws IOException, InterruptedException {
        try (MeasuredWorker worker = new MeasuredWorker(directory)) {
            Target local = worker.open().target("t");
            local.create("data", (long) LARGE * Math.max(1, largeSenders));
            Region words = local.create("words", 2 * Long.BYTES);
            List<Callable<?>> jobs = new ArrayList<>();
            for (int i = 0; i < senders; i++) {
                Target target = worker.connect().target("t");
                jobs.add(sender(target, target.endpoint(), i < largeSenders));
            }
            // Each sender has two connections: its link's, and one that it keeps for calls.
            for (int i = 2 * senders; i < connections; i++) {
                Region data = worker.connect().target("t").region("data");
                jobs.add(Executors.callable(() -> data.read(0, discarded)));
            }
            double peak = worker.peakKib(jobs);
            if (words.counter(0) != senders || words.counter(Long.BYTES) != (long) LARGE * largeSenders) {
                throw new IOException("the crowd's requests did not all run once");
            }
            return peak;
        }
    }

    private Callable<?> sender(Target target, Endpoint out, boolean isLarge) {
        Region data = target.region("data");
        Region words = target.region("words");
        Scatter scatter = new Scatter().put(data, 0, payload, 0, isLarge ? LARGE : 500_000);
        return () -> {
            out.pipelineAtRiskOfLoss().setEnqueueTimeout(Load.PATIENCE);
            for (int left = isLarge ? 1 : 8; left > 0; left--) {
                out.scatter(scatter);
            }
            if (isLarge) {
                out.append(words.pointer(Long.BYTES, data), nativePayload);
            }
            out.add(words, 0, 1);
            out.flush(Load.PATIENCE);
            return out;
        };
    }

    @Override
    public void close() {}
}
