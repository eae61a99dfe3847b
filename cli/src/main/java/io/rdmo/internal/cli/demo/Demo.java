package io.rdmo.internal.cli.demo;

import static io.rdmo.internal.cli.demo.Workload.PRODUCERS;
import static io.rdmo.internal.cli.demo.Workload.RECORD_BYTES;

import io.rdmo.Pointer;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.Target;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.TargetStore;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeoutException;
import java.util.function.LongSupplier;

/** One run of the demo, as the owner of the memory sees it. */
final class Demo {
    private static final int ROUNDS = 1000;
    private static final long RECORDS = Workload.records(ROUNDS);
    private static final long LOG_BYTES = RECORDS * RECORD_BYTES;
    private static final int ATTEMPTS = 5;

    private final DemoProcesses sandbox;
    private final TargetStore store;
    private final Pointer tail;
    private final Region table;

    private Demo(DemoProcesses sandbox, Target target, TargetStore store) {
        this.sandbox = sandbox;
        this.store = store;
        // The log has room to spare, so that a record applied twice is caught by the check, not refused.
        Region log = target.create(Workload.LOG, 2 * LOG_BYTES);
        tail = target.create(Workload.TAIL, Long.BYTES).pointer(0, log);
        table = target.create(Workload.TABLE, Workload.TABLE_BYTES);
    }

    /** Runs the demo in a new directory under {@code parent}, and then removes the new directory. */
    static Report run(Path parent) throws IOException, TimeoutException {
        // On a busy machine the worker can finish before the kill lands, and such a run shows nothing.
        for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
            try (DemoProcesses sandbox = new DemoProcesses(parent);
                    Rdmo rdmo = Rdmo.open(sandbox.directory());
                    Directory directory = Directory.open(sandbox.directory())) {
                Report report =
                        new Demo(sandbox, rdmo.target(Workload.TARGET), directory.target(Workload.TARGET)).run();
                if (report.crash().inFlight() > 0 || report.fault().isPresent()) {
                    return report;
                }
            }
        }
        throw new TimeoutException("in " + ATTEMPTS + " runs the worker was never killed with requests in flight");
    }

    private Report run() throws IOException, TimeoutException {
        Process worker = sandbox.start("the worker", DemoWorker.class);
        List<Process> producers = new ArrayList<>();
        for (int producer = 0; producer < PRODUCERS; producer++) {
            producers.add(sandbox.start(
                    Workload.endpoint(producer), Producer.class, Integer.toString(producer), Integer.toString(ROUNDS)));
        }
        for (Process producer : producers) {
            sandbox.awaitLine(producer, "to start");
        }

        long start = System.nanoTime();
        for (Process producer : producers) {
            producer.getOutputStream().write('\n');
            producer.getOutputStream().close();
        }
        Report.Crash crash = crash(worker);
        for (Process producer : producers) {
            sandbox.awaitLine(producer, "to finish");
        }
        Duration elapsed = Duration.ofNanos(System.nanoTime() - start);

        return new Report(
                PRODUCERS,
                RECORDS,
                RECORD_BYTES,
                (long) PRODUCERS * ROUNDS * Workload.ROWS_A_ROUND,
                crash,
                elapsed,
                DemoCheck.findFault(tail.bytes(), table.bytes(), ROUNDS));
    }

    private Report.Crash crash(Process worker) throws IOException, TimeoutException {
        long killedAt;
        long inFlight;
        // Nothing slow may come between reading the counters and the kill, or the worker would catch up.
        try (Counters first = store.endpoint(Workload.endpoint(0)).counters();
                Counters second = store.endpoint(Workload.endpoint(1)).counters()) {
            LongSupplier enqueued =
                    () -> first.tail().sequence() + second.tail().sequence();
            LongSupplier applied = () -> first.appliedSequence() + second.appliedSequence();
            sandbox.await("half of the records", () -> isTimeToKill(enqueued.getAsLong() - applied.getAsLong()));
            killedAt = System.nanoTime();
            inFlight = enqueued.getAsLong();
            sandbox.kill(worker);
            inFlight = Math.max(0, inFlight - applied.getAsLong());
        }
        long records = tail.value() / RECORD_BYTES;
        sandbox.awaitLine(sandbox.start("the second worker", DemoWorker.class), "to start");
        return new Report.Crash(records, inFlight, Duration.ofNanos(System.nanoTime() - killedAt));
    }

    /** From half way, the kill waits for a backlog of several batches. Later, any backlog will do. */
    private boolean isTimeToKill(long backlog) {
        long written = tail.value();
        long wanted = written < LOG_BYTES * 3 / 4 ? 4L * Workload.RECORDS_A_ROUND : 1;
        return written >= LOG_BYTES || (written >= LOG_BYTES / 2 && backlog >= wanted);
    }
}
