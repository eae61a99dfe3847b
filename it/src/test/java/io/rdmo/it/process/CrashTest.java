package io.rdmo.it.process;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rdmo.Endpoint;
import io.rdmo.Pointer;
import io.rdmo.Target;
import io.rdmo.UnavailableException;
import io.rdmo.internal.store.Control;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.testing.Jvm;
import io.rdmo.testing.Replays;
import io.rdmo.testing.WorkerSandbox;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("slow")
class CrashTest {
    private static final int ROUND = 30_000;

    @RegisterExtension
    final WorkerSandbox sandbox = new WorkerSandbox();

    private Target target;
    private Pointer tail;
    private Records records;

    @BeforeEach
    void makeLog() {
        target = sandbox.open().target("collector");
        tail = Records.tail(target);
        records = new Records(tail);
    }

    @AfterEach
    void replayEqualsMemory() {
        Replays.assertMatch(sandbox.directory(), "collector", "log", "tails");
    }

    private Jvm startWorker() throws IOException {
        Jvm worker = Jvm.start(sandbox, WorkerMain.class);
        worker.await("ready");
        return worker;
    }

    private List<Jvm> startProducers() throws IOException {
        return List.of(Jvm.start(sandbox, Producer.class, "0"), Jvm.start(sandbox, Producer.class, "1"));
    }

    /** Polling would miss a moment as short as one group. */
    private static void spinUntil(BooleanSupplier condition) {
        long start = System.nanoTime();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - start > PATIENCE.toNanos()) {
                throw new AssertionError("the load has stopped");
            }
            Thread.onSpinWait();
        }
    }

    private boolean hasAll(long total) {
        records.catchUp();
        return records.count(0) >= total && records.count(1) >= total;
    }

    @Test
    void killingTheWorkerUnderLoadLosesAndRepeatsNothing() throws Exception {
        Control control = sandbox.store().target("collector").control();
        List<Jvm> producers = startProducers();
        long total = 0;
        int killsInsideAGroup = 0;
        for (int kills = 0; kills < 5 || (killsInsideAGroup < 2 && kills < 40); kills++) {
            Jvm worker = startWorker();
            long from = tail.value();
            long goal = total += ROUND;
            for (Jvm producer : producers) {
                producer.tell(goal);
            }
            spinUntil(() -> tail.value() > from + (1 << 20));
            spinUntil(() -> control.isGroupOpen() || hasAll(goal));
            worker.close();
            killsInsideAGroup += control.isGroupOpen() ? 1 : 0;
            records.catchUp();
            assertThat(worker.errors()).isEmpty();
        }
        Jvm worker = startWorker();
        for (Jvm producer : producers) {
            producer.finish(0);
        }
        worker.finish(0);

        records.catchUp();
        assertThat(List.of(records.count(0), records.count(1))).containsOnly(total);
        assertThat(killsInsideAGroup).as("kills that left a group to recover").isPositive();
        assertThat(worker.errors()).isEmpty();
    }

    @Test
    void aKilledProducerResumesFromItsCheckpointEvenIfTheWorkerDiesWithIt() throws Exception {
        EndpointStore endpoint = sandbox.store().target("collector").endpoint("producer-0");
        Jvm worker = startWorker();
        long acknowledged = 0;
        for (int kills = 0; kills < 4; kills++) {
            Jvm producer = Jvm.start(sandbox, Producer.class, "0");
            long from = Long.parseLong(producer.await("from "));
            assertThat(from).isGreaterThanOrEqualTo(acknowledged);
            acknowledged = from + 1000;
            producer.tell(acknowledged);
            producer.await("sent " + acknowledged + ".");
            try (Counters counters = endpoint.counters()) {
                producer.tell(from + 10 * ROUND);
                spinUntil(() -> counters.tail().checkpoint() > from + ROUND);
            }
            producer.close();
            assertThat(producer.errors().lines()).allMatch(line -> line.contains(" INFO net.openhft."));
            if (kills == 1) {
                worker.close();
                worker = startWorker();
            }
        }

        // What the last one enqueued appears with no writer to ring the bell.
        long enqueued;
        try (Counters counters = endpoint.counters()) {
            enqueued = counters.tail().checkpoint();
        }
        eventually().until(() -> {
            records.catchUp();
            return records.count(0) >= enqueued;
        });
        Endpoint last = target.endpoint("producer-0");
        last.flush(PATIENCE);
        records.catchUp();
        assertThat(last.checkpoint()).hasValue(records.count(0));
        assertThat(worker.errors()).isEmpty();
    }

    @Test
    void aLiveReaderNeverSeesAPointerAheadOfItsBytes() throws Exception {
        List<Jvm> producers = startProducers();
        startWorker();
        for (Jvm producer : producers) {
            producer.tell(5 * ROUND);
        }

        spinUntil(() -> hasAll(5 * ROUND));

        assertThat(List.of(records.count(0), records.count(1))).containsOnly(5L * ROUND);
    }

    @Test
    void anotherProcessIsNamedAsTheHolderUntilItDies() throws Exception {
        Jvm producer = Jvm.start(sandbox, Producer.class, "0");
        Jvm worker = startWorker();
        producer.await("from ");

        assertThat(assertThrows(UnavailableException.class, () -> target.endpoint("producer-0")))
                .hasMessageEndingWith("already has a writer (process " + producer.pid() + ")");
        assertThatIOException()
                .isThrownBy(() -> Worker.start(sandbox.directory()))
                .withMessageEndingWith("has a worker running (process " + worker.pid() + ")");

        producer.close();
        worker.close();
        sandbox.startWorker();
        target.endpoint("producer-0").flush(PATIENCE);
    }
}
