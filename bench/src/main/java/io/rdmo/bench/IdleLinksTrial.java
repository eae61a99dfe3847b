package io.rdmo.bench;

import io.rdmo.Endpoint;
import io.rdmo.FabricOptions;
import io.rdmo.Pointer;
import io.rdmo.Rdmo;
import io.rdmo.Target;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;

/**
 * The processor time of whole processes with links that carry nothing. The main figure is the worker's, which has three:
 * an initiator's, and a host's two.
 */
final class IdleLinksTrial implements Trial {
    private final Child worker;
    private final Child host;
    private final Rdmo rdmo;
    private final Pointer tail;
    private final Endpoint out;

    IdleLinksTrial(Path directory, Route route) throws IOException {
        String address = WorkerProcess.freeAddress();
        FabricOptions options = route.options(directory);
        worker = WorkerProcess.start(directory, WorkerProcess.listening(address, options));
        host = HostProcess.start(directory, address, route, Long.BYTES, 4096);
        rdmo = Rdmo.connect(address, options);
        Target target = rdmo.target("bench");
        tail = target.region("words").pointer(0, target.region("data"));
        out = target.endpoint();
    }

    @Override
    public Map<String, Double> round(int number) throws InterruptedException {
        double[] used = IdleTrial.percentOfACore(
                worker.process().toHandle(), host.process().toHandle(), ProcessHandle.current());
        Payloads payloads = new Payloads(Case.IDLE_LINKS.recordBytes, number);
        tail.set(0);
        out.append(tail, payloads.pool, payloads.start(0), payloads.size);
        out.flush(Load.PATIENCE);
        Appends.checkInOrder(tail, 1, payloads);
        return Map.of(MAIN, used[0], "host", used[1], "initiator", used[2]);
    }

    @Override
    public void close() throws IOException {
        try (host;
                worker) {
            rdmo.close();
        }
    }
}
