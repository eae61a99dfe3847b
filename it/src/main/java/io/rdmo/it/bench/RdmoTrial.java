package io.rdmo.it.bench;

import io.rdmo.Endpoint;
import io.rdmo.FabricOptions;
import io.rdmo.Pointer;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.Target;
import io.rdmo.internal.monitor.HttpSettings;
import io.rdmo.internal.store.Control;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.Position;
import io.rdmo.internal.worker.Settings;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** This process as the initiator, through the public API, with a worker in another and any host in a third. */
final class RdmoTrial implements Trial {
    private final Case measured;
    private final Rdmo rdmo;
    private final Directory store;
    private final Target target;
    private final Region words;
    private final Region data;
    private final Load load;
    private final Child worker;
    private final @Nullable Child host;

    /** The way that requests go, which is the directory too unless the case is remote. */
    private final Rdmo way;

    RdmoTrial(Case measured, Path directory, long bytes, boolean combines) throws IOException {
        this.measured = measured;
        rdmo = Rdmo.open(directory);
        target = rdmo.target("bench");
        int count = Math.toIntExact(bytes / measured.recordBytes);
        long wordCount = measured == Case.SCATTER_64_GUARDED ? count : SpreadAppends.POINTERS;
        String address = measured.isRemote() ? WorkerProcess.freeAddress() : WorkerProcess.NO_PORT;
        HttpSettings http = measured == Case.APPEND_64_METRICS ? HttpSettings.at(WorkerProcess.freeAddress()) : null;
        // For rounds of 256 MiB this is the default, and the warm-up takes the history past it.
        Settings settings = new Settings(1, 4 * bytes, Settings.DEFAULTS.backlogBytes(), measured.isSync(), null, http);
        worker = WorkerProcess.start(directory, settings, address, combines);
        way = measured.isRemote() ? Rdmo.connect(address, FabricOptions.defaults()) : rdmo;
        host = measured.isOffloaded() ? HostProcess.start(directory, address, wordCount * Long.BYTES, bytes) : null;
        words = host != null ? target.region("words") : target.create("words", wordCount * Long.BYTES);
        data = host != null ? target.region("data") : target.create("data", bytes);
        store = Directory.open(directory);
        Pointer tail = words.pointer(0, data);
        load = switch (measured) {
            case APPEND_64_SPREAD, DPU_APPEND_64_SPREAD -> new SpreadAppends(words, data, count);
            case SCATTER_64, DPU_SCATTER_64 -> new Scatters(data, null, count);
            case SCATTER_64_GUARDED -> new Scatters(data, words, count);
            case ADD_HOT -> new Adds(words, count);
            case RING_64 ->
                new Pushes(
                        target.createRing(ReaderProcess.RING, Pushes.RING_BYTES),
                        count,
                        ReaderProcess.start(directory, count));
            case ROUNDTRIP -> new Roundtrips(tail, Latencies.count(bytes), new Latencies());
            case ROUNDTRIP_STEADY -> new Roundtrips(tail, Latencies.steadyCount(bytes), Latencies.steady());
            case APPEND_64_METRICS ->
                new Scraped(
                        new Appends(tail, count, Load.BATCH_BYTES / measured.recordBytes, false),
                        Objects.requireNonNull(http).address());
            case NET_ROUNDTRIP -> new Roundtrips(tail, FabricTrial.roundtrips(bytes), new Latencies());
            case NET_APPEND_1M, DPU_APPEND_1M -> new LargeAppends(way, tail, count);
            case APPEND_64_SINGLE -> new Appends(tail, count, 0, false);
            case APPEND_64_SYNC -> new Appends(tail, count, RedisTrial.PIPELINE, false);
            case APPEND_64_SYNC_WAITING -> new Appends(tail, count / 64, RedisTrial.PIPELINE, true);
            default ->
                combines
                        ? new Appends(tail, count, Load.BATCH_BYTES / measured.recordBytes, false)
                        : new SeparateAppends(tail, words.pointer(0, data), count);
        };
    }

    @Override
    public Map<String, Double> round(int number) throws IOException {
        Payloads payloads = new Payloads(measured.recordBytes, number);
        words.bytes().fill((byte) 0);
        data.bytes().fill((byte) 0);
        if (measured.isSync()) {
            // Or the first group would pay for forcing the zeros.
            data.bytes().force();
        }
        Map<String, Double> figures = new HashMap<>();
        try (Endpoint out = way.target("bench").endpoint("initiator").pipelineAtRiskOfLoss()) {
            out.flush(Load.PATIENCE);
            long before = out.sequence();
            double workerBefore = worker.round(number).getOrDefault(WorkerProcess.ALLOCATED, Double.NaN);
            Control control = store.target("bench").control();
            long writesBefore = control.writes();
            int journalBefore = Position.file(control.newestEntry());
            long clientBefore = WorkerProcess.allocatedBytes();
            figures.putAll(load.send(out, payloads));
            double requests = (double) (out.sequence() - before);
            figures.put("client_allocated_per_request", (WorkerProcess.allocatedBytes() - clientBefore) / requests);
            Map<String, Double> after = worker.round(number);
            double workerAfter = after.getOrDefault(WorkerProcess.ALLOCATED, Double.NaN);
            figures.put("worker_allocated_per_request", (workerAfter - workerBefore) / requests);
            figures.put("writes_per_1000_requests", 1000 * (control.writes() - writesBefore) / requests);
            figures.put("worker_peak_heap_mib", after.getOrDefault(WorkerProcess.HEAP, Double.NaN) / (1 << 20));
            if (measured == Case.ROUNDTRIP_STEADY) {
                figures.put("journal_rolls", (double) (Position.file(control.newestEntry()) - journalBefore));
                try (Counters counters =
                        store.target("bench").endpoint(out.name()).counters()) {
                    figures.put("queue_rolls", counters.newestFile() - 1.0);
                }
            }
        }
        load.check(payloads);
        // Every system deletes its files after a round, so that the kernel's write-back never falls on another.
        if (measured != Case.APPEND_64_RETENTION) {
            target.dropEndpoint("initiator", Load.PATIENCE);
        }
        return figures;
    }

    @Override
    public void close() throws IOException {
        try (rdmo;
                store;
                host;
                worker;
                way) {
            load.close();
        }
    }
}
