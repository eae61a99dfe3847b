package io.rdmo.bench;

import io.rdmo.Endpoint;
import io.rdmo.Pointer;
import io.rdmo.Rdmo;
import io.rdmo.Target;
import io.rdmo.internal.monitor.HttpSettings;
import io.rdmo.internal.worker.Settings;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** The processor time of a whole worker process with its HTTP port, while 50 open endpoints send nothing. */
final class IdleTrial implements Trial {
    private static final int ENDPOINTS = 50;
    private static final Duration SETTLING = Duration.ofSeconds(1);
    private static final Duration SILENCE = Duration.ofSeconds(8);

    private final Rdmo rdmo;
    private final Pointer tail;
    private final List<Endpoint> endpoints;
    private final Child worker;

    IdleTrial(Path directory) throws IOException {
        rdmo = Rdmo.open(directory);
        Target target = rdmo.target("bench");
        tail = target.create("words", Long.BYTES).pointer(0, target.create("data", 1 << 20));
        endpoints =
                IntStream.range(0, ENDPOINTS).mapToObj(_ -> target.endpoint()).toList();
        Settings usual = Settings.DEFAULTS;
        HttpSettings http = HttpSettings.at(WorkerProcess.freeAddress());
        worker = WorkerProcess.start(
                directory, new Settings(1, usual.retainBytes(), usual.backlogBytes(), false, null, http));
    }

    @Override
    public Map<String, Double> round(int number) throws InterruptedException {
        Payloads payloads = new Payloads(Case.IDLE.recordBytes, number);
        tail.set(0);
        for (int record = 0; record < ENDPOINTS; record++) {
            endpoints.get(record).append(tail, payloads.pool, payloads.start(record), payloads.size);
            endpoints.get(record).flush(Load.PATIENCE);
        }
        Appends.checkInOrder(tail, ENDPOINTS, payloads);
        return Map.of(MAIN, percentOfACore(worker.process().toHandle())[0]);
    }

    static double[] percentOfACore(ProcessHandle... processes) throws InterruptedException {
        Thread.sleep(SETTLING);
        long[] before =
                Arrays.stream(processes).mapToLong(IdleTrial::processorNanos).toArray();
        Thread.sleep(SILENCE);
        return IntStream.range(0, processes.length)
                .mapToDouble(i -> 100.0 * (processorNanos(processes[i]) - before[i]) / SILENCE.toNanos())
                .toArray();
    }

    private static long processorNanos(ProcessHandle process) {
        return process.info().totalCpuDuration().orElseThrow().toNanos();
    }

    @Override
    public void close() throws IOException {
        try (rdmo) {
            worker.close();
        }
    }
}
