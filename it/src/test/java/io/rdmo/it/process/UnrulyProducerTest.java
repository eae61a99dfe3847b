package io.rdmo.it.process;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Endpoint;
import io.rdmo.Target;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.Position;
import io.rdmo.testing.Jvm;
import io.rdmo.testing.Seeds;
import io.rdmo.testing.WorkerSandbox;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Producer 0 misbehaves, and producer 1 must not notice. */
@Tag("slow")
class UnrulyProducerTest {
    @RegisterExtension
    final WorkerSandbox sandbox = new WorkerSandbox();

    private Target target;
    private Records records;
    private Jvm bystander;
    private long bystanderTotal;

    @BeforeEach
    void startTheOthers() throws IOException {
        target = sandbox.open().target("collector");
        records = new Records(Records.tail(target));
        sandbox.startWorker();
        bystander = Jvm.start(sandbox, Producer.class, "1");
    }

    private void requireThatTheBystanderGoesOn() throws IOException {
        bystander.send(bystanderTotal += 500);
        eventually().until(() -> records.has(1, bystanderTotal));
    }

    @Test
    void aProducerSuspendedInMidWriteHoldsUpNobodyAndShowsOnlyWholeBatches() throws Exception {
        Jvm producer = Jvm.start(sandbox, Producer.class, "0");
        producer.send(1);
        bystander.await("from ");
        EndpointStore endpoint = sandbox.store().target("collector").endpoint("producer-0");
        try (Counters counters = endpoint.counters()) {
            // It goes on from the first stop in mid-write, and dies in the second.
            int stopsInMidWrite = 0;
            for (int stops = 1; stopsInMidWrite < 2; stops++) {
                assertThat(stops)
                        .as("stops, of which too few were in mid-write")
                        .isLessThan(500);
                long from = counters.tail().checkpoint();
                producer.tell(from + 100_000);
                producer.signal("CONT");
                eventually().until(() -> counters.tail().checkpoint() > from);
                producer.signal("STOP");
                eventually().until(() -> isStopped(producer));
                stopsInMidWrite += hasBytesAfter(endpoint, counters.tail().end()) ? 1 : 0;

                requireThatTheBystanderGoesOn();
                eventually().until(() -> records.has(0, counters.tail().checkpoint()));
            }
        }
        target.pause(PATIENCE);
        target.resume();
        producer.kill();

        Endpoint next = target.endpoint("producer-0");
        next.flush(PATIENCE);
        bystander.finish();
        records.catchUp();
        assertThat(next.checkpoint()).hasValue(records.count(0));
        assertThat(records.count(1)).isEqualTo(bystanderTotal);
    }

    private static boolean isStopped(Jvm jvm) throws IOException {
        try {
            for (Path thread : Disk.list(Path.of("/proc/" + jvm.pid() + "/task"))) {
                if (!Files.readString(thread.resolve("status")).contains("(stopped)")) {
                    return false;
                }
            }
            return true;
        } catch (NoSuchFileException threadEnded) {
            return false;
        }
    }

    /** Whether the endpoint's only writer has begun a batch that its counters do not have yet. */
    private static boolean hasBytesAfter(EndpointStore endpoint, long end) throws IOException {
        Path newest = Disk.list(Disk.list(endpoint.queue()).getLast()).stream()
                .filter(file -> file.toString().endsWith(".cq4"))
                .toList()
                .getLast();
        try (RandomAccessFile file = new RandomAccessFile(newest.toFile(), "r")) {
            // The operands of its first request come after the headers of the batch and of the record.
            file.seek(Position.offset(end) + 64L);
            return file.readLong() != 0;
        }
    }

    @ParameterizedTest
    @EnumSource
    void aMishapInABatchLosesNothingAndShowsNothingPartial(UnrulyProducer.Mishap mishap) throws Exception {
        Jvm producer = Jvm.start(sandbox, UnrulyProducer.class, mishap.name(), "" + Seeds.next(mishap.name()));
        eventually().until(() -> {
            requireThatTheBystanderGoesOn();
            return !producer.isAlive();
        });
        producer.finish();
        bystander.finish();
        target.endpoint("producer-0").flush(PATIENCE);

        records.catchUp();
        assertThat(Long.parseLong(producer.await("mishaps "))).isPositive();
        assertThat(records.count(0)).isEqualTo(UnrulyProducer.TOTAL);
        assertThat(records.count(1)).isEqualTo(bystanderTotal);
    }
}
