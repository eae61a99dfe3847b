package io.rdmo.it.process;

import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.testing.Jvm;
import io.rdmo.testing.Needs;
import io.rdmo.testing.WorkerSandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** libfaketime gives the children a wall clock of their own, which a file sets. */
@Tag("slow")
class ClockTest {
    private static final Path LIBRARY = Path.of(
            "/usr/lib",
            System.getProperty("os.arch").replace("amd64", "x86_64") + "-linux-gnu",
            "faketime/libfaketimeMT.so.1");

    @RegisterExtension
    final WorkerSandbox sandbox = new WorkerSandbox();

    private Jvm start(Class<?> main, String argument) throws IOException {
        List<String> wrapper = List.of(
                "env",
                "LD_PRELOAD=" + LIBRARY,
                "FAKETIME_TIMESTAMP_FILE=" + sandbox.file("clock"),
                "FAKETIME_NO_CACHE=1",
                "FAKETIME_DISABLE_SHM=1",
                "FAKETIME_DONT_FAKE_MONOTONIC=1",
                "FAKETIME_FORCE_MONOTONIC_FIX=0");
        return Jvm.under(sandbox, wrapper, Jvm.CLASS_PATH, main, argument);
    }

    private void setClock(int daysBack) throws IOException {
        Path draft = Files.writeString(sandbox.file("clock.new"), "-" + daysBack + "d\n");
        Files.move(draft, sandbox.file("clock"), StandardCopyOption.ATOMIC_MOVE);
    }

    private static long daysBack(String millis) {
        return Duration.ofMillis(System.currentTimeMillis() - Long.parseLong(millis))
                .plusHours(12)
                .toDays();
    }

    @Test
    void aWallClockThatStepsBackHidesNoWriteAndStopsNoRetention() throws Exception {
        Needs.require(Files.exists(LIBRARY), "libfaketime");
        Records records = new Records(Records.tail(sandbox.open().target("collector")));
        setClock(0);
        Jvm worker = start(WorkerMain.class, "0");
        Jvm producer = start(Producer.class, "0");
        long total = 0;

        // The first writer fills a file on the way, and the last step finds both parties dead.
        for (int days : List.of(0, 1, 400, 4000)) {
            if (days == 4000) {
                producer.kill();
                worker.kill();
                setClock(days);
                worker = start(WorkerMain.class, "0");
                producer = start(Producer.class, "0");
            }
            setClock(days);
            long goal = total += 100_000;
            producer.tell(goal);
            worker.tell(days);

            assertThat(daysBack(producer.await("sent " + goal + ". "))).isEqualTo(days);
            assertThat(daysBack(worker.await("clock " + days + ": "))).isEqualTo(days);
            eventually().until(() -> records.has(0, goal));
        }
        producer.finish();

        records.catchUp();
        assertThat(records.count(0)).isEqualTo(total);
        Footprint.awaitDiskWithin(sandbox, 8 << 20);
        worker.finish();
    }
}
