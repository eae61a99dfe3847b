package io.rdmo.it.process;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.Pointer;
import io.rdmo.Target;
import io.rdmo.testing.Jvm;
import io.rdmo.testing.WorkerSandbox;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("slow")
class SteadyRunTest {
    /** A lap fills the log, and a queue file. */
    private static final long LAP_BYTES = 64 << 20;

    private static final long RETAIN_BYTES = 8 << 20;
    private static final int BATCH_BYTES = 64 << 10;

    @RegisterExtension
    final WorkerSandbox sandbox = new WorkerSandbox();

    @Test
    void aRunAtFullSpeedHoldsDiskDescriptorsMappingsAndHeapFlat() throws Exception {
        Target target = sandbox.open().target("collector");
        Pointer tail = target.create("tails", 8).pointer(0, target.create("log", LAP_BYTES));
        Jvm worker = Jvm.start(sandbox, WorkerMain.class, "" + RETAIN_BYTES);
        Endpoint out = target.endpoint("steady");
        long client = ProcessHandle.current().pid();

        run(out, tail, 3);
        Footprint.awaitDiskWithin(sandbox, 2 * RETAIN_BYTES);
        long heapBytes = Footprint.heapBytes(worker);
        Footprint earlyWorker = Footprint.of(sandbox, worker.pid());
        Footprint earlyClient = Footprint.of(sandbox, client);

        run(out, tail, 24);

        Footprint.awaitDiskWithin(sandbox, 2 * RETAIN_BYTES);
        assertThat(Footprint.diskBytes(sandbox)).as("the history kept").isGreaterThanOrEqualTo(RETAIN_BYTES);
        eventually().untilAsserted(() -> {
            Footprint.of(sandbox, worker.pid()).requireLevelWith(earlyWorker);
            Footprint.of(sandbox, client).requireLevelWith(earlyClient);
            assertThat(Footprint.heapBytes(worker)).as("heap").isLessThan(heapBytes + (1 << 20));
        });
        worker.finish();
    }

    private static void run(Endpoint out, Pointer tail, int laps) {
        byte[] payload = new byte[64];
        for (int lap = 0; lap < laps; lap++) {
            try (Batch batch = out.batch()) {
                for (long sent = payload.length; sent <= LAP_BYTES; sent += payload.length) {
                    batch.append(tail, payload);
                    if (sent % BATCH_BYTES == 0) {
                        batch.commit();
                    }
                }
                batch.flush(PATIENCE);
            }
            assertThat(tail.value()).isEqualTo(LAP_BYTES);
            tail.set(0);
        }
    }
}
