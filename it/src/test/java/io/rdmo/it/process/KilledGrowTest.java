package io.rdmo.it.process;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.Target;
import io.rdmo.testing.Jvm;
import io.rdmo.testing.Replays;
import io.rdmo.testing.WorkerSandbox;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("slow")
class KilledGrowTest {
    private static final long ROW_BYTES = 1000;

    @RegisterExtension
    final WorkerSandbox sandbox = new WorkerSandbox();

    /** Grows the table by a row and counts 1 in that row, for ever. It spends most of its time inside a grow. */
    static final class Grower {
        private Grower() {}

        public static void main(String[] arguments) {
            try (Rdmo rdmo = Rdmo.open(Path.of(arguments[0]))) {
                Target target = rdmo.target("t");
                Region table = target.create("table", ROW_BYTES);
                Endpoint out = target.endpoint("grower");
                for (long row = out.checkpoint().orElse(0) + 1; ; row++) {
                    target.grow("table", (row + 1) * ROW_BYTES);
                    try (Batch batch = out.batch()) {
                        batch.add(table, row * ROW_BYTES, 1);
                        batch.checkpoint(row);
                        batch.commit();
                    }
                }
            }
        }
    }

    @Test
    void everyRowIsCountedOnceThoughTheGrowerAndTheWorkerAreKilled() throws Exception {
        Target target = sandbox.open().target("t");
        Region table = target.create("table", ROW_BYTES);
        for (int round = 0; round < 3; round++) {
            Jvm worker = Jvm.brief(sandbox, WorkerMain.class);
            Jvm grower = Jvm.brief(sandbox, Grower.class);
            worker.await("ready");
            long awaited = table.size() + 30 * ROW_BYTES;
            eventually().until(() -> !grower.isAlive() || (table.size() > awaited && table.counter(awaited) == 1));
            worker.kill();
            grower.kill();
        }

        sandbox.startWorker();
        Endpoint out = target.endpoint("grower");
        out.flush(PATIENCE);

        long rows = out.checkpoint().orElseThrow();
        assertThat(table.size()).isIn((rows + 1) * ROW_BYTES, (rows + 2) * ROW_BYTES);
        for (long row = 1; row <= rows; row++) {
            assertThat(table.counter(row * ROW_BYTES)).as("row %d", row).isEqualTo(1);
        }
        Replays.assertMatch(sandbox.directory(), "t");
    }
}
