package io.rdmo.bench;

import io.rdmo.Endpoint;
import io.rdmo.Pointer;
import io.rdmo.Rdmo;
import io.rdmo.Target;
import io.rdmo.internal.worker.Settings;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;

/** The time from starting a new worker's JVM, after a kill -9, to its answer to a flush that was waiting. */
final class RecoveryTrial implements Trial {
    private static final int STRETCH_BYTES = 1 << 20;
    private static final int RECORDS = STRETCH_BYTES / Case.RECOVERY.recordBytes;

    private final Path directory;
    private final Rdmo rdmo;
    private final Pointer tail;
    private final Endpoint out;
    private Child worker;

    RecoveryTrial(Path directory, long historyBytes) throws IOException {
        this.directory = directory;
        rdmo = Rdmo.open(directory);
        Target target = rdmo.target("bench");
        tail = target.create("words", Long.BYTES).pointer(0, target.create("data", STRETCH_BYTES));
        out = target.endpoint("initiator");
        worker = WorkerProcess.start(directory, Settings.DEFAULTS);
        Payloads payloads = new Payloads(Case.RECOVERY.recordBytes, -1);
        for (long written = 0; written < historyBytes; written += STRETCH_BYTES) {
            tail.set(0);
            new Appends(tail, RECORDS).sendAndFlush(out, payloads);
        }
    }

    @Override
    public Map<String, Double> round(int number) throws IOException, InterruptedException {
        Payloads payloads = new Payloads(Case.RECOVERY.recordBytes, number);
        tail.set(0);
        worker.process().destroyForcibly().waitFor();
        out.append(tail, payloads.pool, payloads.start(0), payloads.size);
        long flush = out.startFlush();
        long start = System.nanoTime();
        worker = WorkerProcess.start(directory, Settings.DEFAULTS);
        out.awaitFlush(flush, Load.PATIENCE);
        double millis = Trial.millis(start);
        Appends.checkInOrder(tail, 1, payloads);
        return Map.of(MAIN, millis);
    }

    @Override
    public void close() throws IOException {
        try (rdmo) {
            worker.close();
        }
    }
}
