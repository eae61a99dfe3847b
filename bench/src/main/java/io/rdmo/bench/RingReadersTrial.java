package io.rdmo.bench;

import io.rdmo.Endpoint;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.Target;
import io.rdmo.internal.worker.Settings;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;

/**
 * The pushes of {@code ring-64}, measured by the processor time that the worker's process spends on each record. The
 * rate would mostly show how the readers share the cores.
 */
final class RingReadersTrial implements Trial {
    private static final int RECORD_BYTES = 64;

    private final Rdmo rdmo;
    private final Child worker;
    private final Endpoint out;
    private final Laps laps;
    private final Pushes pushes;

    /** @param named how many named readers the ring has. With none, it has its one reader */
    RingReadersTrial(Path directory, long bytes, int named) throws IOException {
        rdmo = Rdmo.open(directory);
        Target target = rdmo.target("bench");
        laps = Laps.over(bytes, RECORD_BYTES);
        worker = WorkerProcess.start(
                directory, new Settings(1, laps.count() * bytes, Settings.DEFAULTS.backlogBytes(), false, null, null));
        Region ring = target.createRing(ReaderProcess.RING, Pushes.RING_BYTES);
        Child[] readers = new Child[named];
        for (int number = 0; number < named; number++) {
            ring.createReader("reader-" + number);
            readers[number] = ReaderProcess.startNamed(directory, laps.total(), "reader-" + number);
        }
        pushes = named > 0
                ? new Pushes(ring, laps, readers)
                : new Pushes(ring, laps, ReaderProcess.start(directory, laps.total()));
        out = target.endpoint("initiator");
    }

    @Override
    public Map<String, Double> round(int number) throws IOException {
        Payloads payloads = new Payloads(RECORD_BYTES, number);
        long before = workerNanos();
        double rate = Objects.requireNonNull(pushes.send(out, payloads).get(MAIN));
        long spent = workerNanos() - before;
        pushes.check(payloads);
        return Map.of(MAIN, (double) spent / laps.total(), "records_per_second", rate);
    }

    private long workerNanos() {
        return worker.process().info().totalCpuDuration().orElseThrow().toNanos();
    }

    @Override
    public void close() throws IOException {
        try (rdmo;
                worker;
                out) {
            pushes.close();
        }
    }
}
