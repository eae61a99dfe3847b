package io.rdmo.bench;

import io.rdmo.Endpoint;
import io.rdmo.FabricOptions;
import io.rdmo.Pointer;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.Target;
import io.rdmo.internal.monitor.HttpSettings;
import io.rdmo.internal.store.Control;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.worker.Settings;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * This process as the initiator, through the public API, with a worker in another and any host in a third. One endpoint
 * lasts through all the rounds, so only retention removes its files.
 */
final class RdmoTrial implements Trial {
    private static final String ENDPOINT = "initiator";

    /** Starts the worker. A test keeps it in its own process, which spares each case the start of a JVM. */
    @FunctionalInterface
    interface WorkerStarter {
        Trial start(Path directory, Settings settings) throws IOException;
    }

    private final Case measured;
    private final Rdmo rdmo;
    private final Directory store;
    private final Target target;
    private final Region words;
    private final Region data;
    private final Endpoint out;
    private final Load load;
    private final Trial worker;
    private final @Nullable Child host;

    /** The way that requests go, which is the directory too unless the case is remote. */
    private final Rdmo way;

    RdmoTrial(Case measured, Path directory, long bytes) throws IOException {
        this(measured, directory, bytes, WorkerProcess::start);
    }

    RdmoTrial(Case measured, Path directory, long bytes, WorkerStarter starter) throws IOException {
        this.measured = measured;
        rdmo = Rdmo.open(directory);
        target = rdmo.target("bench");
        Laps laps = Laps.over(bytes, measured.recordBytes);
        long wordBytes = (long) Long.BYTES
                * (measured == Case.SCATTER_64_GUARDED || measured == Case.SCATTER_64_CONDITIONAL ? laps.records() : laps.count() * SpreadAppends.POINTERS);
        long dataBytes = measured == Case.APPEND_64_SHARED ? laps.count() * bytes : bytes;
        String address = measured.isRemote() ? WorkerProcess.freeAddress() : WorkerProcess.NO_PORT;
        HttpSettings http = measured == Case.APPEND_64_METRICS ? HttpSettings.at(WorkerProcess.freeAddress()) : null;
        // The history is one round long, which with 256 MiB of memory is the default.
        Settings settings = new Settings(
                1,
                laps.count() * bytes,
                Settings.DEFAULTS.backlogBytes(),
                measured.isSync(),
                WorkerProcess.port(address, FabricOptions.defaults().timeout()),
                http);
        worker = starter.start(directory, settings);
        way = measured.isRemote() ? Rdmo.connect(address, FabricOptions.defaults()) : rdmo;
        host = measured.isOffloaded() ? HostProcess.start(directory, address, wordBytes, dataBytes) : null;
        words = host != null ? target.region("words") : target.create("words", wordBytes);
        data = host != null ? target.region("data") : target.create("data", dataBytes);
        data.bytes().fill((byte) 0);
        store = Directory.open(directory);
        out = measured == Case.APPEND_64_SHARED
                ? target.sharedEndpoint(ENDPOINT)
                : way.target("bench").endpoint(ENDPOINT).pipelineAtRiskOfLoss();
        load = load(directory, laps, http);
        if (!measured.isStream() && !measured.isRemote()) {
            fillHistory(laps);
        }
    }

    private Load load(Path directory, Laps laps, @Nullable HttpSettings http) throws IOException {
        Pointer tail = words.pointer(0, data);
        Latencies.Pace pace = measured.pace();
        return switch (measured) {
            case APPEND_64_SINGLE, APPEND_8_SINGLE, APPEND_1K_SINGLE, APPEND_64K, APPEND_64_KEPT ->
                new Appends(words, data, laps, Calls.SINGLE);
            case APPEND_64_SHARED -> new SharedAppends(tail, laps.total());
            case APPEND_64_SYNC_WAITING ->
                new Appends(words, data, Laps.one(measured.awaitedRecords(data.size())), Calls.AWAITED);
            case APPEND_64_SPREAD -> new SpreadAppends(words, data, laps, Calls.SINGLE);
            case DPU_APPEND_64_SPREAD -> new SpreadAppends(words, data, laps, Calls.BATCHED);
            case SCATTER_64 -> new Scatters(data, null, laps, Calls.SINGLE);
            case SCATTER_64_GUARDED -> new Scatters(data, words, laps, Calls.SINGLE);
            case DPU_SCATTER_64 -> new Scatters(data, null, laps, Calls.BATCHED);
            case SCATTER_64_CONDITIONAL -> new Scatters(data, null, words, laps, Calls.SINGLE);
            case ADD_RESULTS -> new FetchedAdds(words, laps);
            case ADD_ROUNDTRIP -> new Tickets(words, pace.count(data.size()), new Latencies(pace));
            case ADD_HOT -> new Adds(words, laps);
            case RING_64 ->
                new Pushes(
                        target.createRing(ReaderProcess.RING, Pushes.RING_BYTES),
                        laps,
                        ReaderProcess.start(directory, laps.total()));
            case ROUNDTRIP, ROUNDTRIP_STEADY -> new Roundtrips(tail, pace.count(data.size()), new Latencies(pace));
            case NET_ROUNDTRIP -> new Roundtrips(tail, FabricTrial.roundtrips(data.size()), new Latencies(pace));
            case STALLS -> new TimedAppends(tail, pace.count(data.size()), new Latencies(pace));
            case APPEND_64_METRICS ->
                new Scraped(
                        new Appends(words, data, laps, Calls.BATCHED),
                        Objects.requireNonNull(http).address(),
                        data.size());
            case NET_APPEND_1M, DPU_APPEND_1M -> new LargeAppends(way, words, data, laps);
            default -> new Appends(words, data, laps, Calls.BATCHED);
        };
    }

    /** A case that waits writes too little to reach the steady state, so a stream's warm-up comes before its own. */
    private void fillHistory(Laps laps) {
        Laps warmUp = new Laps(Case.STREAM_WARM_UPS * laps.count(), laps.records());
        new Appends(words, data, warmUp, Calls.BATCHED).sendAndFlush(out, new Payloads(measured.recordBytes, -1));
    }

    @Override
    public Map<String, Double> round(int number) throws IOException, InterruptedException {
        Payloads payloads = new Payloads(measured.recordBytes, number);
        words.bytes().fill((byte) 0);
        Control control = store.target("bench").control();
        long before = out.sequence();
        long writesBefore = control.writes();
        double workerBefore = worker.round(number).getOrDefault(WorkerProcess.ALLOCATED, Double.NaN);
        long clientBefore = WorkerProcess.allocatedBytes();

        Map<String, Double> sent = load.send(out, payloads);

        long clientAllocated = WorkerProcess.allocatedBytes() - clientBefore;
        Map<String, Double> after = worker.round(number);
        double workerAllocated = after.getOrDefault(WorkerProcess.ALLOCATED, Double.NaN) - workerBefore;
        double requests = (double) (out.sequence() - before);
        Map<String, Double> figures = new HashMap<>(sent);
        figures.put("client_bytes_allocated_per_request", clientAllocated / requests);
        figures.put("worker_bytes_allocated_per_request", workerAllocated / requests);
        figures.put("writes_per_1000_requests", 1000 * (control.writes() - writesBefore) / requests);
        figures.put("worker_peak_heap_mib", after.getOrDefault(WorkerProcess.HEAP, Double.NaN) / (1 << 20));
        load.check(payloads);
        return figures;
    }

    @Override
    public void close() throws IOException {
        try (rdmo;
                store;
                host;
                worker;
                way;
                out) {
            load.close();
        }
    }
}
