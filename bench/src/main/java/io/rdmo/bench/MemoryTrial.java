package io.rdmo.bench;

import com.sun.management.UnixOperatingSystemMXBean;
import io.rdmo.Endpoint;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.Scatter;
import io.rdmo.Target;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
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
import java.util.stream.Stream;

/**
 * A worker's resident anonymous memory, in KiB. The main figure is that of an idle one. Each other figure takes a fresh
 * worker, and is what many of one thing add to it, divided by their number, or else its peak under a crowd.
 */
final class MemoryTrial implements Trial {
    static final String CROWD = "crowd";

    private static final int MIB = 1 << 20;
    private static final int LARGE = 8 * MIB;
    private static final int WITHIN_A_LINKS_BUFFER = 500_000;
    private static final int ENDPOINTS_PER_TARGET = 512;
    private static final int ENDPOINTS_PER_LINK = 16;
    private static final int MAX_IDLE_CLIENTS = 2000;

    // The worker's descriptors. Those of a link include its share of the crowd's connections.
    private static final int SPARE_DESCRIPTORS = 1000;
    private static final int DESCRIPTORS_PER_LINK = 24;
    private static final int DESCRIPTORS_PER_ENDPOINT = 4;

    /** The fewest that can have all of a directory's endpoints. */
    private static final int CROWDED_TARGETS = 4;

    /** Long enough for quiet links and engines to give back what they have grown. */
    private static final Duration SETTLING = Duration.ofSeconds(6);

    @FunctionalInterface
    private interface Maker {
        /** Returns what makes one more, by its number. */
        IntConsumer on(MeasuredWorker worker);
    }

    private final Path directory;
    private final Route route;
    private final int links;
    private final byte[] payload = new byte[LARGE];
    private final byte[] discarded = new byte[MIB];
    private final MemorySegment nativePayload = Arena.ofAuto().allocate(LARGE);
    private final Map<String, Double> figures = new HashMap<>();

    /** With 256 links, the targets and endpoints are at their limits, and there are 2,000 idle clients. */
    MemoryTrial(Path directory, Route route, int links) {
        this.directory = directory;
        this.route = route;
        this.links = links;
    }

    @Override
    public Map<String, Double> round(int number) throws IOException, InterruptedException {
        try (MeasuredWorker worker = new MeasuredWorker(directory, route)) {
            add(worker.connect().target("t"));
            Thread.sleep(SETTLING);
            figures.put(MAIN, worker.residentKib());
        }
        if (route == Route.FABRIC) {
            each("link", route, links, MemoryTrial::idleClients);
        } else {
            each("target", route, 4 * links, worker -> {
                Rdmo rdmo = worker.open();
                return i -> add(rdmo.target("t" + i)).close();
            });
            each("local-endpoint", route, ENDPOINTS_PER_LINK * links, worker -> endpoints(worker.open()));
            each("remote-endpoint", route, ENDPOINTS_PER_LINK * links, worker -> endpoints(worker.connect()));
            int clients = Math.min(MAX_IDLE_CLIENTS, 8 * links);
            each("socket-client", Route.SOCKET, clients, MemoryTrial::idleClients);
            each("tls-client", Route.TLS, clients, MemoryTrial::idleClients);
        }
        each("exposed-region", route, links / 4, this::exposedRegions);
        figures.putAll(crowd(links, endpointsPerCrowdedLink(), 4 * links, links / 8));
        return Map.copyOf(figures);
    }

    /** All that a link may have, unless the worker would then run out of descriptors. */
    private int endpointsPerCrowdedLink() {
        long limit =
                ((UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean()).getMaxFileDescriptorCount();
        long perLink = (limit - SPARE_DESCRIPTORS) / links - DESCRIPTORS_PER_LINK;
        return Math.clamp(perLink / DESCRIPTORS_PER_ENDPOINT, 1, ENDPOINTS_PER_LINK);
    }

    /** The first is made before the count starts, since it also loads classes and libraries. */
    private void each(String thing, Route over, int count, Maker maker) throws IOException, InterruptedException {
        try (MeasuredWorker worker = new MeasuredWorker(directory, over)) {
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
        Region count = target.create("count", Long.BYTES);
        long before = count.counter(0);
        out.add(count, 0, 1);
        out.flush(Load.PATIENCE);
        if (count.counter(0) != before + 1) {
            throw new IllegalStateException("an add to " + count + " did not run once");
        }
        return out;
    }

    /** Each has connections of its own, and an endpoint that stays open after one request. */
    private static IntConsumer idleClients(MeasuredWorker worker) {
        return i -> add(worker.connect().target("t" + i / ENDPOINTS_PER_TARGET));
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
     * Returns the peak while that many links all send through each of their endpoints, and the other connections read a
     * mebibyte at a time. So many of the links also send 8 MiB at once, copied and lent.
     */
    Map<String, Double> crowd(int senders, int endpointsPerLink, int connections, int largeSenders)
            throws IOException, InterruptedException {
        try (MeasuredWorker worker = new MeasuredWorker(directory, route)) {
            Rdmo local = worker.open();
            List<Region> words = new ArrayList<>();
            for (int i = 0; i < CROWDED_TARGETS; i++) {
                Target target = local.target("t" + i);
                target.create("data", (long) LARGE * Math.max(1, Math.ceilDiv(largeSenders, CROWDED_TARGETS)));
                words.add(target.create("words", 2 * Long.BYTES));
            }
            List<Callable<?>> jobs = new ArrayList<>();
            for (int i = 0; i < senders; i++) {
                jobs.add(
                        sender(worker.connect().target("t" + i % CROWDED_TARGETS), endpointsPerLink, i < largeSenders));
            }
            // Each sender has two connections: its link's, and one that it keeps for calls.
            for (int i = 2 * senders; i < connections; i++) {
                Region data = worker.connect().target("t0").region("data");
                jobs.add(Executors.callable(() -> data.read(0, discarded)));
            }
            double peak = worker.peakKib(jobs);
            if (sum(words, 0) != (long) senders * endpointsPerLink
                    || sum(words, Long.BYTES) != (long) LARGE * largeSenders) {
                throw new IOException("the crowd's requests did not all run once");
            }
            return Map.of(
                    CROWD,
                    peak,
                    CROWD + "-heap",
                    worker.liveHeapKib(),
                    CROWD + "-endpoints",
                    (double) senders * endpointsPerLink);
        }
    }

    private static long sum(List<Region> regions, long offset) {
        return regions.stream().mapToLong(region -> region.counter(offset)).sum();
    }

    private Callable<?> sender(Target target, int endpointCount, boolean isLarge) {
        Region data = target.region("data");
        Region words = target.region("words");
        List<Endpoint> endpoints =
                Stream.generate(target::endpoint).limit(endpointCount).toList();
        return () -> {
            for (Endpoint out : endpoints) {
                out.pipelineAtRiskOfLoss().setEnqueueTimeout(Load.PATIENCE);
                out.scatter(new Scatter().put(data, 0, payload, 0, WITHIN_A_LINKS_BUFFER));
                out.add(words, 0, 1);
            }
            if (isLarge) {
                endpoints.getFirst().scatter(new Scatter().put(data, 0, payload));
                endpoints.getFirst().append(words.pointer(Long.BYTES, data), nativePayload);
            }
            endpoints.forEach(out -> out.flush(Load.PATIENCE));
            return endpoints;
        };
    }

    @Override
    public void close() {}
}
