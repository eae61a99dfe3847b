package io.rdmo.bench;

import io.rdmo.Endpoint;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.internal.worker.Settings;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;

/** The processor time of a whole reader process, while it sleeps on an empty ring. */
final class IdleReaderTrial implements Trial {
    private final Rdmo rdmo;
    private final Region ring;
    private final Endpoint out;
    private final Child worker;
    private final Child reader;

    IdleReaderTrial(Path directory) throws IOException {
        rdmo = Rdmo.open(directory);
        ring = rdmo.target("bench").createRing(ReaderProcess.RING, 4096);
        out = rdmo.target("bench").endpoint();
        worker = WorkerProcess.start(directory, Settings.DEFAULTS);
        reader = ReaderProcess.start(directory, 1);
    }

    @Override
    public Map<String, Double> round(int number) throws IOException, InterruptedException {
        reader.begin(number);
        double used = IdleTrial.percentOfACore(reader.process().toHandle())[0];
        Payloads payloads = new Payloads(Case.RING_64.recordBytes, number);
        out.push(ring, payloads.pool, payloads.start(0), payloads.size);
        ReaderProcess.check(reader.answer(), payloads, 1);
        return Map.of(MAIN, used);
    }

    @Override
    public void close() throws IOException {
        try (rdmo;
                worker) {
            reader.close();
        }
    }
}
