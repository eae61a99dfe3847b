package io.rdmo.bench;

import io.rdmo.Endpoint;
import io.rdmo.FabricOptions;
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
    private final Region words;
    private final Region data;
    private final Endpoint out;
    private final Load load;
    private final Trial worker;
    private final @Nullable Child host;

    /** The way that requests go, which is the directory too unless the case is remote. */
    private final Rdmo way;

    /** @param system rdmo as the case has it, or with an initiator that waits or has only one thread */
    RdmoTrial(Case measured, Contender system, Path directory, long bytes, WorkerStarter starter) throws IOException {
        this.measured = measured;
        rdmo = Rdmo.open(directory);
        Target target = rdmo.target("bench");
        Laps laps = Laps.over(bytes, measured.recordBytes);
        long wordBytes = Loads.wordBytes(measured, laps);
        long dataBytes = Loads.dataBytes(measured, laps);
        boolean listens = measured.isRemote() || measured == Case.RING_64_REMOTE;
        String address = listens ? WorkerProcess.freeAddress() : WorkerProcess.NONE;
        FabricOptions options = measured.route().options(directory);
        HttpSettings http = measured == Case.APPEND_64_METRICS ? HttpSettings.at(WorkerProcess.freeAddress()) : null;
        // The history is one round long, which with 256 MiB of memory is the default.
        Settings settings = new Settings(
                1,
                laps.count() * bytes,
                Settings.DEFAULTS.backlogBytes(),
                measured.isSync(),
                WorkerProcess.port(address, options),
                http);
        worker = starter.start(directory, settings);
        way = measured.isRemote() ? Rdmo.connect(address, options) : rdmo;
        host = measured.isOffloaded()
                ? HostProcess.start(directory, address, measured.route(), wordBytes, dataBytes)
                : null;
        words = host != null ? target.region("words") : target.create("words", wordBytes);
        data = host != null ? target.region("data") : target.create("data", dataBytes);
        data.bytes().fill((byte) 0);
        store = Directory.open(directory);
        out = openEndpoint(way.target("bench"), system);
        Loads loads = new Loads(measured, directory, target, words, data, laps);
        load = listens ? loads.overNetwork(system, way, address) : loads.onOneHost(http);
        if (!measured.isStream() && !measured.isRemote()) {
            fillHistory(laps);
        }
    }

    private Endpoint openEndpoint(Target target, Contender system) {
        if (measured == Case.APPEND_64_SHARED || measured == Case.NET_APPEND_64_SHARED) {
            return target.sharedEndpoint(ENDPOINT);
        }
        Endpoint endpoint = target.endpoint(ENDPOINT);
        return system == Contender.RDMO_WAITING ? endpoint : endpoint.pipelineAtRiskOfLoss();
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
